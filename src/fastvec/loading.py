"""Opens whatever fastvec saved."""

from typing import Any

from fastvec import storage
from fastvec.counts.phrases import Phrases
from fastvec.counts.tfidf import Tfidf
from fastvec.files import PathLike
from fastvec.models.glove import GloVe
from fastvec.models.ngram import NgramModel
from fastvec.models.nnlm import NNLM
from fastvec.models.ppmi_svd import PpmiSvd
from fastvec.models.word2vec import Word2Vec
from fastvec.text.corpus import Corpus
from fastvec.vectors.keyed_vectors import KeyedVectors

KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Corpus, KeyedVectors, Word2Vec, GloVe, PpmiSvd, NgramModel, NNLM, Tfidf, Phrases)
}


def load(path: PathLike) -> Any:
    """Open a saved folder as the kind of object that it holds, or a vector file as :class:`KeyedVectors`."""
    if not storage.is_folder(path):
        return KeyedVectors.load(path)
    with storage.opened(path) as saved:
        storage.require(saved, saved.kind in KINDS, "anything that this version of fastvec knows")
    return KINDS[saved.kind].load(path)
