"""Code of the caller's that runs around the epochs."""

from collections.abc import Callable, Iterable
from typing import Any

from fastvec.runtime.errors import InputTypeError

HOOKS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")

AnyModel = Any  # A user's callback knows which kind of model it is given.


class CallbackAny2Vec:
    """A base for callbacks, with gensim's name. Override the methods that you need.

    A plain function is a callback too: it is called with the model after each epoch. What a callback does to a
    ``Word2Vec``'s vectors, ``vectors_lockf`` or ``alpha`` holds from the next epoch on.

    Examples
    --------
    >>> class Counter(fastvec.CallbackAny2Vec):
    ...     def on_epoch_end(self, model):
    ...         print(len(model.losses))
    >>> model = fastvec.Word2Vec([["we", "drink", "tea"]] * 500, epochs=2, callbacks=[Counter()])
    1
    2
    """

    __module__ = "fastvec"

    def on_train_begin(self, model: AnyModel) -> None:
        """Called once, before the first epoch and before a checkpoint is read.

        Parameters
        ----------
        model : Word2Vec, GloVe or NNLM
            The model that is being trained.
        """

    def on_epoch_begin(self, model: AnyModel) -> None:
        """Called before each epoch.

        Parameters
        ----------
        model : Word2Vec, GloVe or NNLM
            The model that is being trained.
        """

    def on_epoch_end(self, model: AnyModel) -> None:
        """Called after each epoch, when ``model.wv`` and ``model.losses`` are up to date.

        Parameters
        ----------
        model : Word2Vec, GloVe or NNLM
            The model that is being trained.
        """

    def on_train_end(self, model: AnyModel) -> None:
        """Called once, after the last epoch.

        Parameters
        ----------
        model : Word2Vec, GloVe or NNLM
            The model that is being trained.
        """


class Callbacks:
    """Functions, and objects with any of the hooks. gensim's own callbacks are such objects."""

    def __init__(self, callbacks: Iterable[object] | None) -> None:
        if callbacks is not None and not isinstance(callbacks, Iterable):
            raise InputTypeError("callbacks must be a list of callbacks.")
        self._hooks: list[tuple[str, Callable[[object], object]]] = []
        for callback in callbacks or ():
            hooks = [(name, getattr(callback, name)) for name in HOOKS if hasattr(callback, name)]
            if not hooks and callable(callback):
                hooks = [("on_epoch_end", callback)]
            if isinstance(callback, type) or not hooks:
                raise InputTypeError(f"{callback!r} is no callback: pass a function, or a CallbackAny2Vec object.")
            self._hooks += hooks

    def __bool__(self) -> bool:
        return bool(self._hooks)

    def call(self, name: str, model: object) -> None:
        for hook_name, hook in self._hooks:
            if hook_name == name:
                hook(model)
