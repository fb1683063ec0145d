"""Code of the caller's that runs around the epochs."""

from collections.abc import Callable, Iterable
from typing import Any

from fastvec.runtime.errors import InputTypeError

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

    def announce(self, model: Any, publish: Callable[[], object], name: str) -> None:
        """Call the hooks of a name, once ``publish`` has brought the model up to date for them."""
        if self:
            publish()
            self.call(name, model)

    def call(self, name: str, model: Any) -> None:
        for hook in self._hooks[name]:
            hook(model)
