"""Turns stretches of a corpus into windows and noise words, ready for the update step."""

from typing import NamedTuple

import numpy as np

from fastvec._kernels import sampling
from fastvec.text.corpus import Corpus
from fastvec.training.settings import Word2VecSettings

BLOCK_INPUTS = 6
# Fetching a noise word's row from memory costs more than using it, so a set serves several blocks while it is
# in the cache. They lie far enough apart for their windows not to overlap.
NOISE_DISTANCE = 16
NOISE_USES = {"skip-gram": 2, "cbow": 4}


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """Each word's chance to survive subsampling. A ``sample`` from 1 on is a count, not a share."""
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum() if sample < 1 else sample * (3 + np.sqrt(5)) / 2
    ratio = threshold / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def centre_shares(counts: np.ndarray, sample: float) -> np.ndarray:
    """Each word's share of the tokens that survive subsampling."""
    kept = np.maximum(counts, 1) * keep_probabilities(counts, sample)
    return kept / kept.sum()


def noise_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    weights = np.maximum(counts, 1) ** exponent
    return weights / weights.sum()


class Plan(NamedTuple):
    """``words[first:last]`` are centres. The window of ``words[i]`` takes ``reach[i]`` words to its left and right."""

    words: np.ndarray
    reach: np.ndarray
    first: int
    last: int
    noise: np.ndarray


class Sampler:
    """Plans any stretch of a corpus, whose id ``i`` is the model's ``model_ids[i]`` (or -1)."""

    def __init__(self, corpus: Corpus, model_ids: np.ndarray, counts: np.ndarray, settings: Word2VecSettings) -> None:
        self.corpus, self.settings = corpus, settings
        keep = keep_probabilities(counts, settings.sample)
        self.centre_shares = centre_shares(counts, settings.sample)
        self.noise_shares = noise_probabilities(counts, settings.ns_exponent)
        self._alias = sampling.alias_table(self.noise_shares if settings.negative else np.ones(1))
        known = np.flatnonzero(model_ids >= 0)
        self._entries = np.zeros((len(model_ids) + 1, 2), np.uint32)
        self._entries[known, 0] = model_ids[known]
        self._entries[known, 1] = np.ceil(keep[model_ids[known]] * 2**31)
        self.longest_sentence = int(np.diff(corpus.offsets).max(initial=0))
        window = settings.window + 1 if settings.shrink_windows else 2 * settings.window
        self.context_size = max(1, min(window, self.longest_sentence - 1))

    def epoch_seed(self, epoch: int) -> int:
        return int(np.random.SeedSequence([self.settings.seed, epoch]).generate_state(1, np.uint64)[0])

    def plan(self, epoch_seed: int, start: int, stop: int) -> Plan:
        corpus, settings = self.corpus, self.settings
        words, reach, first, last = sampling.plan_windows(
            corpus.ids, corpus.offsets, start, stop, self._entries, settings.window, settings.shrink_windows, epoch_seed
        )
        blocks = last - first
        if settings.sg and settings.negative:
            blocks = int(((reach[first:last, 0] + reach[first:last, 1] + BLOCK_INPUTS - 1) // BLOCK_INPUTS).sum())
        uses = NOISE_USES["skip-gram" if settings.sg else "cbow"]
        noise_seed = (epoch_seed ^ (start + 1) * 0xD6E8FEB86659FD93) % 2**64
        noise = sampling.draw_noise(self._alias, max(blocks, 1), settings.negative, NOISE_DISTANCE, uses, noise_seed)
        return Plan(words, reach, first, last, noise)
