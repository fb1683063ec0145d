"""The interface of the language models: scoring sentences and predicting words."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec import checks, parallel
from fastvec._kernels import layout
from fastvec.errors import InputError
from fastvec.text.corpus import Corpus, read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word

# The first words of every language model. The start of a sentence is never predicted.
SPECIAL_WORDS: list[Word] = ["<s>", "</s>", "<unk>"]
START, END, UNKNOWN = range(3)
TASK_TOKENS = 1 << 16


def language_vocabulary(corpus: Corpus, min_count: int) -> Vocabulary:
    """The special words, and then the corpus's frequent ones. All its other tokens count as unknown."""
    seen = corpus.frequent_words(min_count)[0]
    words = seen.take(np.setdiff1d(np.arange(len(seen)), seen.ids(SPECIAL_WORDS), assume_unique=True))
    marks = sum(int(seen.counts[seen[word]]) for word in SPECIAL_WORDS[:UNKNOWN] if word in seen)
    counts = [len(corpus), len(corpus), len(corpus.ids) - int(words.counts.sum()) - marks]
    return Vocabulary.unchecked(SPECIAL_WORDS + words.words, np.concatenate([counts, words.counts]))


def checked(vocabulary: Vocabulary) -> Vocabulary:
    if vocabulary.words[: len(SPECIAL_WORDS)] != SPECIAL_WORDS:
        raise ValueError("its first words are not those of a language model")
    return vocabulary


def perplexity_of(score: float, predictions: int) -> float:
    if not predictions:
        raise InputError("There are no sentences to measure the perplexity on.")
    return math.exp(-score / predictions) if -score / predictions < 700 else math.inf


def marked_ids(corpus: Corpus, vocabulary: Vocabulary) -> np.ndarray:
    """For each id of the corpus, what ``marked_text`` makes of it."""
    ids = corpus.ids_in(vocabulary)
    ids[ids < 0] = UNKNOWN
    ids[ids == START], ids[ids == END] = int(layout.Mark.OPEN), int(layout.Mark.CLOSE)
    return ids


def marked_text(corpus: Corpus, new_ids: np.ndarray, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The flat text of some sentences, each between ``<s>`` and ``</s>``, and their offsets in it."""
    return layout.flatten_marked(corpus.ids, corpus.offsets[first : last + 1], new_ids, UNKNOWN, START, END)


class LanguageModel:
    """A sentence is a list of tokens, or a string that the model tokenises as it did its own text.

    Each word and each sentence's end is one prediction. An unknown word is read, and predicted, as ``<unk>``.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer | None

    def _log_probabilities(self, text: np.ndarray) -> np.ndarray:
        """For each position of a marked text that holds a predicted word. The others may be anything."""
        raise NotImplementedError

    def _distribution(self, text: np.ndarray) -> np.ndarray:
        """Each word's probability after a marked text that stops within a sentence."""
        raise NotImplementedError

    def _scored(self, sentences: Any, workers: int | None) -> tuple[np.ndarray, int]:
        """Each document's log-probability, and the number of predictions in all."""
        workers = parallel.resolve_workers(workers)
        corpus = read_like(sentences, self.tokenizer, workers)
        new_ids, scores = marked_ids(corpus, self.vocabulary), np.zeros(len(corpus))
        predictions: list[int] = []

        def score(_: int, span: tuple[int, int]) -> int:
            text, starts = marked_text(corpus, new_ids, *span)
            logs = np.where(text > START, self._log_probabilities(text), 0)
            scores[slice(*span)] = np.add.reduceat(logs, starts[:-1], dtype=np.float64)
            return int(np.count_nonzero(text > START))

        parallel.run(score, parallel.balanced(corpus.offsets, TASK_TOKENS), workers, predictions.append)
        return np.add.reduceat(scores, corpus.document_offsets[:-1]) if len(scores) else scores, sum(predictions)

    def score(self, sentence: str | Iterable[Word]) -> float:
        """The natural logarithm of the sentence's probability, its end included."""
        return float(self._scored([sentence], 1)[0][0])

    def score_batch(self, sentences: Any, *, workers: int | None = None) -> np.ndarray:
        """``score`` for each string, token list or document of a corpus."""
        return self._scored(sentences, workers)[0]

    def perplexity(self, sentences: Any, *, workers: int | None = None) -> float:
        """e to the mean negative log-probability of a prediction."""
        scores, predictions = self._scored(sentences, workers)
        return perplexity_of(scores.sum(), predictions)

    def distribution(self, context: str | Iterable[Word] = ()) -> np.ndarray:
        """The probability of each word of ``vocabulary`` after a sentence has begun with ``context``."""
        corpus = read_like([context], self.tokenizer, 1)
        text = marked_text(corpus, marked_ids(corpus, self.vocabulary), len(corpus) - 1, len(corpus))[0]
        ends_sentence = len(corpus.ids) and corpus.all_words[corpus.ids[-1]] == SPECIAL_WORDS[END]
        return self._distribution(text[:2] if ends_sentence else text[:-2])

    def predict(self, context: str | Iterable[Word] = (), topn: int = 10) -> list[tuple[Word, float]]:
        """The likeliest next words, with their probabilities. Ties go to the lower id."""
        chances = self.distribution(context)
        place = max(len(chances) - checks.integer("topn", topn), 0)
        ids = np.flatnonzero((chances >= np.partition(chances, place)[place]) & (chances > 0))
        ids = ids[np.argsort(-chances[ids], kind="stable")[:topn]]
        return list(zip(self.vocabulary.take(ids).words, chances[ids].tolist(), strict=True))
