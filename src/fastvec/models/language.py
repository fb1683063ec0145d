"""The interface of the language models: scoring sentences and predicting words."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.language import backoff
from fastvec._kernels.text import Ids, Offsets, layout
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError, ShapeError
from fastvec.runtime.pickling import Pickled, State
from fastvec.text import sources
from fastvec.text.corpus import Corpus, Sentences
from fastvec.text.new_text import KnownWords, peek, read_like
from fastvec.text.tokenizer import EDITION, Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors.matrices import highest

# The first words of every language model. The start of a sentence is never predicted.
SPECIAL_WORDS: list[Word] = ["<s>", "</s>", "<unk>"]
CAPITAL_UNKNOWN = "<UNK>"  # Some corpora spell it so, and KenLM reads the two as one word.
START, END, UNKNOWN = range(3)
MARKS = np.array([UNKNOWN, layout.Mark.OPEN, layout.Mark.CLOSE, UNKNOWN], np.int32)  # For -1, START, END and UNKNOWN.
TASK_TOKENS = 1 << 15
TASK_BYTES = 1 << 17
MAX_EXPONENT = 700  # A little above it, math.exp overflows.

# The log-probability of each sentence or document, and the predictions in all.
Scored = tuple[NDArray[np.float64], int]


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
    return math.exp(-score / predictions) if -score / predictions < MAX_EXPONENT else math.inf


def _marked(ids: Ids) -> Ids:
    """What ``marked_text`` makes of each of the vocabulary's ids, and of -1."""
    return np.where(ids > UNKNOWN, ids, MARKS.take(ids + 1, mode="clip"))


def marked_ids(corpus: Corpus, vocabulary: Vocabulary) -> Ids:
    return _marked(corpus.ids_in(vocabulary))


def marked_text(ids: Ids, offsets: Offsets, new_ids: Ids) -> tuple[Ids, Offsets]:
    """The flat text of some sentences, each between ``<s>`` and ``</s>``, and their offsets in it."""
    return layout.flatten_marked(ids, offsets, new_ids, UNKNOWN, START, END)


def _by_document(scored: Scored, offsets: Offsets) -> Scored:
    """Add up the sentences of each document that ``offsets`` bounds, unless every document is one sentence."""
    scores, predictions = scored
    return scored if len(offsets) > len(scores) else (np.add.reduceat(scores, offsets[:-1]), predictions)


def _joined(parts: list[Scored]) -> Scored:
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([np.zeros(0), *(scores for scores, _ in parts)]), sum(count for _, count in parts)


class LanguageModel(Pickled):
    """What `NgramModel` and `NNLM` share: scoring sentences and predicting words.

    A sentence is a list of tokens, or a string that the model tokenises as it did its own text. Each word and each
    sentence's end is one prediction. An unknown word is read, and predicted, as `<unk>`.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer | None
    _known_words: tuple[object, KnownWords, Ids] | None = None

    def _fits_its_parts(self) -> bool:
        """Whether the vocabulary and the settings are still those that the model was built for."""
        raise NotImplementedError

    def _verify(self) -> None:
        """Check the arrays that are mapped from a saved folder."""
        raise NotImplementedError

    def _check_parts(self) -> None:
        if not self._fits_its_parts():
            raise ShapeError("The model's vocabulary or settings have changed since it was trained.")

    def _log_probabilities(self, text: Ids) -> NDArray[np.float32]:
        """For each position of a marked text that holds a predicted word. The others may be anything."""
        raise NotImplementedError

    def _distribution(self, text: Ids) -> NDArray[np.float64]:
        """Each word's probability after a marked text that stops within a sentence."""
        raise NotImplementedError

    def _state(self) -> State:
        """Without the kernels' objects, which are built again when needed."""
        self._verify()
        return {name: value for name, value in super()._state().items() if name not in ("_known_words", "_scorer")}

    def _sentence_scores(self, ids: Ids, offsets: Offsets, new_ids: Ids) -> Scored:
        text, starts = marked_text(ids, offsets, new_ids)
        return backoff.sentence_sums(self._log_probabilities(text), text, starts, START)

    def _line_scorer(self) -> Callable[[int, bytes], Scored] | None:
        """A quicker way for strings, which makes no corpus of them, where the tokeniser allows it."""
        if self._known_words is None or self._known_words[0] != (self.tokenizer, self.vocabulary):
            if not KnownWords.can_follow(tokenizer := self.tokenizer or Tokenizer.create("whitespace")):
                return None
            known = KnownWords(tokenizer, self.vocabulary)
            self._known_words = (self.tokenizer, self.vocabulary), known, _marked(known.meanings)
        _, known, new_ids = self._known_words

        def score(_: int, lines: bytes) -> Scored:
            ids, offsets, document_offsets = known.read(lines)
            return _by_document(self._sentence_scores(ids, offsets, new_ids), document_offsets)

        return score

    def _scored(self, sentences: Sentences | Iterable[str], workers: int | None) -> Scored:
        self._check_parts()
        workers, (documents, are_strings) = parallel.resolve_workers(workers), peek(sentences)
        parts: list[Scored] = []
        if are_strings and (score_lines := self._line_scorer()):
            parallel.run(score_lines, sources.encoded(documents, TASK_BYTES), workers, parts.append)
            return _joined(parts)
        corpus = read_like(documents, self.tokenizer, workers, known=self.vocabulary)
        new_ids = marked_ids(corpus, self.vocabulary)

        def score(_: int, span: tuple[int, int]) -> Scored:
            return self._sentence_scores(corpus.ids, corpus.offsets[span[0] : span[1] + 1], new_ids)

        parallel.run(score, parallel.balanced(corpus.offsets, TASK_TOKENS), workers, parts.append)
        return _by_document(_joined(parts), corpus.document_offsets)

    def score(self, sentence: str | Iterable[Word]) -> float:
        """Measure how likely a sentence is.

        Parameters
        ----------
        sentence : str or list of tokens
            A string is tokenised as the model's own text was, or split at whitespace if that was token lists. A token
            list gets the tokeniser's spellings and phrases, and keeps its case. An unknown word is read as `<unk>`.

        Returns
        -------
        float
            The natural logarithm of the sentence's probability, its end included.

        Examples
        --------
        >>> model = fastvec.NgramModel([["we", "drink", "tea"], ["we", "eat"]], order=2, smoothing="mle")
        >>> round(model.score("we eat"), 3)
        -0.693
        """
        return float(self._scored([sentence], 1)[0][0])

    def score_batch(self, sentences: Sentences | Iterable[str], *, workers: int | None = None) -> NDArray[np.float64]:
        """Score many sentences at once, which is much faster than calling `score` for each.

        Parameters
        ----------
        sentences : Corpus, iterable of token lists, or iterable of str
            They are read as in `score`. A document of several sentences gets the sum of their scores.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        numpy.ndarray
            The natural logarithm of the probability of each string, token list or document, in float64.

        Examples
        --------
        >>> model = fastvec.NgramModel([["we", "drink", "tea"], ["we", "eat"]], order=2, smoothing="mle")
        >>> model.score_batch(["we eat", "we eat tea"]).round(3).tolist()
        [-0.693, -inf]
        """
        return self._scored(sentences, workers)[0]

    def perplexity(self, sentences: Sentences | Iterable[str], *, workers: int | None = None) -> float:
        """Measure how well the model predicts a text. Lower is better.

        Each word and each sentence's end is one prediction. Unknown words count too, as `<unk>`, so compare
        perplexities only between models with the same vocabulary.

        Parameters
        ----------
        sentences : Corpus, iterable of token lists, or iterable of str
            They are read as in `score`.
        workers : int, optional
            The number of threads. `None` or -1 uses every core that the process may use.

        Returns
        -------
        float
            e to the mean negative log-probability of a prediction.

        Raises
        ------
        InputError
            If there are no sentences.

        Examples
        --------
        >>> model = fastvec.NgramModel([["we", "drink", "tea"], ["we", "eat"]], order=2, smoothing="mle")
        >>> round(model.perplexity(["we eat"]), 2)
        1.26
        """
        scores, predictions = self._scored(sentences, workers)
        return perplexity_of(scores.sum(), predictions)

    def distribution(self, context: str | Iterable[Word] = ()) -> NDArray[np.float64]:
        """Give the probability of every word as the next one.

        Parameters
        ----------
        context : str or list of tokens
            The start of a sentence, read as in `score`. By default the sentence has not begun.

        Returns
        -------
        numpy.ndarray
            The probability of each word of `vocabulary`. They sum to 1, and that of `<s>` is 0.

        Examples
        --------
        >>> model = fastvec.NgramModel([["we", "drink", "tea"], ["we", "eat"]], order=2, smoothing="mle")
        >>> dict(zip(model.vocabulary.words, model.distribution("we").round(2).tolist()))
        {'<s>': 0.0, '</s>': 0.0, '<unk>': 0.0, 'we': 0.0, 'drink': 0.5, 'tea': 0.0, 'eat': 0.5}
        """
        self._check_parts()
        corpus = read_like([context], self.tokenizer, 1, known=self.vocabulary)
        text = marked_text(corpus.ids, corpus.offsets[-2:], marked_ids(corpus, self.vocabulary))[0]
        ends_sentence = len(corpus.ids) and corpus.all_words[corpus.ids[-1]] == SPECIAL_WORDS[END]
        # The text is a separator, <s>, the words, </s> and a separator. After an end, a new sentence begins.
        return self._distribution(text[:2] if ends_sentence else text[:-2])

    def predict(self, context: str | Iterable[Word] = (), topn: int = 10) -> list[tuple[Word, float]]:
        """List the likeliest next words.

        Parameters
        ----------
        context : str or list of tokens
            The start of a sentence, read as in `score`. By default the sentence has not begun.
        topn : int
            The most words to list. A word with probability 0 is never listed.

        Returns
        -------
        list of (word, float)
            Each word and its probability, the likeliest first. Ties go to the lower id. `</s>` ends the sentence.

        Examples
        --------
        >>> model = fastvec.NgramModel([["we", "drink", "tea"], ["we", "eat"]], order=2, smoothing="mle")
        >>> model.predict("we drink")
        [('tea', 1.0)]
        """
        probabilities, ids = highest(self.distribution(context), checks.integer("topn", topn))
        return list(zip(self.vocabulary.take(ids[probabilities > 0]).words, probabilities.tolist(), strict=False))
