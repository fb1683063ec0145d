"""Finds pairs of words that occur together often enough to be one word."""

import itertools
from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np

from fastvec.counts import phrase_scores
from fastvec.counts.phrase_counts import PhraseCounts
from fastvec.counts.phrase_scores import Rule, Scores, Scoring
from fastvec.formats.gensim import files as gensim_files
from fastvec.formats.gensim import phrases as gensim_phrases
from fastvec.runtime import parallel, storage
from fastvec.runtime.errors import InputError, InputTypeError, NotReadyError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled, State
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.joining import join_phrases
from fastvec.text.saved_phrases import Phrase, load_phrases, phrase_parts
from fastvec.text.tokenizer import CALLABLE, Joins
from fastvec.text.vocabulary import Word, plain_words

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "the", "and", "or", "at", "by", "for", "from", "in", "of", "on", "to", "with", "without"]
)
"""The English articles, conjunctions and prepositions that gensim suggests as `connector_words`."""


class FrozenPhrases(Pickled):
    """The phrases that a `Phrases` has found, without its counts. So it is much smaller, and cannot learn more.

    `phrases[corpus]` and `phrases[tokens]` join them, from left to right. `Phraser` is another name for this class.

    Parameters
    ----------
    phrases_model : Phrases
        It stays as it is.

    Examples
    --------
    >>> phrases = fastvec.Phrases([["new", "york", "is", "new"], ["in", "new", "york"]], min_count=1, threshold=1)
    >>> fastvec.FrozenPhrases(phrases)[["to", "new", "york"]]
    ['to', 'new_york']
    """

    __module__ = "fastvec"
    KIND = "FrozenPhrases"
    PARTS: ClassVar = {"_joins": Joins}

    min_count: int
    threshold: float
    scoring: Scoring
    workers: int
    connector_words: frozenset[Word] = frozenset()

    def __init__(self, phrases_model: "FrozenPhrases") -> None:
        names = ("min_count", "threshold", "scoring", "connector_words", "workers")
        vars(self).update({name: getattr(phrases_model, name) for name in names})
        self._hold(phrases_model.scores, phrases_model.delimiter)

    def _hold(self, scores: Scores, delimiter: str) -> None:
        self._scores, self._joins = scores, Joins(frozenset(scores), delimiter)

    def _current_joins(self) -> Joins:
        return self._joins

    @property
    def scores(self) -> Scores:
        """The score of each phrase, by the tuple of its words."""
        self._current_joins()
        return self._scores

    @property
    def delimiter(self) -> str:
        """What stands between the words of a joined phrase."""
        return self._joins.delimiter

    @property
    def phrasegrams(self) -> dict[str, float]:
        """gensim's name for what `export_phrases` gives."""
        return self.export_phrases()

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<{self.KIND}: {len(self):,} pairs>"

    def export_phrases(self) -> dict[str, float]:
        """List the phrases with their scores.

        Returns
        -------
        dict
            The score of each joined phrase, best first.

        Examples
        --------
        >>> fastvec.Phrases([["new", "york"], ["new", "york"], ["a", "b"]], min_count=1, threshold=1).export_phrases()
        {'new_york': 1.5}
        """
        best_first = sorted(self.scores.items(), key=lambda item: -item[1])
        return {self._joins.name(*phrase): score for phrase, score in best_first}

    def find_phrases(self, sentences: Sentences) -> dict[str, float]:
        """List the phrases that would be joined in a text.

        Parameters
        ----------
        sentences : Corpus or iterable of token lists
            The text.

        Returns
        -------
        dict
            The score of each joined phrase, in the order in which they first occur.
        """
        corpus, scores = as_corpus(sentences, self.workers, vocabulary=()), self.scores
        # A token that is spelled like a phrase is none, so here the phrases get names that no token has.
        marked = Joins(self._joins.pairs, "\0")
        names: dict[Word, Phrase] = {marked.name(*phrase): phrase for phrase in scores}
        corpus.check_ids()
        text = join_phrases(corpus.ids, corpus.offsets, corpus.document_offsets, corpus.all_words, marked, self.workers)
        return {self._joins.name(*names[word]): scores[names[word]] for word in text.words if word in names}

    def transform(self, sentences: Sentences) -> Corpus:
        """Join the phrases in a whole text. `phrases[sentences]` does the same.

        Parameters
        ----------
        sentences : Corpus or iterable of token lists
            The text, which need not be the one that the phrases were learned from.

        Returns
        -------
        Corpus
            A new corpus, whose words are in order of frequency. A model that learns from it joins the same phrases in
            the text that it is given later.

        Examples
        --------
        >>> corpus = fastvec.Corpus.from_texts(["New York is new.", "In New York."])
        >>> list(fastvec.Phrases(corpus, min_count=1, threshold=1).transform(corpus))
        [['new_york', 'is', 'new'], ['in', 'new_york']]
        """
        return as_corpus(sentences, self.workers, vocabulary=())._joined(self._current_joins(), self.workers)

    def __getitem__(self, text: Sentences | Iterable[Word]) -> Corpus | list[Word]:
        """Join the phrases. One list of tokens gives a list, and a corpus or many lists give a corpus."""
        if isinstance(text, str):
            raise InputError("Expected a list of tokens, not a string. Tokenise it first.")
        if isinstance(text, np.ndarray):
            text = text.tolist()
        if isinstance(text, Iterator):
            first = list(itertools.islice(text, 1))
            text = [*first, *text] if _is_sentence(first) else itertools.chain(first, text)
        if isinstance(text, list | tuple) and _is_sentence(text):
            return self._current_joins()(text)
        return self.transform(text)  # type: ignore[arg-type]

    def _set_state(self, state: State) -> None:
        state["_scores"] = state.pop("scores", state.get("_scores"))  # Its name in fastvec 0.1.0.
        super()._set_state(state)

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        scoring = CALLABLE if callable(self.scoring) else self.scoring
        options = {"min_count": self.min_count, "threshold": self.threshold, "scoring": scoring}
        settings = {"options": options, "delimiter": self.delimiter, "phrases": len(self)}
        parts = phrase_parts("pairs", self.scores) | {"scores": np.array(list(self.scores.values()))}
        return settings, parts | {"connector_words": sorted(self.connector_words, key=str) or None}

    def save(self, path: PathLike) -> None:
        """Save the phrases as a folder, which `Phrases.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder to write. Phrases that were saved there before, also by gensim, are replaced.

        Examples
        --------
        >>> fastvec.Phrases([["new", "york"], ["new", "york"], ["a", "b"]], min_count=1, threshold=1).save("phrases")
        >>> fastvec.Phrases.load("phrases")
        <Phrases: 1 pairs>
        """
        gensim_files.save_over(path, self.KIND, *self._saved())

    def _restore(self, saved: storage.Saved) -> None:
        vars(self).update({name: saved.settings["options"][name] for name in Rule._fields})
        self.connector_words = frozenset(saved.words("connector_words") if saved.has("connector_words") else ())
        scores = zip(load_phrases(saved, "pairs"), saved.array("scores", np.float64, None).tolist(), strict=True)
        self._hold(dict(scores), str(saved.settings["delimiter"]))

    @staticmethod
    def _from_gensim(path: PathLike) -> "FrozenPhrases":
        with gensim_files.opened(path, "Phrases", "FrozenPhrases") as stored:
            settings = gensim_phrases.read_settings(stored)
            phrases = Phrases(**settings._asdict())
            if gensim_files.holds(path, "Phrases"):
                phrases._counts = PhraseCounts.of_names(*gensim_phrases.read_counts(stored, settings))
                return phrases
            frozen = phrases.freeze()
            frozen._hold({**gensim_phrases.read_scores(stored, settings)}, settings.delimiter)
            return frozen

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = None) -> "FrozenPhrases":
        """Open phrases that `save` wrote, here or in gensim 3 or 4.

        Parameters
        ----------
        path : str or path
            The folder, or gensim's file.
        mmap : str, optional
            gensim's option, which has no effect.

        Returns
        -------
        Phrases or FrozenPhrases
            Whichever was saved, as in gensim, set to use every core.
        """
        if gensim_files.class_name(path):
            return cls._from_gensim(path)
        with storage.opened(path, verify=True) as saved:
            storage.require(saved, saved.kind in ("Phrases", "FrozenPhrases"), f"a {cls.KIND}")
            kind = Phrases if saved.kind == "Phrases" else FrozenPhrases
            loaded = kind.__new__(kind)
            loaded.workers = parallel.resolve_workers(None)
            loaded._restore(saved)
            return loaded


Phraser = FrozenPhrases


def _is_sentence(items: list[object] | tuple[object, ...]) -> bool:
    return not items or isinstance(items[0], str | int | np.integer)


class Phrases(FrozenPhrases):
    """Finds pairs of words that belong together, such as "new york", and joins them into one token.

    `phrases[corpus]` and `phrases[tokens]` join the pairs, from left to right. For longer phrases, learn a second
    `Phrases` from the joined corpus. `len(phrases)` is the number of pairs.

    Parameters
    ----------
    sentences : Corpus or iterable of token lists, optional
        The text to learn from. `add_vocab` takes more.
    min_count : int
        How often a pair must occur to be a phrase.
    threshold : float, optional
        A pair is a phrase if its score is above this. By default it is 10 for the `"default"` score, 0.5 for `"npmi"`
        and 0.25 for `"lexical"`.
    max_vocab_size : int
        gensim's option, which has no effect: counts are always exact.
    delimiter : str
        What stands between the words of a joined phrase.
    progress_per : int
        gensim's option, which has no effect.
    scoring : {"default", "npmi", "lexical"} or callable
        How a pair is scored. The first two are gensim's. With the counts a and b of two words, and ab of the pair:

        - `"default"` (Mikolov et al., 2013) is (ab − min_count) / (a b), times the number of different words and pairs.
        - `"npmi"` (Bouma, 2009) is the normalised pointwise mutual information, from −1 to 1.
        - `"lexical"` is NPMI, halved if one of the two is a function word: one that makes up over 1 % of the text and
          is over 50 times as frequent as the mean word. So the threshold can be low enough for words of two common
          syllables, such as "học sinh", and still leave "the united" apart.

        A function gets gensim's arguments by name: `worda_count`, `wordb_count`, `bigram_count`, `len_vocab`,
        `min_count` and `corpus_word_count`. A saved folder keeps its scores, but not the function.
    connector_words : set of str
        Words that may stand between the two of a pair, as in "bank of england", and never start or end one.
        `ENGLISH_CONNECTOR_WORDS` has gensim's.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Attributes
    ----------
    scores : dict
        The score of each phrase, by the tuple of its words.

    Examples
    --------
    >>> phrases = fastvec.Phrases([["new", "york", "is", "new"], ["in", "new", "york"]], min_count=1, threshold=1)
    >>> phrases[["to", "new", "york"]]
    ['to', 'new_york']
    """

    __module__ = "fastvec"
    KIND = "Phrases"

    _counts: PhraseCounts | None = None  # fastvec 0.1.0 kept none.
    _scored_by: Rule | None = None  # Or None, if text has been added since.

    def __init__(
        self,
        sentences: Sentences | None = None,
        min_count: int = 5,
        threshold: float | None = None,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: Scoring = "default",
        connector_words: Iterable[Word] = frozenset(),
        *,
        workers: int | None = None,
    ) -> None:
        self.min_count, self.threshold, self.scoring = Rule.create(min_count, threshold, scoring)
        if not isinstance(delimiter, str):
            raise InputTypeError(f"delimiter must be a string, not {delimiter!r}.")
        self.connector_words = frozenset(plain_words(connector_words, "connector_words"))
        self.workers, self._counts = parallel.resolve_workers(workers), PhraseCounts.empty()
        self._hold({}, delimiter)
        if sentences is not None:
            self.add_vocab(as_corpus(sentences, self.workers))
            self._current_joins()

    def _own_counts(self) -> PhraseCounts:
        if self._counts is None:
            raise NotReadyError("fastvec 0.1.0 stored these phrases without their counts. Learn them anew.")
        return self._counts

    def _current_joins(self) -> Joins:
        """As in gensim, a program may change ``threshold``, ``min_count`` or ``scoring`` at any time."""
        rule = Rule(self.min_count, self.threshold, self.scoring)
        if self._counts is not None and rule != self._scored_by:
            if self.scoring == CALLABLE:
                raise NotReadyError("The score was a function, which is not saved. Set scoring to it first.")
            self._hold(phrase_scores.find_phrases(self._counts, Rule.create(*rule), self.workers), self.delimiter)
            self._scored_by = rule
        return self._joins

    def add_vocab(self, sentences: Sentences) -> None:
        """Count more text. The phrases are then those of all the text so far.

        Parameters
        ----------
        sentences : Corpus or iterable of token lists
            The text.

        Examples
        --------
        >>> phrases = fastvec.Phrases([["new", "york"], ["a", "b"]], min_count=1, threshold=1)
        >>> phrases.add_vocab([["new", "york"]])
        >>> phrases.export_phrases()
        {'new_york': 1.5}
        """
        corpus = as_corpus(sentences, self.workers, vocabulary=())
        self._own_counts().add(corpus, frozenset(self.connector_words), self.workers)
        self._scored_by = None

    def freeze(self) -> FrozenPhrases:
        """Give the phrases without the counts, which take most of the memory.

        Returns
        -------
        FrozenPhrases
        """
        return FrozenPhrases(self)

    @property
    def vocab(self) -> dict[Word, int]:
        """A new dictionary with the count of every word and of every joined pair, phrase or not."""
        items = self._own_counts().items()
        return {words[0] if len(words) == 1 else self._joins.name(*words): count for words, count in items}

    @property
    def corpus_word_count(self) -> int:
        """The number of tokens that have been counted."""
        return self._own_counts().tokens

    def _state(self) -> State:
        self._current_joins()
        return vars(self) | {"_counts": self._counts and self._counts.saved(), "_scored_by": None}

    def _set_state(self, state: State) -> None:
        super()._set_state(state)
        self._counts = state.get("_counts") and PhraseCounts.restored(*state["_counts"])
        self._scored_by = Rule(self.min_count, self.threshold, self.scoring)

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        (settings, parts), (facts, counts) = super()._saved(), self._counts.saved() if self._counts else ({}, {})
        return settings | facts, parts | counts

    def _restore(self, saved: storage.Saved) -> None:
        super()._restore(saved)
        self._scored_by = Rule(self.min_count, self.threshold, self.scoring)
        if saved.has("keys"):
            self._counts = PhraseCounts.load(saved)
