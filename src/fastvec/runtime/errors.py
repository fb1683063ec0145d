"""The errors that fastvec raises. Each is also the built-in error that a caller would expect."""

import importlib
from collections.abc import Sequence
from types import ModuleType


class FastvecError(Exception):
    """The base of every error that fastvec raises about its input or its options.

    The message names the cause, and the way out where there is one. Each error is also the built-in error that a caller
    would expect, such as `ValueError` or `KeyError`.

    Examples
    --------
    >>> try:
    ...     fastvec.Corpus.from_texts(["a b"], workers=0)
    ... except fastvec.FastvecError as error:
    ...     print(error)
    workers must be at least 1, not 0.
    """

    __module__ = "fastvec"

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:  # Pickles and tracebacks name the errors below where users find them.
            cls.__module__ = "fastvec"


class InputError(FastvecError, ValueError):
    """An argument or a file cannot be used. This is also a `ValueError`.

    Examples
    --------
    >>> fastvec.Vocabulary(["tea", "tea"])
    Traceback (most recent call last):
    fastvec.InputError: The word 'tea' stands twice in the vocabulary.
    """


class InputTypeError(InputError, TypeError):
    """An argument is of the wrong type. This is an `InputError`, and also a `TypeError`.

    Examples
    --------
    >>> fastvec.Corpus.from_texts(["tea", None])
    Traceback (most recent call last):
    fastvec.InputTypeError: Text 1 is None, not a string.
    """


class NoWordsError(InputError, RuntimeError):
    """Too few words are left to work with. This is an `InputError`, and also a `RuntimeError`, as in gensim.

    Examples
    --------
    >>> fastvec.Corpus.from_texts(["..."])
    Traceback (most recent call last):
    fastvec.NoWordsError: There are no words in the texts.
    """


class EmptyListError(InputError, ZeroDivisionError):
    """A list of words to average is empty. This is an `InputError`, and also a `ZeroDivisionError`, as in gensim.

    Examples
    --------
    >>> wv = fastvec.KeyedVectors.from_matrix(["tea"], [[1, 0]])
    >>> try:
    ...     wv.n_similarity([], ["tea"])
    ... except fastvec.EmptyListError:
    ...     print("Nothing to compare.")
    Nothing to compare.
    """


class ShapeError(InputError, RuntimeError):
    """A model's parts no longer fit each other. This is an `InputError`, and also a `RuntimeError`.

    Examples
    --------
    >>> issubclass(fastvec.ShapeError, RuntimeError)
    True
    """


class SavedFolderError(InputError):
    """A saved folder is damaged, or does not hold what was asked for. This is an `InputError` that names the folder.

    Examples
    --------
    >>> fastvec.Corpus.from_texts(["green tea"]).save("tokens")
    >>> fastvec.KeyedVectors.load("tokens")
    Traceback (most recent call last):
    fastvec.SavedFolderError: tokens holds a Corpus, not word vectors.
    """


class TruncatedFileError(InputError, EOFError):
    """A vector file has fewer rows than its header promises. This is an `InputError`, and also an `EOFError`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("cut.vec").write_text("2 1\\ntea 0.5\\n")
    >>> try:
    ...     fastvec.load("cut.vec")
    ... except fastvec.TruncatedFileError:
    ...     print("Download it again.")
    Download it again.
    """


class UndecodableError(InputError, UnicodeDecodeError):
    """A word of a vector file is not valid in its encoding. This is an `InputError`, and also a `UnicodeDecodeError`.

    Parameters
    ----------
    message : str
        Where the word stands, and how to read the file nevertheless.
    cause : UnicodeDecodeError
        The codec's own error, whose attributes this one takes.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("old.vec").write_text("café 0.5", encoding="cp1252")
    >>> try:
    ...     fastvec.load("old.vec")
    ... except fastvec.UndecodableError:
    ...     print("Name its encoding.")
    Name its encoding.
    """

    def __init__(self, message: str, cause: UnicodeDecodeError) -> None:
        super().__init__(*cause.args)
        self.args = message, cause

    def __str__(self) -> str:
        return self.args[0]


class UnknownWordError(FastvecError, KeyError):
    """A word is not in the vocabulary. This is also a `KeyError`, and its message suggests close spellings.

    Parameters
    ----------
    word : str or int
        The word that was asked for.
    known : sequence
        The words of the vocabulary, most frequent first. Suggestions come from the first 200,000.

    Examples
    --------
    >>> fastvec.Vocabulary(["france", "spain"])["Frnace"]
    Traceback (most recent call last):
    fastvec.UnknownWordError: 'Frnace' is not in the vocabulary. Close spellings: 'france'.
    """

    SEARCHED_WORDS = 200_000

    def __init__(self, word: object, known: Sequence[object] = ()) -> None:
        super().__init__(word)
        self._known = known

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.args[0], self.suggestions())

    def suggestions(self) -> list[object]:
        """Find the known words that are spelled most like the unknown one.

        They are searched for only when you ask, so it is cheap to catch this error in a loop.

        Returns
        -------
        list
            Up to three words, the closest first.
        """
        import difflib

        folded = str(self.args[0]).casefold()
        words = {str(word).casefold(): word for word in reversed(self._known[: self.SEARCHED_WORDS])}
        return [words[match] for match in difflib.get_close_matches(folded[:100], words, 3, 0.75)]

    def __str__(self) -> str:
        close = ", ".join(map(repr, self.suggestions()))
        return f"{self.args[0]!r:.200} is not in the vocabulary." + (f" Close spellings: {close}." if close else "")


class NotReadyError(FastvecError, RuntimeError):
    """A step was asked for too early, such as `train` before `build_vocab`, or `transform` before `fit`.

    This is also a `RuntimeError`.

    Examples
    --------
    >>> try:
    ...     fastvec.Tfidf().transform([[1, 2]])
    ... except fastvec.NotReadyError:
    ...     print("Call fit first.")
    Call fit first.
    """


class DivergenceError(FastvecError, ArithmeticError):
    """The learning rate is too high, so training made the model worse without bound.

    The model keeps the vectors that it had before. Lower `alpha` and train again. This is also an `ArithmeticError`.

    Examples
    --------
    >>> issubclass(fastvec.DivergenceError, ArithmeticError)
    True
    """


class TooLargeError(FastvecError, MemoryError):
    """A job fits neither in memory nor in the cache folder. This is also a `MemoryError`.

    The message gives the size, and what to change. `configure` sets the memory budget and the cache folder.

    Examples
    --------
    >>> issubclass(fastvec.TooLargeError, MemoryError)
    True
    """


class MissingExtraError(FastvecError, ImportError):
    """A feature needs an optional package. This is also an `ImportError`, and its message has the install command.

    Examples
    --------
    >>> issubclass(fastvec.MissingExtraError, ImportError)
    True
    """


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module}, from the extra "{extra}". In fastvec\'s source folder, run: pip install ".[{extra}]"'
        ) from error
