"""Finds pairs of words that occur together often enough to be one word."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from fastvec.counts.cooccurrence import count_windows
from fastvec.runtime import checks, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.tokenizer import Joins
from fastvec.text.vocabulary import Word

THRESHOLDS = {"default": 10.0, "npmi": 0.5, "lexical": 0.25}
SCORINGS = tuple(THRESHOLDS)
SAVED_OPTIONS = ("min_count", "threshold", "scoring")
# A word such as "the" makes up this share of a text, and stands out so far from the mean even in a small vocabulary.
FUNCTION_WORD_SHARE = 0.01
FUNCTION_WORD_MEANS = 50

Scores = dict[tuple[Word, Word], float]


class Phrases(Pickled):
    """Finds pairs of words that belong together, such as "new york", and joins them into one token.

    `phrases[corpus]` and `phrases[tokens]` join the pairs, from left to right. For longer phrases, learn a second
    `Phrases` from the joined corpus. `len(phrases)` is the number of pairs.

    Parameters
    ----------
    sentences : Corpus or iterable of token lists
        The text to learn from.
    min_count : int
        How often a pair must occur to be a phrase.
    threshold : float, optional
        A pair is a phrase if its score is above this. By default it is 10 for the `"default"` score, 0.5 for `"npmi"`
        and 0.25 for `"lexical"`.
    scoring : {"default", "npmi", "lexical"}
        How a pair is scored. The first two are gensim's. With the counts a and b of two words, and ab of the pair:

        - `"default"` (Mikolov et al., 2013) is (ab − min_count) / (a b), times the number of different words and pairs.
        - `"npmi"` (Bouma, 2009) is the normalised pointwise mutual information, from −1 to 1.
        - `"lexical"` is NPMI, halved if one of the two is a function word: one that makes up over 1 % of the text and
          is over 50 times as frequent as the mean word. So the threshold can be low enough for words of two common
          syllables, such as "học sinh", and still leave "the united" apart.
    delimiter : str
        What stands between the two words of a joined phrase.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Attributes
    ----------
    scores : dict
        The score of each phrase, by its pair of words.

    Examples
    --------
    >>> phrases = fastvec.Phrases([["new", "york", "is", "new"], ["in", "new", "york"]], min_count=1, threshold=1)
    >>> phrases[["to", "new", "york"]]
    ['to', 'new_york']
    """

    __module__ = "fastvec"
    PARTS: ClassVar = {"_joins": Joins}

    def __init__(
        self,
        sentences: Sentences,
        *,
        min_count: int = 5,
        threshold: float | None = None,
        scoring: str = "default",
        delimiter: str = "_",
        workers: int | None = None,
    ) -> None:
        self.min_count = checks.integer("min_count", min_count)
        self.scoring = checks.choice("scoring", scoring, SCORINGS)
        least = THRESHOLDS[scoring] if threshold is None else threshold
        is_npmi = scoring != "default"
        self.threshold = checks.number("threshold", least, -1, 1) if is_npmi else checks.positive("threshold", least)
        if not isinstance(delimiter, str):
            raise InputTypeError(f"delimiter must be a string, not {delimiter!r}.")
        self.workers = parallel.resolve_workers(workers)
        self.scores = self._find(as_corpus(sentences, self.workers))
        self._joins = Joins(frozenset(self.scores), delimiter)

    def _find(self, corpus: Corpus) -> Scores:
        words, tokens, counts = corpus.all_words, len(corpus.ids), corpus.id_counts()
        # With a window of one word to the left, the row is a pair's second word and the column its first.
        pairs = count_windows(corpus, np.arange(len(words)), len(words), 1, "count", False, self.workers, False)
        different = np.count_nonzero(counts) + pairs.nnz
        function_word_count = tokens * max(FUNCTION_WORD_SHARE, FUNCTION_WORD_MEANS / max(len(words), 1))

        def score(_: int, span: tuple[int, int]) -> Scores:
            offsets, columns, values = row_blocks.read(pairs, span, np.int64)
            frequent = np.flatnonzero(values >= self.min_count)
            firsts, seconds = columns[frequent], span[0] + offsets.searchsorted(frequent, "right") - 1
            a, b, ab = counts[firsts].astype(float), counts[seconds], values[frequent]
            if self.scoring == "default":
                scores = (ab - self.min_count) / (a * b) * different
            else:
                scores = np.log(ab / tokens / (a / tokens * (b / tokens))) / -np.log(ab / tokens)
            if self.scoring == "lexical":
                scores[np.maximum(a, b) > function_word_count] /= 2
            passed = [array[scores > self.threshold].tolist() for array in (firsts, seconds, scores)]
            return {(words[first], words[second]): value for first, second, value in zip(*passed, strict=True)}

        found: Scores = {}
        row_blocks.each_block(pairs, score, self.workers, found.update)
        return found

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Phrases: {len(self):,} pairs>"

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
        return {self._joins.name(*pair): score for pair, score in best_first}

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
        return as_corpus(sentences, self.workers, vocabulary=())._joined(self._joins, self.workers)

    def __getitem__(self, text: Sentences | Iterable[Word]) -> Corpus | list[Word]:
        """Join the phrases. One list of tokens gives a list, and a corpus or many lists give a corpus."""
        if isinstance(text, str):
            raise InputError("Expected a list of tokens, not a string. Tokenise it first.")
        if isinstance(text, np.ndarray):
            text = text.tolist()
        if isinstance(text, list | tuple) and (not text or isinstance(text[0], str | int | np.integer)):
            return self._joins(text)
        return self.transform(text)  # type: ignore[arg-type]

    def save(self, path: PathLike) -> None:
        """Save the phrases as a folder, which `Phrases.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder to write. Phrases that were saved there before are replaced.

        Examples
        --------
        >>> fastvec.Phrases([["new", "york"], ["new", "york"], ["a", "b"]], min_count=1, threshold=1).save("phrases")
        >>> fastvec.Phrases.load("phrases")
        <Phrases: 1 pairs>
        """
        options = {name: getattr(self, name) for name in SAVED_OPTIONS}
        settings = {"options": options, "delimiter": self._joins.delimiter, "phrases": len(self)}
        words = [word for pair in self.scores for word in pair]
        storage.save(path, "Phrases", settings, {"pairs": words, "scores": np.array(list(self.scores.values()))})

    @classmethod
    def load(cls, path: PathLike) -> "Phrases":
        """Open phrases that `save` wrote.

        Parameters
        ----------
        path : str or path
            The folder.

        Returns
        -------
        Phrases
            The phrases, set to use every core.
        """
        with storage.opened(path, "Phrases", verify=True) as saved:
            loaded, words = cls.__new__(cls), saved.words("pairs")
            vars(loaded).update({name: saved.settings["options"][name] for name in SAVED_OPTIONS})
            pairs = zip(words[::2], words[1::2], strict=True)
            loaded.scores = dict(zip(pairs, saved.array("scores", np.float64, None).tolist(), strict=True))
            loaded._joins = Joins(frozenset(loaded.scores), str(saved.settings["delimiter"]))
            loaded.workers = parallel.resolve_workers(None)
            return loaded
