"""Pickles that name only public classes and hold plain, versioned state, so that private classes are free to move."""

from typing import Any, ClassVar

from fastvec.runtime.errors import InputError

STATE_VERSION = 1  # A bare dict is version 0, which fastvec 0.1.0 wrote.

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

    def __getstate__(self) -> tuple[int, object]:
        return STATE_VERSION, _plain(self)

    def __setstate__(self, stored: tuple[int, State] | State) -> None:
        version, state = (0, stored) if isinstance(stored, dict) else stored
        if version > STATE_VERSION:
            raise InputError(f"A later fastvec pickled this {type(self).__name__}. Upgrade fastvec to open it.")
        self._set_state(state | {name: _built(kind, state[name]) for name, kind in self.PARTS.items() if name in state})


def _plain(part: Any) -> object:
    if type(part) is tuple:
        return tuple(map(_plain, part))
    if isinstance(part, Pickled):
        return {name: _plain(value) if name in part.PARTS else value for name, value in part._state().items()}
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
