"""Opens whatever fastvec saved."""

from typing import Any

import fastvec
from fastvec.formats.gensim import files as gensim_files
from fastvec.runtime import storage
from fastvec.runtime.files import PathLike

KINDS = (
    "Corpus",
    "KeyedVectors",
    "CosineIndex",
    "FastTextKeyedVectors",
    "Word2Vec",
    "FastText",
    "Doc2Vec",
    "GloVe",
    "PpmiSvd",
    "NgramModel",
    "NNLM",
    "Senses",
    "Tfidf",
    "Bm25",
    "DocumentIndex",
    "Phrases",
    "FrozenPhrases",
)


def load(path: PathLike) -> Any:
    """Open anything that fastvec saved, or a model or a vector file of another tool.

    A folder's arrays are memory-mapped, so a large model opens without being read. Opening someone else's model runs
    no code: nothing in a folder is pickled, and gensim's pickles are read as plain data.

    Parameters
    ----------
    path : str or path
        A folder that a `save` method wrote, a file that gensim's `save` wrote, a word2vec or GloVe file, fastText's
        `.vec` or `.bin`, or vectors in Parquet.

    Returns
    -------
    object
        For a folder or a file of gensim's, an object of the class that saved it. For another file, `KeyedVectors`,
        which for fastText's `.bin` are `FastTextKeyedVectors`.

    Raises
    ------
    InputError
        If the folder or file is damaged, or comes from a later version of fastvec.

    Examples
    --------
    >>> fastvec.Corpus.from_texts(["green tea"]).save("tokens")
    >>> fastvec.load("tokens")
    <Corpus of 2 tokens, 1 sentences and 2 words>
    """
    if not storage.is_folder(path):
        return getattr(fastvec, gensim_files.KINDS.get(gensim_files.class_name(path) or "", "KeyedVectors")).load(path)
    with storage.opened(path) as saved:
        storage.require(saved, saved.kind in KINDS, "anything that this version of fastvec knows")
    return getattr(fastvec, saved.kind).load(saved)
