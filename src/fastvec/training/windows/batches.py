"""Trains a small batch on a large model as a model of its own, which has only the rows that the batch can touch.

To know those rows, its noise words are drawn beforehand from the whole model, as many as the run can need.
"""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Ids
from fastvec._kernels.training import sampling, sgd
from fastvec.text.vocabulary import Vocabulary
from fastvec.training import seeds
from fastvec.training.huffman import Paths
from fastvec.training.windows.compacting import UsedRows, compact
from fastvec.training.windows.sampling import NOISE_DISTANCE, NOISE_USES, Noise, noise_probabilities
from fastvec.training.windows.snapshot import Snapshot

LEAST_MODEL_WORDS = 1 << 12  # A smaller model is copied whole in no time.
MOST_DRAWS_PER_WORD = 2  # More noise than this touches most rows anyway.

_alias_tables: WeakKeyDictionary[Vocabulary, tuple[float, NDArray[np.uint32]]] = WeakKeyDictionary()


class DrawnNoise(Noise):
    """Hands out sets that were drawn for the whole run. Each token has its share of them."""

    def __init__(self, drawn: Ids, words: int, run_tokens: int) -> None:
        super().__init__(np.bincount(drawn.ravel(), minlength=words) / max(drawn.size, 1))
        self._drawn, self._run_tokens = drawn, run_tokens

    def sets(self, count: int, size: int, uses: int, seed: int, age: int) -> Ids:
        blocks, first = np.arange(count), age * len(self._drawn) // self._run_tokens
        places = first + blocks // (uses * NOISE_DISTANCE) * NOISE_DISTANCE + blocks % NOISE_DISTANCE
        return self._drawn.take(places, axis=0, mode="wrap")


class Batch(NamedTuple):
    rows: UsedRows
    tree: Paths | None
    noise: Noise


def _alias_table(vocabulary: Vocabulary, exponent: float) -> NDArray[np.uint32]:
    """It takes time for each word, so it is kept from one batch to the next."""
    if _alias_tables.get(vocabulary, (None,))[0] != exponent:
        _alias_tables[vocabulary] = exponent, sampling.alias_table(noise_probabilities(vocabulary.counts, exponent))
    return _alias_tables[vocabulary][1]


def small_batch(model: Snapshot, model_ids: Ids, tokens: int) -> Batch | None:
    """``None`` if the text is not small for this model. Otherwise ``model_ids`` is renumbered in place."""
    settings, words = model.settings, len(model.vocabulary)
    blocks = math.ceil(2 * settings.window / sgd.BLOCK_INPUTS) if settings.sg else 1
    sets = math.ceil(tokens * settings.epochs * blocks / NOISE_USES[settings.sg])
    draws = sets * settings.negative
    if words < LEAST_MODEL_WORDS or 2 * len(model_ids) > words or draws > MOST_DRAWS_PER_WORD * words:
        return None
    noise = np.zeros((1, 0), np.int32)
    if draws:
        seed = seeds.of_position(seeds.of_epoch(settings.seed, model.past_epochs), tokens)
        table = _alias_table(model.vocabulary, settings.ns_exponent)
        noise = sampling.draw_noise(table, sets, settings.negative, sets, 1, seed)
    rows, tree = compact(model_ids, noise, model.layer.tree.paths if model.layer.tree else None, words)
    return Batch(rows, tree, DrawnNoise(noise, len(rows.outputs) or len(rows.inputs), tokens * settings.epochs))
