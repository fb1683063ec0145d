"""How far a run has come, and the part of an epoch that is left to train."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fastvec.runtime.storage import Facts


class Loss(NamedTuple):
    """The summed loss of some predictions. One prediction may add several ``terms``, as a path of the tree does."""

    total: float = 0.0
    predictions: int = 0
    terms: int = 0

    @property
    def mean(self) -> float:
        return self.total / self.predictions if self.predictions else math.nan

    def plus(self, other: "Loss") -> "Loss":
        return Loss(self.total + other.total, self.predictions + other.predictions, self.terms + other.terms)


@dataclass
class Progress:
    """What a checkpoint holds beside the weights."""

    epoch: int = 0
    position: int = 0  # In this epoch, of the steps that ``Epoch.spans`` hands out.
    done: int = 0  # In this epoch, of the units that the progress bar shows.
    loss: Loss = field(default_factory=Loss)  # Of this epoch so far.
    losses: list[Loss] = field(default_factory=list)  # Of the finished epochs.
    scores: list[float] = field(default_factory=list)  # On the validation text.
    changes: Facts = field(default_factory=dict)  # What callbacks have set, for the epochs to come.

    def end_epoch(self) -> None:
        self.losses.append(self.loss)
        self.epoch, self.position, self.done, self.loss = self.epoch + 1, 0, 0, Loss()

    def stored(self) -> Facts:
        """A copy, under the names of the saved format."""
        facts = vars(self) | {"scores": list(self.scores)}
        facts["tally"], facts["tallies"] = facts.pop("loss"), list(facts.pop("losses"))
        return facts

    @classmethod
    def from_stored(cls, facts: Facts) -> "Progress":
        facts = dict(facts)
        return cls(loss=Loss(*facts.pop("tally")), losses=[Loss(*loss) for loss in facts.pop("tallies")], **facts)


class Epoch:
    """The steps to take until the epoch ends or a checkpoint is due. ``report`` takes the units done and their loss."""

    def __init__(self, progress: Progress, is_due: Callable[[], bool], report: Callable[[int, Loss], None]) -> None:
        self.number, self.position, self.done = progress.epoch, progress.position, progress.done
        self.report, self._is_due, self.is_complete = report, is_due, False

    def spans(self, total: int, size: int | Callable[[int], int]) -> Iterator[tuple[int, int]]:
        """Pieces of ``range(total)`` from where the epoch stands. Each one that is handed out must be done.

        ``size`` may be a function of a piece's start.
        """
        while self.position < total:
            start = self.position
            self.position = min(start + (size(start) if callable(size) else size), total)
            yield start, self.position
            if self.position < total and self._is_due():
                return
        self.is_complete = True
