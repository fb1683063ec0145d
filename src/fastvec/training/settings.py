"""The settings of word2vec, checked once."""

from dataclasses import dataclass

from fastvec import checks
from fastvec.errors import InputError

MAX_VECTOR_SIZE = 1 << 20
MAX_WINDOW = 2**31 - 1
MAX_NEGATIVE = 100_000


@dataclass(frozen=True)
class Word2VecSettings:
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
        checked = {
            "vector_size": checks.integer("vector_size", self.vector_size, 1, MAX_VECTOR_SIZE),
            "window": checks.integer("window", self.window, 1, MAX_WINDOW),
            "min_count": checks.integer("min_count", self.min_count, 0),
            "negative": checks.integer("negative", self.negative, 0, MAX_NEGATIVE),
            "ns_exponent": checks.number("ns_exponent", self.ns_exponent, -10, 10),
            "sample": checks.number("sample", self.sample, 0),
            "alpha": checks.positive("alpha", self.alpha),
            "min_alpha": checks.number("min_alpha", self.min_alpha, 0),
            "epochs": checks.integer("epochs", self.epochs),
            "seed": checks.integer("seed", self.seed, 0, 2**64 - 1),
            **{name: checks.flag(name, getattr(self, name)) for name in ("sg", "hs", "cbow_mean", "shrink_windows")},
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if not self.hs and not self.negative:
            raise InputError("With hs=0 and negative=0 there is nothing to train. Set hs=1, or negative above 0.")
        if self.min_alpha > self.alpha:
            raise InputError(f"min_alpha ({self.min_alpha}) is above alpha ({self.alpha}), so the rate would rise.")
