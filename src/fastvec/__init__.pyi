# The public names. lazy_loader reads this list too, and imports each when it is first used.

from . import reference as reference
from ._kernels import instruction_set as instruction_set
from .counts.bag import BagOfWords as BagOfWords
from .counts.bag import bag_of_words as bag_of_words
from .counts.bag import one_hot as one_hot
from .counts.cooccurrence import cooccurrence as cooccurrence
from .counts.phrases import Phrases as Phrases
from .counts.pmi import ppmi as ppmi
from .counts.tfidf import Tfidf as Tfidf
from .counts.tfidf import tfidf as tfidf
from .documents.search import DocumentIndex as DocumentIndex
from .documents.search import keywords as keywords
from .loading import load as load
from .models.glove import GloVe as GloVe
from .models.ngram import NgramModel as NgramModel
from .models.nnlm import NNLM as NNLM
from .models.ppmi_svd import PpmiSvd as PpmiSvd
from .models.word2vec import Word2Vec as Word2Vec
from .runtime.errors import DivergenceError as DivergenceError
from .runtime.errors import EmptyListError as EmptyListError
from .runtime.errors import FastvecError as FastvecError
from .runtime.errors import InputError as InputError
from .runtime.errors import InputTypeError as InputTypeError
from .runtime.errors import MissingExtraError as MissingExtraError
from .runtime.errors import NotReadyError as NotReadyError
from .runtime.errors import NoWordsError as NoWordsError
from .runtime.errors import SavedFolderError as SavedFolderError
from .runtime.errors import ShapeError as ShapeError
from .runtime.errors import TooLargeError as TooLargeError
from .runtime.errors import TruncatedFileError as TruncatedFileError
from .runtime.errors import UndecodableError as UndecodableError
from .runtime.errors import UnknownWordError as UnknownWordError
from .runtime.spool import configure as configure
from .text.corpus import Corpus as Corpus
from .text.lines import LineSentence as LineSentence
from .text.tokenizer import Tokenizer as Tokenizer
from .text.vocabulary import Vocabulary as Vocabulary
from .training.callbacks import CallbackAny2Vec as CallbackAny2Vec
from .vectors.keyed_vectors import KeyedVectors as KeyedVectors
from .vectors.plots import plot_losses as plot_losses
from .vectors.plots import plot_words as plot_words
from .vectors.search.cosine import CosineIndex as CosineIndex
from .vectors.search.cosine import cosine_topk as cosine_topk
from .vectors.search.similarity import cosine_similarity as cosine_similarity

__version__: str
