"""The settings of the models, checked once."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from fastvec.counts.cooccurrence import MAX_WINDOW, WEIGHTINGS
from fastvec.runtime import checks
from fastvec.runtime.pickling import Pickled
from fastvec.runtime.storage import Facts

MAX_VECTOR_SIZE = 1 << 20
MAX_NEGATIVE = 100_000
MAX_CONTEXT = 1024

Rule = tuple[Any, ...]  # A function of ``checks``, and its limits.

RULES: dict[str, Rule] = {
    "vector_size": (checks.integer, 1, MAX_VECTOR_SIZE),
    "hidden_size": (checks.integer, 1, MAX_VECTOR_SIZE),
    "window": (checks.integer, 1, MAX_WINDOW),
    "context": (checks.integer, 1, MAX_CONTEXT),
    "min_count": (checks.integer, 0),
    "negative": (checks.integer, 0, MAX_NEGATIVE),
    "ns_exponent": (checks.number, -10, 10),
    "epochs": (checks.integer,),
    "batch_size": (checks.integer, 1, 1 << 20),
    "iterations": (checks.integer, 0),
    "seed": (checks.integer, 0, 2**64 - 1),
    "output": (checks.choice, ("huffman", "softmax")),
    "weighting": (checks.choice, WEIGHTINGS),
    "dropout": (checks.number, 0, 0.9),
    **dict.fromkeys(("alpha", "x_max", "shift"), (checks.positive,)),
    **dict.fromkeys(("sample", "min_alpha"), (checks.number, 0)),
    **dict.fromkeys(("exponent", "smoothing", "context_weight", "weight_decay"), (checks.number, 0, 1)),
    **dict.fromkeys(("sg", "hs", "cbow_mean", "shrink_windows"), (checks.flag,)),
}


@dataclass(frozen=True)
class Settings(Pickled):
    """A field's name decides how it is checked."""

    RULES: ClassVar[Mapping[str, Rule]] = RULES

    def __post_init__(self) -> None:
        for name, value in self.checked(vars(self)).items():
            object.__setattr__(self, name, value)

    @classmethod
    def checked(cls, options: Mapping[str, object]) -> Facts:
        """Those of the options that are fields, as plain values."""
        rules = {name: cls.RULES[name] for name in cls.names() if name in options}
        return {name: check(name, options[name], *limits) for name, (check, *limits) in rules.items()}

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    def as_dict(self) -> Facts:
        return dict(vars(self))
