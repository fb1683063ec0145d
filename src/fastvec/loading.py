"""Opens whatever fastvec saved."""

from typing import Any

import fastvec
from fastvec.runtime import storage
from fastvec.runtime.files import PathLike

KINDS = (
    "Corpus",
    "KeyedVectors",
    "CosineIndex",
    "FastTextKeyedVectors",
    "Word2Vec",
    "FastText",
    "GloVe",
    "PpmiSvd",
    "NgramModel",
    "NNLM",
    "Tfidf",
    "Phrases",
)


def load(path: PathLike) -> Any:
    """Open anything that fastvec saved, or a vector file of another tool.

    A folder's arrays are memory-mapped, so a large model opens without being read. Nothing in a folder is pickled, so
    opening someone else's model runs no code.

    Parameters
    ----------
    path : str or path
        A folder that a `save` method wrote, a word2vec or GloVe file, or fastText's `.vec` or `.bin`.

    Returns
    -------
    object
        For a folder, an object of the class that saved it. For a file, `KeyedVectors`, which for fastText's `.bin` are
        `FastTextKeyedVectors`.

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
        return fastvec.KeyedVectors.load(path)
    with storage.opened(path) as saved:
        storage.require(saved, saved.kind in KINDS, "anything that this version of fastvec knows")
    return getattr(fastvec, saved.kind).load(saved)
