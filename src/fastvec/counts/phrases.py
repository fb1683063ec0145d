"""Finds pairs of words that occur together often enough to be one word."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec._kernels.text import numbering
from fastvec.counts.cooccurrence import count_windows
from fastvec.runtime import checks, parallel, row_blocks, storage
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.files import PathLike
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.tokenizer import Joins
from fastvec.text.vocabulary import Word

THRESHOLDS = {"default": 10.0, "npmi": 0.5, "lexical": 0.25}
SCORINGS = tuple(THRESHOLDS)
# A word such as "the" makes up this share of a text, and stands out so far from the mean even in a small vocabulary.
FUNCTION_WORD_SHARE = 0.01
FUNCTION_WORD_MEANS = 50


class Phrases:
    """Collocations by gensim's scores. ``phrases[corpus]`` and ``phrases[tokens]`` join them, from the left.

    With counts a and b for two words and ab for the pair, a pair is a phrase if its score is above ``threshold``:

    - ``"default"`` (Mikolov et al., 2013): (ab - min_count) / (a b), times the number of different words and pairs.
    - ``"npmi"`` (Bouma, 2009), from -1 to 1, for pairs that occur ``min_count`` times.
    - ``"lexical"``: NPMI, halved where one of the two is a function word. So the threshold can be low enough for words
      of two common syllables, such as "học sinh", and still leave "the united" apart.

    >>> phrases = Phrases([["new", "york", "is", "new"], ["in", "new", "york"]], min_count=1, threshold=1)
    >>> phrases[["to", "new", "york"]]
    ['to', 'new_york']
    """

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
        self.min_count, self.scoring = (
            checks.integer("min_count", min_count),
            checks.choice("scoring", scoring, SCORINGS),
        )
        is_npmi = scoring != "default"
        threshold = THRESHOLDS[scoring] if threshold is None else threshold
        self.threshold = (
            checks.number("threshold", threshold, -1, 1) if is_npmi else checks.positive("threshold", threshold)
        )
        if not isinstance(delimiter, str):
            raise InputTypeError(f"delimiter must be a string, not {delimiter!r}.")
        self.workers = parallel.resolve_workers(workers)
        self._hold(self._scores(as_corpus(sentences, self.workers)), delimiter)

    def _hold(self, scores: dict[tuple[Word, Word], float], delimiter: str) -> None:
        self.scores, self._joins = scores, Joins(frozenset(scores), delimiter)

    def _scores(self, corpus: Corpus) -> dict[tuple[Word, Word], float]:
        words, tokens = corpus.all_words, len(corpus.ids)
        counts = np.zeros(len(words), np.int64)
        numbering.count(corpus.ids, counts)
        pairs = count_windows(corpus, np.arange(len(words)), len(words), 1, "count", False, self.workers, False)
        different, found = np.count_nonzero(counts) + pairs.nnz, {}
        function_count = tokens * max(FUNCTION_WORD_SHARE, FUNCTION_WORD_MEANS / max(len(words), 1))

        def score(_: int, span: tuple[int, int]) -> tuple[np.ndarray, ...]:
            offsets, firsts, together = row_blocks.read(pairs, span, np.int64)
            often = np.flatnonzero(together >= self.min_count)
            firsts, seconds, together = (
                firsts[often],
                span[0] + offsets.searchsorted(often, "right") - 1,
                together[often],
            )
            a, b = counts[firsts].astype(float), counts[seconds]
            if self.scoring == "default":
                scores = (together - self.min_count) / (a * b) * different
            else:
                scores = np.log(together / tokens / (a / tokens * (b / tokens))) / -np.log(together / tokens)
            if self.scoring == "lexical":
                scores[np.maximum(a, b) > function_count] /= 2
            return tuple(array[scores > self.threshold].tolist() for array in (firsts, seconds, scores))

        def collect(result: tuple[Any, ...]) -> None:
            found.update({(words[first], words[second]): score for first, second, score in zip(*result, strict=True)})

        row_blocks.each_block(pairs, score, self.workers, collect)
        return found

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Phrases: {len(self):,} pairs>"

    def export_phrases(self) -> dict[str, float]:
        """Each phrase and its score, best first."""
        return {
            self._joins.name(*pair): score for pair, score in sorted(self.scores.items(), key=lambda item: -item[1])
        }

    def transform(self, sentences: Sentences) -> Corpus:
        """A corpus with the phrases joined. Models that learn from it join them in their queries too."""
        return as_corpus(sentences, self.workers, vocabulary=())._joined(self._joins, self.workers)

    def __getitem__(self, text: Corpus | Iterable[Any]) -> Any:
        """For one list of tokens, a list. For a corpus or many lists, a corpus."""
        if isinstance(text, str):
            raise InputError("Expected a list of tokens, not a string. Tokenise it first.")
        if isinstance(text, np.ndarray):
            text = text.tolist()
        if isinstance(text, list | tuple) and (not text or isinstance(text[0], str | int | np.integer)):
            return self._joins(text)
        return self.transform(text)

    def save(self, path: PathLike) -> None:
        options = {name: getattr(self, name) for name in ("min_count", "threshold", "scoring")}
        parts = {
            "pairs": [word for pair in self.scores for word in pair],
            "scores": np.array(list(self.scores.values())),
        }
        settings = {"options": options, "delimiter": self._joins.delimiter, "phrases": len(self)}
        storage.save(path, "Phrases", settings, parts)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: PathLike) -> "Phrases":
        with storage.opened(path, "Phrases", verify=True) as saved:
            loaded, words, options = cls.__new__(cls), saved.words("pairs"), saved.settings["options"]
            loaded.min_count, loaded.threshold, loaded.scoring = (
                options[name] for name in ("min_count", "threshold", "scoring")
            )
            loaded.workers, pairs = parallel.resolve_workers(None), zip(words[::2], words[1::2], strict=True)
            scores = saved.array("scores", np.float64, None).tolist()
            loaded._hold(dict(zip(pairs, scores, strict=True)), str(saved.settings["delimiter"]))
            return loaded
