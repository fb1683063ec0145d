"""The list and the dictionary of words that a caller gets. A change would part the words from their vectors."""

from typing import Any, NoReturn

from fastvec.errors import InputTypeError
from fastvec.text.vocabulary import Word


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise InputTypeError(
        "index_to_key and key_to_index are read-only, since each word's place is its row in vectors. "
        "Work on a copy, such as sorted(wv.index_to_key), or make new vectors with wv.vectors_for_all(words)."
    )


class WordList(list[Word]):
    """A real list, so that it compares, adds and turns into JSON as one. Its copies are plain lists."""

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class WordIndex(dict[Word, int]):
    """A real dictionary, for the same reasons."""

    clear = pop = popitem = setdefault = update = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
