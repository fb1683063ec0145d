"""The loop over epochs, with its progress bar, checkpoints and watch for divergence."""

import logging
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from fastvec.runtime.errors import DivergenceError
from fastvec.runtime.progress import progress_bar
from fastvec.training.checkpoint import Checkpoint

logger = logging.getLogger("fastvec")


class Tally(NamedTuple):
    """The summed loss of some predictions, and how many terms that sum has."""

    loss: float = 0.0
    predictions: int = 0
    terms: int = 0

    @property
    def mean(self) -> float:
        return self.loss / self.predictions if self.predictions else math.nan

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.loss + other.loss, self.predictions + other.predictions, self.terms + other.terms)


class Pass:
    """The rest of an epoch, as a back end sees it: steps to take until a checkpoint is due, and where to report."""

    def __init__(self, checkpoint: Checkpoint, report: Callable[[int, Tally], None]) -> None:
        self.epoch, self.position = checkpoint.progress.epoch, checkpoint.progress.position
        self.done = checkpoint.progress.done  # Of the units that ``report`` counts.
        self.report, self.is_complete = report, False
        self._is_due = checkpoint.is_due

    def spans(self, total: int, size: int) -> Iterator[tuple[int, int]]:
        """Pieces of ``range(total)`` from where the epoch stands. Each one that is handed out must be done."""
        while self.position < total:
            start, self.position = self.position, min(self.position + size, total)
            yield start, self.position
            if self.position < total and self._is_due():
                return
        self.is_complete = True


class Backend(Protocol):
    size: int  # The units of work that an epoch reports.

    def run(self, work: Pass) -> None:
        """Train on ``work.spans(...)``. On return, the model's arrays hold all that was learnt."""


def diverged(alpha: float) -> DivergenceError:
    return DivergenceError(f"Training diverged: the rate alpha={alpha:g} is too high for this data. Lower alpha.")


def epoch_tallies(checkpoint: Checkpoint) -> list[Tally]:
    return [Tally(*tally) for tally in checkpoint.progress.tallies]


def run_epochs(
    backend: Backend,
    checkpoint: Checkpoint,
    epochs: int,
    *,
    announce: Callable[[str], object],
    end_epoch: Callable[[], object] = lambda: None,
    is_finished: Callable[[], bool] = lambda: False,
    has_grown: Callable[[], bool] = lambda: True,
    unit: str,
    alpha: float,
    worst_term: float,
    progress: bool | None,
) -> None:
    """Run the epochs that the checkpoint has not seen.

    A mean term above ``worst_term`` is divergence, if the weights have grown.
    """
    state = checkpoint.progress
    with progress_bar("Training", (epochs - state.epoch) * backend.size - state.done, unit, progress) as advance:

        def report(done: int, tally: Tally) -> None:
            total = tally.plus(Tally(*state.tally))
            if not math.isfinite(total.loss):
                raise diverged(alpha)
            state.done, state.tally = state.done + done, list(total)
            advance(done, f"Epoch {state.epoch + 1}/{epochs}, loss {total.mean:.3f}")

        while state.epoch < epochs and not is_finished():
            if not state.position:
                announce("on_epoch_begin")
            backend.run(work := Pass(checkpoint, report))
            state.position, total = work.position, Tally(*state.tally)
            if work.is_complete:
                if total.loss > worst_term * total.terms and has_grown():
                    raise diverged(alpha)
                logger.info("epoch %d of %d: loss %.4f", state.epoch + 1, epochs, total.mean)
                state.tallies.append(state.tally)
                state.epoch, state.position, state.done, state.tally = state.epoch + 1, 0, 0, list(Tally())
                end_epoch()
                announce("on_epoch_end")
            checkpoint.save()
