"""The loop over epochs, with its progress bar, callbacks and watch for divergence."""

import logging
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fastvec.errors import DivergenceError, InputTypeError
from fastvec.progress import progress_bar

logger = logging.getLogger("fastvec")

HOOKS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """A base for callbacks. A plain function is a callback too: it is called with the model after each epoch."""

    def on_train_begin(self, model: Any) -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, when ``model.wv`` and ``model.losses`` are up to date."""

    def on_train_end(self, model: Any) -> None:
        """Called once, after the last epoch."""


class Callbacks:
    def __init__(self, callbacks: Iterable[Any] | None) -> None:
        if callbacks is not None and not isinstance(callbacks, Iterable):
            raise InputTypeError("callbacks must be a list of callbacks.")
        self._hooks: dict[str, list[Callable[[Any], object]]] = {name: [] for name in HOOKS}
        for callback in callbacks or ():
            hooks = {name: getattr(callback, name) for name in HOOKS if hasattr(callback, name)}
            if isinstance(callback, type) or not (hooks or callable(callback)):
                raise InputTypeError(f"{callback!r} is no callback: pass a function, or a CallbackAny2Vec object.")
            for name, hook in (hooks or {"on_epoch_end": callback}).items():
                self._hooks[name].append(hook)

    def __bool__(self) -> bool:
        return any(self._hooks.values())

    def call(self, name: str, model: Any) -> None:
        for hook in self._hooks[name]:
            hook(model)


class Tally(NamedTuple):
    """The summed loss of some predictions, and how many terms that sum has."""

    loss: float = 0.0
    predictions: int = 0
    terms: int = 0

    @property
    def mean(self) -> float:
        return self.loss / self.predictions if self.predictions else math.nan


Report = Callable[[int, Tally], None]


def diverged(alpha: float) -> DivergenceError:
    return DivergenceError(f"Training diverged: the rate alpha={alpha:g} is too high for this data. Lower alpha.")


def run_epochs(
    run_epoch: Callable[[int, Report], None],
    end_epoch: Callable[[Tally], None],
    epochs: int,
    *,
    size: int,
    unit: str,
    alpha: float,
    worst_term: float,
    progress: bool | None,
) -> None:
    """Run the epochs one by one, and hand the tally of each to ``end_epoch``.

    ``run_epoch(epoch, report)`` reports each piece of its ``size`` units of work as that is done. A mean term above
    ``worst_term`` is divergence.
    """
    total = Tally()
    with progress_bar("Training", epochs * size, unit, progress) as advance:

        def report(done: int, tally: Tally) -> None:
            nonlocal total
            total = Tally(total.loss + tally.loss, total.predictions + tally.predictions, total.terms + tally.terms)
            if not math.isfinite(total.loss):
                raise diverged(alpha)
            advance(done, f"Epoch {epoch + 1}/{epochs}, loss {total.mean:.3f}")

        for epoch in range(epochs):
            total = Tally()
            run_epoch(epoch, report)
            if total.loss > worst_term * total.terms:
                raise diverged(alpha)
            logger.info("epoch %d of %d: loss %.4f", epoch + 1, epochs, total.mean)
            end_epoch(total)
