"""What the models with word vectors share: storing them, and starting from counts."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec.counts.cooccurrence import count_windows
from fastvec.formats.gensim import files as gensim_files
from fastvec.runtime import row_blocks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.sparse import Csr, is_sparse
from fastvec.text.corpus import Sentences, as_corpus
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.training.settings import Settings
from fastvec.vectors.keyed_vectors import KeyedVectors

if TYPE_CHECKING:
    from scipy.sparse import sparray

CountSource: TypeAlias = "Sentences | sparray | NDArray[np.number]"
Counts = tuple[Csr, Vocabulary, Tokenizer | None]
Model = TypeVar("Model", bound="VectorModel")


def saved_options(model: type, saved: storage.Saved, settings: type[Settings]) -> storage.Facts:
    """The settings of a class of model. One that was added after the folder was saved has its default."""
    parameters = inspect.signature(model).parameters.values()
    options = {parameter.name: parameter.default for parameter in parameters} | saved.settings["options"]
    return {name: options[name] for name in settings.names() if name in options}


class VectorModel(Pickled):
    """``wv`` holds the word vectors, and ``losses`` the mean loss of each epoch."""

    KIND: ClassVar[str]
    SETTINGS: ClassVar[type[Settings]]
    settings: Settings
    wv: KeyedVectors
    losses: list[float]

    def __repr__(self) -> str:
        return f"<{self.KIND} of {len(self.wv):,} words and {self.wv.vector_size:,} dimensions>"

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        """The settings and parts that only this kind of model has."""
        return {}, {}

    def _restore(self, saved: storage.Saved) -> None:
        """Read what ``_saved`` gave."""

    def save(self, path: PathLike, *, sep_limit: int | None = None) -> None:
        """Save the model as a folder, which ``load`` and ``fastvec.load`` open.

        Parameters
        ----------
        path : path
            A new folder, or one that holds a model of the same kind. That one stays until the new one is whole. A file
            in which gensim saved a model of the same kind is replaced too.
        sep_limit : int, optional
            gensim's option, which has no effect.
        """
        (settings, parts), (own_settings, own_parts) = self.wv._saved(), self._saved()
        settings |= own_settings | {"options": self.settings.as_dict()}
        gensim_files.save_over(
            path, self.KIND, settings, parts | own_parts | {"losses": np.array(self.losses, np.float64)}
        )

    @classmethod
    def _empty(cls: type[Model], options: storage.Facts) -> Model:
        model = cls.__new__(cls)
        model.settings = cls.SETTINGS(**options)
        return model

    @classmethod
    def _from_gensim(cls: type[Model], path: PathLike) -> Model:
        raise InputError(f"{path} holds gensim's {gensim_files.class_name(path):.60}, not a {cls.KIND}.")

    @classmethod
    def load(cls: type[Model], path: PathLike, mmap: str | None = "r") -> Model:
        """Open a saved model by memory map. Nothing that is done with it changes a file.

        Parameters
        ----------
        path : path
            The folder that ``save`` wrote. word2vec's family also reads the files of gensim 3 and 4, whole.
        mmap : str or None
            With ``None``, all of it is read and checked against its checksums at once.

        Returns
        -------
        model
            A model of this class.
        """
        if gensim_files.class_name(path):
            return cls._from_gensim(path)
        with storage.opened(path, cls.KIND, verify=mmap is None) as saved:
            model = cls._empty(saved_options(cls, saved, cls.SETTINGS))
            model.wv, model.losses = KeyedVectors._from_saved(saved), saved.array("losses", np.float64, None).tolist()
            model._restore(saved)
            return model


@dataclass(frozen=True)
class CountSettings(Settings):
    """Those of a model that starts from co-occurrence counts."""

    vector_size: int
    window: int
    min_count: int
    weighting: str


def _are_walks(array: NDArray[np.generic]) -> bool:
    return array.dtype.kind in "iu" and array.ndim == 2 and array.shape[0] != array.shape[1]


def counts_of(
    source: CountSource,
    words: Iterable[Word] | None,
    settings: CountSettings,
    workers: int,
    progress: bool | None,
    *,
    close_gaps: bool,
) -> Counts:
    """The co-occurrence matrix of a corpus's frequent words, or a given matrix, with its words and tokeniser."""
    tokenizer = None
    if words is not None or is_sparse(source):
        counts = row_blocks.checked_counts("counts", source, workers)
        words = range(counts.shape[0]) if words is None else words
        vocabulary = words if isinstance(words, Vocabulary) else Vocabulary(words)
        if counts.shape != (len(vocabulary),) * 2:
            raise InputError(f"For {len(vocabulary):,} words, the counts must be that square, not {counts.shape}.")
    elif isinstance(source, np.ndarray) and source.dtype.kind in "fiu" and not _are_walks(source):
        raise InputError("An array could be counts or sentences. Give counts their words=, or use Corpus.from_ids.")
    else:
        corpus = as_corpus(source, workers)
        (vocabulary, new_ids), tokenizer = corpus.frequent_words(settings.min_count), corpus.tokenizer
        options = settings.window, settings.weighting, True, workers, progress
        counts = count_windows(corpus, new_ids, len(vocabulary), *options, close_gaps=close_gaps)
    if not (counts.data[:1].any() or counts.data.any()):
        raise InputError("No two words occur together, so there is nothing to learn. A line or a list is a sentence.")
    return counts, vocabulary, tokenizer
