"""The errors that fastvec raises. Each is also the built-in error that a caller would expect."""

import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any


class FastvecError(Exception):
    """A problem with the caller's input or options. The message names the cause."""


class InputError(FastvecError, ValueError):
    """An argument or a file cannot be used."""


class InputTypeError(InputError, TypeError):
    """An argument is of the wrong type."""


class NoWordsError(InputError, RuntimeError):
    """Too few words are left to work with."""


class EmptyListError(InputError, ZeroDivisionError):
    """There is nothing to average."""


class ShapeError(InputError, RuntimeError):
    """A model's parts no longer fit each other."""


class TruncatedFileError(InputError, EOFError):
    """A file ends before all that it promises."""


class UndecodableError(InputError, UnicodeDecodeError):
    """A word of a vector file is not valid in its encoding."""

    def __init__(self, message: str, cause: UnicodeDecodeError) -> None:
        super().__init__(*cause.args)
        self.args = message, cause

    def __str__(self) -> str:
        return self.args[0]


class UnknownWordError(FastvecError, KeyError):
    """A word is not in the vocabulary. The message suggests close spellings among the frequent ``known`` words."""

    SEARCHED_WORDS = 200_000

    def __init__(self, word: object, known: Sequence[object] = ()) -> None:
        super().__init__(word)
        self._known = known

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.suggestions())

    def suggestions(self) -> list[object]:
        """Searched for only when asked, because programs catch this error in tight loops."""
        import difflib

        folded = str(self.args[0]).casefold()
        words = {str(word).casefold(): word for word in reversed(self._known[: self.SEARCHED_WORDS])}
        return [words[match] for match in difflib.get_close_matches(folded[:100], words, 3, 0.75)]

    def __str__(self) -> str:
        close = ", ".join(map(repr, self.suggestions()))
        return f"{self.args[0]!r:.200} is not in the vocabulary." + (f" Close spellings: {close}." if close else "")


class NotReadyError(FastvecError, RuntimeError):
    """A step was asked for before the one that it needs."""


class DivergenceError(FastvecError, ArithmeticError):
    """Training made the model worse without bound."""


class TooLargeError(FastvecError, MemoryError):
    """A job cannot fit in this machine's memory."""


class MissingExtraError(FastvecError, ImportError):
    """A feature needs an optional dependency."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module}, from the extra "{extra}". In fastvec\'s source folder, run: pip install ".[{extra}]"'
        ) from error
