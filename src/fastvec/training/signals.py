"""Puts off Ctrl-C and SIGTERM until a checkpoint is saved, and keeps that from the processes that a callback forks."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import ClassVar

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class HeldSignals:
    """``pending`` is the signal that waits for ``release``. A second one does not wait."""

    def __init__(self) -> None:
        self.pending: int | None = None
        self._handlers: dict[int, Callable[[int, FrameType | None], object] | int | None] = {}

    def hold(self) -> None:
        if threading.current_thread() is threading.main_thread():
            held = [number for number in SIGNALS if signal.getsignal(number) not in (None, signal.SIG_IGN)]
            self._handlers = {number: signal.signal(number, self._on_signal) for number in held}

    def _on_signal(self, number: int, _: object) -> None:
        is_second, self.pending = self.pending is not None, number
        if is_second:
            self.release()

    def release(self) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        number, self.pending = self.pending, None
        if number is not None:
            signal.raise_signal(number)


class _Forks(threading.local):
    in_child: ClassVar[list[Callable[[], object]]] = []
    _mask: Iterable[int] | None = None

    def before(self) -> None:
        # A signal that reached the child before its handlers were put back would be lost.
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS) if self.in_child else None

    def after(self) -> None:
        if self._mask is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def after_in_child(self) -> None:
        for action in self.in_child:
            action()
        self.after()


_forks = _Forks()
os.register_at_fork(before=_forks.before, after_in_parent=_forks.after, after_in_child=_forks.after_in_child)


@contextmanager
def in_forked_children(action: Callable[[], object]) -> Iterator[None]:
    """Each process that is forked meanwhile calls ``action`` first."""
    _forks.in_child.append(action)
    try:
        yield
    finally:
        _forks.in_child.remove(action)
