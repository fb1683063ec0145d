"""A model of word2vec's family at one moment. Adding words and training each start from one."""

import dataclasses
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.text.vocabulary import Vocabulary
from fastvec.training import padded, seeds
from fastvec.training.network import OutputLayer
from fastvec.training.windows.compacting import UsedRows
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.history import History
from fastvec.training.windows.job import Weights
from fastvec.training.windows.sampling import centre_shares
from fastvec.training.windows.settings import Word2VecSettings


class Ngrams(NamedTuple):
    """A row for each of the rising ``buckets``. They follow the words' own rows among the inputs."""

    buckets: NDArray[np.int32]
    vectors: NDArray[np.float32]
    composition: Composition


@dataclass(frozen=True)
class Snapshot:
    settings: Word2VecSettings
    vocabulary: Vocabulary
    vectors: NDArray[np.float32]
    layer: OutputLayer
    history: History
    lockf: NDArray[np.float32] | None = None  # The share of its updates that each word takes, unless all take all.
    vectors_lockf: NDArray[np.float32] | None = None  # The same as the user gave it.
    past_epochs: int = 0
    counted_tokens: int = 0  # In the text that the words were last counted in.
    ngrams: Ngrams | None = None  # With them, ``vectors`` has the words' own rows, not the composed ones.
    tag_vectors: NDArray[np.float32] | None = None

    @property
    def extra_rows(self) -> NDArray[np.float32] | None:
        """The inputs that follow the words' own: those of n-grams, or of tags."""
        return self.ngrams.vectors if self.ngrams else self.tag_vectors

    @classmethod
    def empty(cls, settings: Word2VecSettings) -> "Snapshot":
        layer, vocabulary = OutputLayer.empty(settings.vector_size), Vocabulary([])
        return cls(settings, vocabulary, layer.outputs, layer, History.assumed(vocabulary.counts, []))

    def matrices(self, rows: UsedRows | None) -> Weights:
        """Copies of these rows, or else the whole matrices."""
        whole = Weights(self.vectors, self.layer.nodes, self.layer.outputs)
        return whole if rows is None else Weights(*(matrix[ids] for matrix, ids in zip(whole, rows, strict=True)))

    def with_whole_layer(self) -> "Snapshot":
        """With outputs for the words that were added to the vectors alone."""
        if self.layer.verified().words == len(self.vocabulary):
            return self
        shares = centre_shares(self.vocabulary.counts, self.settings.sample)
        layer = self.layer.grown(shares, hs=self.settings.hs, negative=self.settings.negative)
        return dataclasses.replace(self, layer=layer)

    def with_words(self, seen: Vocabulary, ids: NDArray[np.int64]) -> "Snapshot":
        """With the counts of a new text, and a random vector for each of its words ``ids`` that is new."""
        settings, old, chosen = self.settings, self.vocabulary, seen.take(ids)
        vocabulary = old.extended(seen, ids[old.ids(chosen.words) < 0]) if len(old) else chosen
        words, width, history = len(vocabulary), settings.vector_size, self.history
        padded.require_matrices(3 + settings.hs + bool(settings.negative), words, width)
        vectors = seeds.uniform(settings.seed + len(old), words - len(old), width, 1 / width)
        if len(old):
            vectors = np.concatenate([self.vectors, vectors])
            history = history.after_update(old.counts, words, vocabulary.ids(chosen.words), chosen.counts)
        return dataclasses.replace(self, vocabulary=vocabulary, vectors=vectors, history=history).with_whole_layer()
