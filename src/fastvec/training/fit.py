"""The one lifecycle of training: resuming, epochs, checkpoints, callbacks, divergence and publishing the result."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime.errors import DivergenceError
from fastvec.runtime.progress import progress_bar
from fastvec.runtime.storage import Facts
from fastvec.training import padded
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import Checkpoint, Checkpointing
from fastvec.training.run_state import Epoch, Loss, Progress
from fastvec.vectors.keyed_vectors import KeyedVectors

logger = logging.getLogger("fastvec")

Result = TypeVar("Result")
Published = TypeVar("Published", contravariant=True)


class Learner(ABC, Generic[Result]):
    """A model's state and its step. It trains its own arrays, so the model only ever shows whole, finite results."""

    arrays: dict[str, NDArray[np.float32]]  # All that training changes. A checkpoint saves and restores them.
    epochs: int
    size: int  # The units of work that an epoch reports.
    unit = "words"
    alpha: float
    worst_term: float  # An epoch whose mean term of the loss is above this has diverged, if ``has_grown``.
    start: Result | None = None  # What the model goes back to if the run fails.
    progress: Progress  # Set by ``fit``.

    @abstractmethod
    def identity(self) -> Facts:
        """All that the result depends on. Only a run with the same identity resumes from a checkpoint."""

    @abstractmethod
    def train(self, epoch: Epoch) -> None:
        """Train on ``epoch.spans(...)``. On return, ``arrays`` hold all that was learnt."""

    @abstractmethod
    def result(self, *, is_last: bool) -> Result:
        """What the model is to show. Until the last, its vectors must be a copy."""

    def begin(self) -> bool:
        """Get ready, and return whether there is anything to learn."""
        return True

    def follow_callbacks(self) -> None:
        """Go on with what callbacks have changed in the model."""

    def end_epoch(self) -> None:
        """Called before the callbacks are."""

    def is_finished(self) -> bool:
        return self.progress.epoch >= self.epochs

    def has_grown(self) -> bool:
        return True

    def is_finite(self) -> bool:
        return all(map(padded.is_finite, self.arrays.values()))

    def close(self) -> None:
        """Release what ``train`` has started."""


class Model(Protocol[Published]):
    wv: KeyedVectors
    losses: list[float]

    def _publish(self, result: Published) -> None: ...


def fit(
    model: Model[Result], learner: Learner[Result], callbacks: Callbacks, saving: Checkpointing, progress: bool | None
) -> list[Loss]:
    """Train, and return the loss of each epoch. There are none if there was nothing to learn."""
    callbacks.call("on_train_begin", model)
    learner.progress, earlier_losses = Progress(), list(model.losses)

    def publish(*, is_last: bool) -> None:
        if not learner.is_finite():
            raise _diverged(learner)
        model._publish(learner.result(is_last=is_last))
        model.losses = earlier_losses + [loss.mean for loss in learner.progress.losses]

    def announce(hook: str) -> None:
        if callbacks:
            publish(is_last=False)
            callbacks.call(hook, model)
            learner.follow_callbacks()

    if learner.begin():
        try:
            with saving.open(learner.identity, learner.arrays) as checkpoint, closing(learner):
                learner.progress = checkpoint.progress
                if (
                    changes := learner.progress.changes
                ):  # Past epochs' callbacks do not run again, but these still hold.
                    publish(is_last=False)
                    vars(model).update(changes["settings"])
                    model.wv.vectors_lockf = np.array(changes["lockf"], np.float32)
                    learner.follow_callbacks()
                _run_epochs(learner, checkpoint, announce, progress)
            publish(is_last=True)
        except BaseException as error:
            # With a checkpoint, the same call must find the same start in order to resume.
            if learner.start is not None and (saving.folder is not None or isinstance(error, DivergenceError)):
                model._publish(learner.start)
                model.losses = earlier_losses
            elif isinstance(error, KeyboardInterrupt):
                publish(is_last=True)
            raise
    callbacks.call("on_train_end", model)
    return learner.progress.losses


def _diverged(learner: Learner[Result]) -> DivergenceError:
    rate = f"the rate alpha={learner.alpha:g}"
    return DivergenceError(f"Training diverged: {rate} is too high for this data. Lower alpha.")


def _run_epochs(
    learner: Learner[Result], checkpoint: Checkpoint, announce: Callable[[str], None], show_bar: bool | None
) -> None:
    progress = checkpoint.progress
    units_left = (learner.epochs - progress.epoch) * learner.size - progress.done
    with progress_bar("Training", units_left, learner.unit, show_bar) as advance:

        def report(done: int, loss: Loss) -> None:
            progress.done, progress.loss = progress.done + done, loss.plus(progress.loss)
            if not math.isfinite(progress.loss.total):
                raise _diverged(learner)
            advance(done, f"Epoch {progress.epoch + 1}/{learner.epochs}, loss {progress.loss.mean:.3f}")

        while not learner.is_finished():
            if not progress.position:
                announce("on_epoch_begin")
            learner.train(epoch := Epoch(progress, checkpoint.is_due, report))
            progress.position = epoch.position
            if epoch.is_complete:
                if progress.loss.total > learner.worst_term * progress.loss.terms and learner.has_grown():
                    raise _diverged(learner)
                logger.info("epoch %d of %d: loss %.4f", progress.epoch + 1, learner.epochs, progress.loss.mean)
                progress.end_epoch()
                learner.end_epoch()
                announce("on_epoch_end")
            checkpoint.save()
