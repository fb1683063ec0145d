"""Has scikit-learn check a vectoriser's parameters, so that the errors and warnings are those that its users know."""

import contextlib

from sklearn.feature_extraction import text

from fastvec.sklearn import pattern


class _ChecksPassedError(Exception):
    pass


def _stop() -> None:
    raise _ChecksPassedError


def check_parameters(kind: type[text.CountVectorizer], vectorizer: object) -> None:
    """scikit-learn checks only within ``fit``. So fit one of its own vectorisers, up to where it would read text."""
    twin = kind()
    vars(twin).update({name: getattr(vectorizer, name, default) for name, default in vars(twin).items()})
    twin.build_analyzer, twin.vocabulary = _stop, None  # The vocabulary may be an iterator, and is checked when read.
    if isinstance(twin.tokenizer, str):  # One of fastvec's by its name, which counts as a function.
        twin.tokenizer = str.split
    if twin.token_pattern == pattern.DEFAULT:  # Whoever gives a tokeniser has not asked for it, so it needs no warning.
        twin.token_pattern = None
    if isinstance(twin.ngram_range, tuple) and not callable(twin.analyzer):  # TermRules has stricter limits.
        twin.ngram_range = (1, 1)
    with contextlib.suppress(_ChecksPassedError):
        text.CountVectorizer.fit_transform(twin, [])
