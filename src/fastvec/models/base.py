"""What the models with word vectors share: storing them, and starting from counts."""

import inspect
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np

from fastvec.counts.cooccurrence import count_windows
from fastvec.runtime import row_blocks, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.runtime.sparse import Csr, is_sparse
from fastvec.text.corpus import as_corpus
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.training.settings import Settings
from fastvec.vectors.keyed_vectors import KeyedVectors

Model = TypeVar("Model", bound="VectorModel")


def saved_options(model: Any, saved: storage.Saved) -> dict[str, Any]:
    """The settings of a class of model. One that was added after the folder was saved has its default."""
    parameters = inspect.signature(model).parameters.values()
    options = {parameter.name: parameter.default for parameter in parameters} | saved.settings["options"]
    return {name: options[name] for name in model.SETTINGS.names() if name in options}


class VectorModel:
    """``wv`` holds the word vectors, and ``losses`` the mean loss of each epoch."""

    KIND: ClassVar[str]
    SETTINGS: ClassVar[type[Settings]]
    settings: Any
    wv: KeyedVectors
    losses: list[float]

    def __repr__(self) -> str:
        return f"<{self.KIND} of {len(self.wv):,} words and {self.wv.vector_size:,} dimensions>"

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings and parts that only this kind of model has."""
        return {}, {}

    def _restore(self, saved: storage.Saved) -> None:
        """Read what ``_saved`` gave."""

    def save(self, path: PathLike, *, sep_limit: int | None = None) -> None:
        """Save in the native format, a folder. ``sep_limit`` is gensim's, and has no effect."""
        (settings, parts), (own_settings, own_parts) = self.wv._saved(), self._saved()
        settings |= own_settings | {"options": self.settings.as_dict()}
        storage.save(path, self.KIND, settings, parts | own_parts | {"losses": np.array(self.losses, np.float64)})

    @classmethod
    def _empty(cls: type[Model], options: dict[str, Any]) -> Model:
        model = cls.__new__(cls)
        model.settings = cls.SETTINGS(**options)
        return model

    @classmethod
    def load(cls: type[Model], path: PathLike, mmap: str | None = "r") -> Model:
        """Open a saved model by memory map. Nothing that is done with it changes a file.

        With ``mmap=None``, all of it is read and checked against its checksums at once.
        """
        with storage.opened(path, cls.KIND, verify=mmap is None) as saved:
            model = cls._empty(saved_options(cls, saved))
            model.wv, model.losses = KeyedVectors._from_saved(saved), saved.array("losses", np.float64, None).tolist()
            model._restore(saved)
            return model


def counts_of(
    source: Any, words: Iterable[Word] | None, settings: Any, workers: int, progress: bool | None, *, close_gaps: bool
) -> tuple[Csr, Vocabulary, Tokenizer | None]:
    """The co-occurrence matrix of a corpus's frequent words, or a given matrix, with its words and tokeniser."""
    tokenizer = None
    if words is not None or is_sparse(source):
        counts = row_blocks.checked_counts("counts", source, workers)
        vocabulary = (
            words if isinstance(words, Vocabulary) else Vocabulary(range(counts.shape[0]) if words is None else words)
        )
        if counts.shape != (len(vocabulary),) * 2:
            raise InputError(f"For {len(vocabulary):,} words, the counts must be that square, not {counts.shape}.")
    elif isinstance(source, np.ndarray) and source.dtype.kind in "fiu":
        raise InputError("An array could be counts or sentences. Give counts their words=, or use Corpus.from_ids.")
    else:
        corpus = as_corpus(source, workers)
        (vocabulary, new_ids), tokenizer = corpus.frequent_words(settings.min_count), corpus.tokenizer
        options = settings.window, settings.weighting, True, workers, progress
        counts = count_windows(corpus, new_ids, len(vocabulary), *options, close_gaps=close_gaps)
    if not (counts.data[:1].any() or counts.data.any()):
        raise InputError("No two words occur together, so there is nothing to learn. A line or a list is a sentence.")
    return counts, vocabulary, tokenizer
