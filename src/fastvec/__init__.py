"""Text to vectors, fast."""

from fastvec import _kernels
from fastvec.errors import (
    DivergenceError,
    FastvecError,
    InputError,
    MissingExtraError,
    NotReadyError,
    TooLargeError,
    UnknownWordError,
)
from fastvec.loading import load
from fastvec.models.word2vec import Word2Vec
from fastvec.text.corpus import Corpus
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary
from fastvec.training.epochs import CallbackAny2Vec
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.search import CosineIndex, cosine_similarity, cosine_topk

__version__ = "0.1.0"
__all__ = [
    "CallbackAny2Vec",
    "Corpus",
    "CosineIndex",
    "DivergenceError",
    "FastvecError",
    "InputError",
    "KeyedVectors",
    "MissingExtraError",
    "NotReadyError",
    "Tokenizer",
    "TooLargeError",
    "UnknownWordError",
    "Vocabulary",
    "Word2Vec",
    "cosine_similarity",
    "cosine_topk",
    "instruction_set",
    "load",
]


def instruction_set() -> str:
    """The instruction set whose kernels run. The environment variable ``FASTVEC_ISA`` overrides the choice."""
    return _kernels.isa
