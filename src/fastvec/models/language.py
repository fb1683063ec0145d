"""The interface of the language models: scoring sentences and predicting words."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fastvec._kernels.language import backoff
from fastvec._kernels.text import layout
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError, ShapeError
from fastvec.text import sources
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import KnownWords, peek, read_like
from fastvec.text.tokenizer import EDITION, Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors.matrices import highest

# The first words of every language model. The start of a sentence is never predicted.
SPECIAL_WORDS: list[Word] = ["<s>", "</s>", "<unk>"]
CAPITAL_UNKNOWN = "<UNK>"  # Some corpora spell it so, and KenLM reads the two as one word.
START, END, UNKNOWN = range(3)
MARKS = np.array([UNKNOWN, layout.Mark.OPEN, layout.Mark.CLOSE, UNKNOWN], np.int32)
TASK_TOKENS = 1 << 15
TASK_BYTES = 1 << 17


def language_vocabulary(corpus: Corpus, min_count: int, edition: int = EDITION) -> Vocabulary:
    """The special words, and then the corpus's frequent ones. All its other tokens count as unknown."""
    seen = corpus.frequent_words(min_count)[0]
    special = seen.ids([*SPECIAL_WORDS, CAPITAL_UNKNOWN] if edition > 1 else SPECIAL_WORDS)
    words = seen.take(np.setdiff1d(np.arange(len(seen)), special[special >= 0], assume_unique=True))
    marks = sum(int(seen.counts[seen[word]]) for word in SPECIAL_WORDS[:UNKNOWN] if word in seen)
    counts = [len(corpus), len(corpus), len(corpus.ids) - int(words.counts.sum()) - marks]
    return Vocabulary.unchecked(SPECIAL_WORDS + words.words, np.concatenate([counts, words.counts]))


def checked(vocabulary: Vocabulary) -> Vocabulary:
    if vocabulary.words[: len(SPECIAL_WORDS)] != SPECIAL_WORDS:
        raise InputError("Its first words are not those of a language model.")
    return vocabulary


def perplexity_of(score: float, predictions: int) -> float:
    if not predictions:
        raise InputError("There are no sentences to measure the perplexity on.")
    return math.exp(-score / predictions) if -score / predictions < 700 else math.inf


def _marked(ids: np.ndarray) -> np.ndarray:
    """What ``marked_text`` makes of each of the vocabulary's ids, and of -1."""
    return np.where(ids > UNKNOWN, ids, MARKS.take(ids + 1, mode="clip"))


def marked_ids(corpus: Corpus, vocabulary: Vocabulary) -> np.ndarray:
    return _marked(corpus.ids_in(vocabulary))


def _by_document(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return scores if len(offsets) > len(scores) else np.add.reduceat(scores, offsets[:-1])


def _gathered(score: Callable[[int, Any], Any], tasks: Iterable[Any], workers: int) -> tuple[np.ndarray, int]:
    results: list[tuple[np.ndarray, int]] = []
    parallel.run(score, tasks, workers, results.append)
    if len(results) == 1:
        return results[0]
    return np.concatenate([np.zeros(0), *(scores for scores, _ in results)]), sum(count for _, count in results)


def marked_text(ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat text of some sentences, each between ``<s>`` and ``</s>``, and their offsets in it."""
    return layout.flatten_marked(ids, offsets, new_ids, UNKNOWN, START, END)


class LanguageModel:
    """A sentence is a list of tokens, or a string that the model tokenises as it did its own text.

    Each word and each sentence's end is one prediction. An unknown word is read, and predicted, as ``<unk>``.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer | None
    _known_words: tuple[object, KnownWords, np.ndarray] | None = None

    def _fits_its_parts(self) -> bool:
        """Whether the vocabulary and the settings are still those that the model was built for."""
        raise NotImplementedError

    def _verify(self) -> None:
        """Check the arrays that are mapped from a saved folder."""
        raise NotImplementedError

    def _check_parts(self) -> None:
        if not self._fits_its_parts():
            raise ShapeError("The model's vocabulary or settings have changed since it was trained.")

    def _log_probabilities(self, text: np.ndarray) -> np.ndarray:
        """For each position of a marked text that holds a predicted word. The others may be anything."""
        raise NotImplementedError

    def _distribution(self, text: np.ndarray) -> np.ndarray:
        """Each word's probability after a marked text that stops within a sentence."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        """Without the kernels' objects, which are built again when needed."""
        self._verify()
        return {name: value for name, value in vars(self).items() if name not in ("_known_words", "_scorer")}

    def _sentence_scores(self, ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray) -> tuple[np.ndarray, int]:
        text, starts = marked_text(ids, offsets, new_ids)
        return backoff.sentence_sums(self._log_probabilities(text), text, starts, START)

    def _line_scorer(self) -> Callable[[int, bytes], tuple[np.ndarray, int]] | None:
        """A quicker way for strings, where the tokeniser allows it."""
        if self._known_words is None or self._known_words[0] != (self.tokenizer, self.vocabulary):
            if not KnownWords.can_follow(tokenizer := self.tokenizer or Tokenizer.create("whitespace")):
                return None
            known = KnownWords(tokenizer, self.vocabulary)
            self._known_words = (self.tokenizer, self.vocabulary), known, _marked(known.meanings)
        _, known, new_ids = self._known_words

        def score(_: int, lines: bytes) -> tuple[np.ndarray, int]:
            ids, offsets, documents = known.read(lines)
            scores, predictions = self._sentence_scores(ids, offsets, new_ids)
            return _by_document(scores, documents), predictions

        return score

    def _scored(self, sentences: Any, workers: int | None) -> tuple[np.ndarray, int]:
        """Each document's log-probability, and the number of predictions in all."""
        self._check_parts()
        workers, (sentences, are_strings) = parallel.resolve_workers(workers), peek(sentences)
        if are_strings and (score_lines := self._line_scorer()):
            return _gathered(score_lines, sources.encoded(sentences, TASK_BYTES), workers)
        corpus = read_like(sentences, self.tokenizer, workers)
        new_ids = marked_ids(corpus, self.vocabulary)

        def score(_: int, span: tuple[int, int]) -> tuple[np.ndarray, int]:
            return self._sentence_scores(corpus.ids, corpus.offsets[span[0] : span[1] + 1], new_ids)

        scores, predictions = _gathered(score, parallel.balanced(corpus.offsets, TASK_TOKENS), workers)
        return _by_document(scores, corpus.document_offsets), predictions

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
        self._check_parts()
        corpus = read_like([context], self.tokenizer, 1)
        text = marked_text(corpus.ids, corpus.offsets[-2:], marked_ids(corpus, self.vocabulary))[0]
        ends_sentence = len(corpus.ids) and corpus.all_words[corpus.ids[-1]] == SPECIAL_WORDS[END]
        return self._distribution(text[:2] if ends_sentence else text[:-2])

    def predict(self, context: str | Iterable[Word] = (), topn: int = 10) -> list[tuple[Word, float]]:
        """The likeliest next words, with their probabilities. Ties go to the lower id."""
        chances, ids = highest(self.distribution(context), checks.integer("topn", topn))
        return list(zip(self.vocabulary.take(ids[chances > 0]).words, chances.tolist(), strict=False))
