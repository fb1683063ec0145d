"""Turns parts of a corpus into windows and noise words, ready for the update step."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import sampling, sgd
from fastvec.training import seeds
from fastvec.training.windows.settings import Word2VecSettings
from fastvec.training.windows.tags import PlannedTags, Tags

MARGIN_TOKENS = 1 << 16  # Windows close over dropped tokens, so a part of a long sentence keeps room around it.
# Fetching a noise word's row from memory costs more than using it, so a set serves several blocks while it is
# in the cache.
NOISE_USES = 4, 2  # For CBOW and skip-gram.

Counts = NDArray[np.int64]


def keep_probabilities(counts: Counts, sample: float, text_sizes: Counts | int | None = None) -> NDArray[np.float64]:
    """Each word's chance to survive subsampling. A ``sample`` from 1 on is a count, not a share.

    ``text_sizes`` is for counts from several texts: the size of the one that each is from.
    """
    if not sample:
        return np.ones(len(counts))
    sizes = counts.sum() if text_sizes is None else text_sizes
    threshold = sample * sizes if sample < 1 else sample * (3 + np.sqrt(5)) / 2
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def centre_shares(counts: Counts, sample: float) -> NDArray[np.float64]:
    """Each word's share of the tokens that survive subsampling."""
    kept = np.maximum(counts, 1) * keep_probabilities(counts, sample)
    return kept / kept.sum()


def noise_probabilities(counts: Counts, exponent: float) -> NDArray[np.float64]:
    weights = np.maximum(counts, 1) ** exponent
    return weights / weights.sum()


class Plan(NamedTuple):
    """The windows of some text after subsampling, and their noise words.

    Position ``i`` is predicted as the word ``words[i]``, and predicts others by the input row ``inputs[i]``. Its window
    takes ``reach[i]`` positions to its left and right. Only the positions from ``first`` to ``last`` are predicted.
    """

    words: NDArray[np.int32]
    inputs: NDArray[np.int32]
    reach: NDArray[np.int32]
    first: int
    last: int
    noise: NDArray[np.int32]
    age: int = 0  # The tokens that the run has passed before it.
    tags: PlannedTags | None = None


class Text(NamedTuple):
    """A corpus's ids from the position ``origin`` on, and the offsets of the sentences among them."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    origin: int = 0

    def around(self, start: int, stop: int, window: int) -> "Text":
        """The part that the windows of ``ids[start:stop]`` need."""
        first, last = np.searchsorted(self.offsets, start, "right") - 1, np.searchsorted(self.offsets, stop)
        offsets, margin = self.offsets[first : max(last, first + 1) + 1], MARGIN_TOKENS + 1024 * window
        low, high = max(int(offsets[0]), start - margin), min(int(offsets[-1]), stop + margin)
        return Text(self.ids[low:high], offsets.clip(low, high) - low, low)


class Noise:
    """Draws sets of noise words, each word with its share of the draws."""

    def __init__(self, shares: NDArray[np.float64]) -> None:
        self.shares = shares

    @functools.cached_property
    def alias_table(self) -> NDArray[np.uint32]:
        return sampling.alias_table(self.shares)

    def sets(self, count: int, size: int, uses: int, seed: int, age: int) -> NDArray[np.int32]:
        """For ``count`` blocks, which come after ``age`` tokens of the run."""
        return sampling.draw_noise(self.alias_table, count, size, sgd.NOISE_DISTANCE, uses, seed)


class Sampler:
    """Plans any part of a corpus, whose id ``i`` is the model's ``model_ids[i]`` (or -1).

    ``counts`` are of this corpus, and ``keep`` has each word's chance to survive subsampling. The noise may
    go on to words that the corpus cannot have.
    """

    def __init__(
        self,
        model_ids: NDArray[np.int32],
        counts: Counts,
        keep: NDArray[np.float64],
        noise: Noise,
        longest_sentence: int,
        settings: Word2VecSettings,
        tags: Tags | None = None,
    ) -> None:
        self.tags = tags
        self.settings, self.noise, centres = settings, noise, counts * keep
        self.centre_shares = centres / (centres.sum() or 1)
        known = np.flatnonzero(model_ids >= 0)
        self.entries = np.zeros((known.max(initial=0) + 2, 2), np.uint32)
        self.entries[known, 0] = model_ids[known]
        self.entries[known, 1] = np.ceil(keep[model_ids[known]] * 2**31)
        window = settings.window + 1 if settings.shrink_windows else 2 * settings.window
        self.context_size = max(1, min(window, 1 if tags and tags.are_alone else longest_sentence - 1))
        self.block_inputs = self.context_size if settings.sg else 1  # Input rows that meet each output row.

    def plan(self, text: Text, seed: int, start: int, stop: int, age: int = 0) -> Plan:
        settings = self.settings
        if start == stop:
            words = np.zeros(0, np.int32)
            return Plan(words, words, words.reshape(0, 2), 0, 0, words.reshape(1, 0))
        words, reach, first, last, sentence, sizes = sampling.plan_windows(
            text, start, stop, self.entries, settings, seed
        )
        blocks, noise, tags = last - first, np.zeros((1, 0), np.int32), None
        if self.tags:
            tags = PlannedTags(self.tags.spans[sentence : sentence + len(sizes)].repeat(sizes, axis=0), *self.tags[1:3])
            if self.tags.are_alone:
                reach.fill(0)
        if settings.negative:
            if settings.sg:
                context_sizes = reach[first:last, 0] + reach[first:last, 1]
                context_sizes = context_sizes + np.diff(tags.spans[first:last])[:, 0] if tags else context_sizes
                blocks = int(((context_sizes + (sgd.BLOCK_INPUTS - 1)) // sgd.BLOCK_INPUTS).sum())
            noise_seed = seeds.of_position(seed, start)
            noise = self.noise.sets(max(blocks, 1), settings.negative, NOISE_USES[settings.sg], noise_seed, age)
        return Plan(words, words, reach, first, last, noise, age, tags)
