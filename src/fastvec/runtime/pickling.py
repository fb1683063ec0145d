"""Pickles that name only public classes and hold plain, versioned state, so that private classes are free to move."""

from typing import Any, ClassVar

from fastvec.runtime.errors import InputError

VERSION_KEY, STATE_VERSION = "_state_version", 1  # fastvec 0.1.0 wrote none, which counts as 0.

State = dict[str, Any]


class Pickled:
    """A public class also sets ``__module__`` to its public package, which is the name that pickle stores.

    ``PARTS`` gives the class of each attribute that holds a private object, or a tuple of them. Such an object is a
    named tuple or is ``Pickled`` itself, and is stored as a dict. Version 0 stored the object instead, so the classes
    that ``tests/earlier`` names must stay in their modules.
    """

    PARTS: ClassVar[dict[str, type]] = {}

    def _state(self) -> State:
        """The attributes to store."""
        return vars(self)

    def _set_state(self, state: State) -> None:
        vars(self).update(state)

    def __getstate__(self) -> State:
        state = {name: _plain(value) if name in self.PARTS else value for name, value in self._state().items()}
        return state | {VERSION_KEY: STATE_VERSION}

    def __setstate__(self, state: State) -> None:
        if state.get(VERSION_KEY, 0) > STATE_VERSION:
            raise InputError(f"A later fastvec pickled this {type(self).__name__}. Upgrade fastvec to open it.")
        state = {name: value for name, value in state.items() if name != VERSION_KEY}
        self._set_state(state | {name: _built(kind, state[name]) for name, kind in self.PARTS.items() if name in state})


def _plain(part: Any) -> object:
    if type(part) is tuple:
        return tuple(map(_plain, part))
    if isinstance(part, Pickled):
        return part.__getstate__()
    return None if part is None else part._asdict()


def _built(kind: Any, plain: object) -> object:
    if type(plain) is tuple:
        return tuple(_built(kind, item) for item in plain)
    if not isinstance(plain, dict):
        return plain
    if issubclass(kind, tuple):
        return kind(**plain)
    part = kind.__new__(kind)
    part.__setstate__(plain)
    return part
