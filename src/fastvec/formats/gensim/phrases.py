"""The counts and scores in gensim's ``Phrases`` and ``FrozenPhrases``, which know a phrase only by its joined name."""

import itertools
from collections.abc import Container, Iterator
from typing import NamedTuple

from fastvec.formats.gensim.files import attributes
from fastvec.formats.gensim.unpickling import Stored, Value
from fastvec.runtime.errors import InputError
from fastvec.text.saved_phrases import Phrase

SCORINGS = {"original_scorer": "default", "npmi_scorer": "npmi", "default": "default", "npmi": "npmi"}


class Settings(NamedTuple):
    min_count: int
    threshold: float
    scoring: str
    delimiter: str
    connector_words: frozenset[str]


class Counts(NamedTuple):
    """``different`` is the number of different words and phrases, which gensim's default score has as a factor."""

    words: dict[str, int]
    phrases: dict[Phrase, int]
    tokens: int
    different: int


def _text(value: Value) -> str:
    return value if isinstance(value, str) else value.decode()


def read_settings(stored: Stored) -> Settings:
    state = attributes(stored)
    scoring = state.get("scoring", "default")
    if (name := str(getattr(scoring, "name", scoring)).rpartition(".")[2]) not in SCORINGS:
        raise InputError(f"it has the unknown score {name!r:.60}.")
    connectors = frozenset(map(_text, state.get("connector_words") or state.get("common_terms") or ()))
    return Settings(state["min_count"], state["threshold"], SCORINGS[name], _text(state["delimiter"]), connectors)


def _readings(name: str, settings: Settings, words: Container[str] | None = None) -> Iterator[Phrase]:
    """Each way to cut a name into two words with connector words between them. A word may hold the delimiter."""
    join, connectors = settings.delimiter.join, settings.connector_words
    parts = name.split(settings.delimiter) if settings.delimiter else list(name)
    for cut in range(1, len(parts)):
        between = list(itertools.takewhile(connectors.__contains__, parts[cut:-1]))
        for size in range(len(between) + 1):
            ends = join(parts[:cut]), join(parts[cut + size :])
            if connectors.isdisjoint(ends) and all(ends) and (words is None or all(map(words.__contains__, ends))):
                yield ends[0], *between[:size], ends[1]


def read_counts(stored: Stored, settings: Settings) -> Counts:
    state = attributes(stored)
    vocabulary = {_text(name): int(count) for name, count in state["vocab"].items()}
    phrases: dict[Phrase, int] = {}
    words: dict[str, int] = {}
    for name, count in vocabulary.items():
        readings = list(_readings(name, settings, vocabulary)) if settings.delimiter in name else []
        phrases.update(dict.fromkeys(readings, count))
        for word in [end for phrase in readings for end in (str(phrase[0]), str(phrase[-1]))] or [name]:
            words[word] = vocabulary[word]
    return Counts(words, phrases, int(state.get("corpus_word_count", 0)), len(vocabulary))


def read_scores(stored: Stored, settings: Settings) -> dict[Phrase, float]:
    """gensim 3 has a tuple for a name, and before 3.7 a count with each score."""
    scores = {}
    for key, value in attributes(stored)["phrasegrams"].items():
        name = key if isinstance(key, str) else settings.delimiter.join(map(_text, key))
        if (score := float(value[1] if isinstance(value, tuple) else value)) > settings.threshold:
            scores.update(dict.fromkeys(_readings(name, settings), score))
    return scores
