"""Text to vectors, fast."""

from fastvec import _kernels, reference
from fastvec.counts.bag import BagOfWords, bag_of_words, one_hot
from fastvec.counts.cooccurrence import cooccurrence
from fastvec.counts.phrases import Phrases
from fastvec.counts.pmi import ppmi
from fastvec.counts.tfidf import Tfidf, tfidf
from fastvec.documents.search import DocumentIndex, keywords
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
from fastvec.models.glove import GloVe
from fastvec.models.ngram import NgramModel
from fastvec.models.nnlm import NNLM
from fastvec.models.ppmi_svd import PpmiSvd
from fastvec.models.word2vec import Word2Vec
from fastvec.spool import configure
from fastvec.text.corpus import Corpus
from fastvec.text.lines import LineSentence
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary
from fastvec.training.callbacks import CallbackAny2Vec
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.plots import plot_losses, plot_words
from fastvec.vectors.search import CosineIndex, cosine_similarity, cosine_topk

__version__ = "0.1.0"
__all__ = [
    "NNLM",
    "BagOfWords",
    "CallbackAny2Vec",
    "Corpus",
    "CosineIndex",
    "DivergenceError",
    "DocumentIndex",
    "FastvecError",
    "GloVe",
    "InputError",
    "KeyedVectors",
    "LineSentence",
    "MissingExtraError",
    "NgramModel",
    "NotReadyError",
    "Phrases",
    "PpmiSvd",
    "Tfidf",
    "Tokenizer",
    "TooLargeError",
    "UnknownWordError",
    "Vocabulary",
    "Word2Vec",
    "bag_of_words",
    "configure",
    "cooccurrence",
    "cosine_similarity",
    "cosine_topk",
    "instruction_set",
    "keywords",
    "load",
    "one_hot",
    "plot_losses",
    "plot_words",
    "ppmi",
    "reference",
    "tfidf",
]


def instruction_set() -> str:
    """The instruction set whose kernels run. The environment variable ``FASTVEC_ISA`` overrides the choice."""
    return _kernels.isa
