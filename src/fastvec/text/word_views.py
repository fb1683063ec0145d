"""The list and the dictionary of words that a caller gets. A change would part the words from their ids."""

from typing import NoReturn, TypeVar

from fastvec.runtime.errors import InputTypeError

Key = TypeVar("Key")


def _refuse(*_: object, **__: object) -> NoReturn:
    raise InputTypeError(
        "These words are read-only, since each one's place is its id, and its row in any vectors. "
        "Work on a copy, such as sorted(words), or make new vectors with wv.vectors_for_all(words)."
    )


class WordList(list[Key]):
    """A real list, so that it compares, adds and turns into JSON as one. Its copies are plain lists."""

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return list, (list(self),)


class WordIndex(dict[Key, int]):
    """A real dictionary, for the same reasons."""

    clear = pop = popitem = setdefault = update = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self),)
