"""Opens whatever fastvec saved."""

from typing import Any

import fastvec
from fastvec.runtime import storage
from fastvec.runtime.files import PathLike

KINDS = ("Corpus", "KeyedVectors", "Word2Vec", "GloVe", "PpmiSvd", "NgramModel", "NNLM", "Tfidf", "Phrases")


def load(path: PathLike) -> Any:
    """Open a saved folder as the kind of object that it holds, or a vector file as :class:`KeyedVectors`."""
    if not storage.is_folder(path):
        return fastvec.KeyedVectors.load(path)
    with storage.opened(path) as saved:
        storage.require(saved, saved.kind in KINDS, "anything that this version of fastvec knows")
    return getattr(fastvec, saved.kind).load(saved)
