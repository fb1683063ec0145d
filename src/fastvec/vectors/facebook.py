"""Opens the vectors in fastText's own model files."""

import numpy as np

from fastvec.formats import fasttext
from fastvec.runtime import checks
from fastvec.runtime.files import PathLike
from fastvec.vectors.composing import Subwords
from fastvec.vectors.subwords import FastTextKeyedVectors


def subwords_of(model: fasttext.Model) -> Subwords:
    settings, words = model.settings, len(model.vocabulary)
    return Subwords(settings.min_n, settings.max_n, settings.bucket, model.inputs[:words], model.inputs[words:])


def load_facebook_vectors(
    path: PathLike,
    encoding: str = "utf-8",
    *,
    unicode_errors: str = "backslashreplace",
    limit: int | None = None,
    check: bool = False,
) -> FastTextKeyedVectors:
    """Open the vectors of a model that fastText saved, which also give a vector for an unseen word.

    A plain file is mapped, and only its dictionary is read. The vectors of the whole vocabulary are composed when
    something first needs them all, such as a search. Do not overwrite the file in place while they are in use.

    A truncated or damaged file raises `InputError`, and so does a supervised or a quantised model.

    Parameters
    ----------
    path : str or path
        A `.bin` file. A compressed one, such as `.bin.gz`, is read into memory.
    encoding : str
        The encoding of the words. As in gensim, n-grams are always taken from a word's UTF-8.
    unicode_errors : {"backslashreplace", "strict", "replace", "ignore"}
        What to do with a word that is not valid in that encoding.
    limit : int, optional
        Keep only so many of the first words, which are the most frequent. The others then count as unseen.
    check : bool
        Whether to look for NaN and infinity in all the rows at once. Otherwise a row is checked when it is used.

    Returns
    -------
    FastTextKeyedVectors

    Examples
    --------
    >>> model = fastvec.FastText([["we", "drink", "tea"]] * 500, vector_size=8, bucket=1000)
    >>> fastvec.save_facebook_model(model, "tea.bin")
    >>> fastvec.load_facebook_vectors("tea.bin")["teas"].shape
    (8,)
    """
    most = None if limit is None else checks.integer("limit", limit)
    model = fasttext.read_model(path, encoding, unicode_errors)
    if check:
        fasttext.check_finite(path, model.inputs)
    vocabulary, subwords = model.vocabulary, subwords_of(model)
    if most is not None and most < len(vocabulary):
        vocabulary = vocabulary.take(np.arange(most))
        subwords = subwords._replace(vectors_vocab=subwords.vectors_vocab[:most])
    return FastTextKeyedVectors._composing(vocabulary, subwords)
