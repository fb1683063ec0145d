"""The settings that word2vec's family shares, under gensim's names."""

from dataclasses import dataclass

from fastvec.runtime.errors import InputError
from fastvec.training.settings import Settings


@dataclass(frozen=True)
class Word2VecSettings(Settings):
    vector_size: int
    window: int
    min_count: int
    sg: bool
    hs: bool
    negative: int
    ns_exponent: float
    cbow_mean: bool
    shrink_windows: bool
    sample: float
    alpha: float
    min_alpha: float
    epochs: int
    seed: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.hs and not self.negative:
            raise InputError("With hs=0 and negative=0 there is nothing to train. Set hs=1, or negative above 0.")

    @property
    def highest_rate(self) -> float:
        """As in gensim, ``min_alpha`` is a floor even where it is above ``alpha``."""
        return max(self.alpha, self.min_alpha)
