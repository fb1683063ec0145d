"""Takes a ``FastText`` from and to fastText's own model files."""

import itertools
import logging
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastvec.formats import fasttext
from fastvec.models.fasttext import FastText
from fastvec.runtime import files, machine, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.text.vocabulary import Vocabulary
from fastvec.training.network import OutputLayer
from fastvec.vectors.composing import Subwords
from fastvec.vectors.facebook import subwords_of
from fastvec.vectors.matrices import Floats, densified

logger = logging.getLogger("fastvec")

SHARED_SETTINGS = ("vector_size", "window", "epochs", "min_count", "negative", "bucket", "min_n", "max_n", "sample")


def load_facebook_model(
    path: files.PathLike, encoding: str = "utf-8", *, unicode_errors: str = "backslashreplace"
) -> FastText:
    """Open a model that fastText saved, in order to train it further.

    All of the file is read and checked. For its vectors alone, `load_facebook_vectors` is quicker and smaller. The
    file has no learning rate, so the model has the default one. It has no Huffman tree either: a model that was
    trained on one gets a new tree whose weights are zero, with a logged warning.

    Parameters
    ----------
    path : str or path
        A `.bin` or `.bin.gz` file.
    encoding : str
        The encoding of the words.
    unicode_errors : {"backslashreplace", "strict", "replace", "ignore"}
        What to do with a word that is not valid in that encoding.

    Returns
    -------
    FastText

    Examples
    --------
    >>> sentences = [["we", "drink", "tea"]] * 500
    >>> fastvec.save_facebook_model(fastvec.FastText(sentences, vector_size=8, bucket=1000), "tea.bin")
    >>> model = fastvec.load_facebook_model("tea.bin")
    >>> model.train(sentences, epochs=1)[1]
    1500
    """
    stored, name = fasttext.read_model(path, encoding, unicode_errors, with_outputs=True), files.path_name(path)
    assert stored.outputs is not None
    vocabulary, subwords, hs = stored.vocabulary, subwords_of(stored), stored.settings.loss == fasttext.HIERARCHICAL
    if len(vocabulary) < 1 + hs:
        raise InputError(f"{name} has too few words to train. Open it with load_facebook_vectors.")
    machine.require_memory(2 * stored.outputs.nbytes, f"The words of {name}", "Open it with load_facebook_vectors.")
    for matrix in stored.inputs, stored.outputs:
        fasttext.check_finite(path, matrix)
    options = {setting: getattr(stored.settings, setting) for setting in SHARED_SETTINGS}
    options |= {"sg": stored.settings.model == fasttext.SKIP_GRAM, "hs": hs}
    options["negative"] = 0 if hs else max(stored.settings.negative, 1)
    model = FastText(**options)
    if not model.bucket:
        subwords = subwords._replace(bucket=0, vectors_ngrams=subwords.vectors_ngrams[:0])
    own = np.array(subwords.vectors_vocab)  # Training needs aligned rows.
    model.wv._hold_subwords(vocabulary, subwords._replace(vectors_vocab=own))
    if hs:
        logger.warning("%s does not say what its Huffman tree was, so the model has a new, untrained one.", name)
    model._take_over(OutputLayer(None, own[:0].copy(), own[:0].copy() if hs else np.array(stored.outputs)))
    model.corpus_total_words = stored.tokens
    return model


def _blocks(matrix: Floats, rows: NDArray[np.integer]) -> Iterator[Floats]:
    """These rows, with zeros for any that the matrix does not have."""
    for start, stop in fasttext.row_spans(len(rows), matrix.shape[1]):
        some, block = rows[start:stop], np.zeros((stop - start, matrix.shape[1]), np.float32)
        exists = (some >= 0) & (some < len(matrix))
        block[exists] = matrix[some[exists]]
        yield block


def _bucket_blocks(subwords: Subwords) -> Iterator[Floats]:
    for span in fasttext.row_spans(subwords.bucket, 1):
        yield from _blocks(subwords.vectors_ngrams, subwords.rows_of(np.arange(*span, dtype=np.int32)))


def save_facebook_model(model: FastText, path: files.PathLike) -> None:
    """Write a model in fastText's own format. fastText then gives the same vectors, for unseen words too.

    The format has a row for every bucket, so the file is large however small the model is. It has no place for the
    tokeniser or for a Huffman tree's weights. `model.save` keeps those, in a folder that is smaller.

    Parameters
    ----------
    model : FastText
        The model. A word that is an integer is written as its digits.
    path : str or path
        The file. The suffix `.gz` compresses it, though fastText itself opens only plain files.

    Examples
    --------
    >>> model = fastvec.FastText([["we", "drink", "tea"]] * 500, vector_size=8, bucket=1000)
    >>> fastvec.save_facebook_model(model, "tea.bin")
    >>> bool((fastvec.load("tea.bin")["teas"] == model.wv["teas"]).all())
    True
    """
    if not isinstance(model, FastText):
        raise InputTypeError(f"Only a FastText can be saved in fastText's format, not a {type(model).__name__}.")
    model._check_ready()
    wv, settings = model.wv, model.settings
    subwords, words, order = wv._current_subwords(), list(map(str, wv)), wv._by_frequency()
    storage.verify(*subwords)
    if words != wv.index_to_key:  # As a string, an integer has n-grams, for which its own row must make up.
        subwords = subwords.giving(Vocabulary(words).words, densified(wv.vectors))
    header = fasttext.Settings(**{name: getattr(settings, name) for name in SHARED_SETTINGS})._replace(
        loss=fasttext.NEGATIVE if settings.negative else fasttext.HIERARCHICAL,
        model=fasttext.SKIP_GRAM if settings.sg else fasttext.CBOW,
        max_n=subwords.max_n if subwords.bucket else 0,  # fastText would divide by the number of buckets.
    )
    counts = wv.vocabulary.counts[order]
    tokens = max(int(model.corpus_total_words), int(counts.sum()))
    inputs = itertools.chain(_blocks(subwords.vectors_vocab, order), _bucket_blocks(subwords))
    outputs = _blocks(model.syn1neg, order)
    fasttext.write_model(path, header, [words[row] for row in order.tolist()], counts, tokens, inputs, outputs)
