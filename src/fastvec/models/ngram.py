"""Language models that count n-grams."""

import functools
from dataclasses import dataclass

import numpy as np

from fastvec._kernels.language import backoff
from fastvec.counts.trie import MAX_ORDER, Trie, check_size, count_ngrams
from fastvec.formats.arpa import write_arpa
from fastvec.models import language
from fastvec.models.base import saved_options
from fastvec.models.smoothing import Backoff, estimate
from fastvec.runtime import checks, parallel, storage
from fastvec.runtime.files import PathLike
from fastvec.text.corpus import Sentences, as_corpus
from fastvec.text.tokenizer import load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import Vocabulary
from fastvec.training.settings import RULES, Settings

SMOOTHINGS = ("kneser-ney", "add-k", "mle")
NGRAM_RULES = RULES | {
    "order": (checks.integer, 1, MAX_ORDER),
    "smoothing": (checks.choice, SMOOTHINGS),
    "k": (checks.number, 1e-15, 1e15),
}


@dataclass(frozen=True)
class NgramSettings(Settings):
    RULES = NGRAM_RULES

    order: int
    smoothing: str
    k: float
    min_count: int


class NgramModel(language.LanguageModel):
    """Predicts each word from the ``order - 1`` before it.

    ``smoothing`` is interpolated modified ``"kneser-ney"``, ``"add-k"``, or ``"mle"``, which gives an unseen word no
    chance and reads an unseen context as its longest seen end.

    >>> model = NgramModel([["we", "drink", "tea"], ["we", "drink", "beer"], ["we", "eat"]], order=2, smoothing="mle")
    >>> [(word, round(chance, 2)) for word, chance in model.predict(["we"])]
    [('drink', 0.67), ('eat', 0.33)]
    """

    SETTINGS = NgramSettings
    order = property(lambda self: self.settings.order)
    smoothing = property(lambda self: self.settings.smoothing)
    k = property(lambda self: self.settings.k)
    min_count = property(lambda self: self.settings.min_count)

    def __init__(
        self,
        corpus: Sentences,
        *,
        order: int = 3,
        smoothing: str = "kneser-ney",
        k: float = 1.0,
        min_count: int = 1,
        workers: int | None = None,
    ) -> None:
        self.settings = NgramSettings(order, smoothing, k, min_count)
        workers = parallel.resolve_workers(workers)
        corpus = as_corpus(corpus, workers)
        check_size(len(corpus.ids) + 3 * len(corpus), self.order)
        self.vocabulary, self.tokenizer = language.language_vocabulary(corpus, self.min_count), corpus.tokenizer
        text = language.marked_text(corpus.ids, corpus.offsets, language.marked_ids(corpus, self.vocabulary))[0]
        self._trie, counts = count_ngrams(text, len(self.vocabulary), self.order, workers)
        del text
        self._model = estimate(self._trie, counts, smoothing, self.k, workers)

    @property
    def sizes(self) -> list[int]:
        """The number of different n-grams of each length."""
        return [len(nodes) for nodes in self._trie.words]

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}, {len(self.vocabulary):,} words and {sum(self.sizes):,} n-grams>"

    def _fits_its_parts(self) -> bool:
        return (len(self.vocabulary), self.order) == (len(self._trie.words[0]), len(self._trie.words))

    def _verify(self) -> None:
        storage.verify(*self._trie.words, *self._trie.children, *self._model.logs, *self._model.weights)

    @functools.cached_property
    def _scorer(self) -> backoff.Scorer:
        return backoff.Scorer(self._trie.words, self._trie.children, *self._model)

    def _log_probabilities(self, text: np.ndarray) -> np.ndarray:
        return self._scorer.log_probabilities(text)

    def _distribution(self, text: np.ndarray) -> np.ndarray:
        storage.verify(self._model.logs[0])
        context, logs = text[max(len(text) - self.order + 1, 0) :], self._model.logs[0].astype(np.float64)
        for level, nodes in zip(range(min(self.order - 1, len(context))), self._trie.walk(context), strict=False):
            if (node := nodes[-1]) >= 0:
                children = slice(*self._trie.children[level][node : node + 2])
                logs += self._model.weights[level][node]
                logs[self._trie.words[level + 1][children].clip(0, len(logs) - 1)] = self._model.logs[level + 1][
                    children
                ]
        return np.exp(logs)

    def save_arpa(self, path: PathLike) -> None:
        """Write the text format of KenLM and SRILM, compressed as the suffix says."""
        self._verify()
        write_arpa(path, self.vocabulary.words, self._trie, self._model)

    def save(self, path: PathLike) -> None:
        settings, parts = saved_tokenizer(self.tokenizer)
        settings["options"] = self.settings.as_dict()
        parts |= {"words": self.vocabulary.words, "counts": self.vocabulary.counts}
        arrays = {"last_words": self._trie.words, "children": self._trie.children, **self._model._asdict()}
        parts |= {f"{name}{level + 1}": array for name, levels in arrays.items() for level, array in enumerate(levels)}
        storage.save(path, "NgramModel", settings | {"ngrams": self.sizes}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "NgramModel":
        """Open a saved model by memory map."""
        with storage.opened(path, "NgramModel") as saved:
            model = cls.__new__(cls)
            model.settings = cls.SETTINGS(**saved_options(cls, saved))
            model.vocabulary = language.checked(Vocabulary(saved.words("words"), saved.array("counts", np.int64, None)))
            sizes = [len(model.vocabulary), *(saved.settings["ngrams"][level] for level in range(1, model.order))]

            def levels(name: str, dtype: type, lengths: list[int]) -> list[np.ndarray]:
                return [
                    saved.mapped(f"{name}{at + 1}", dtype, checks.integer("ngrams", size, 0))
                    for at, size in enumerate(lengths)
                ]

            children = levels("children", np.int32, [size + 1 for size in sizes[:-1]])
            model._trie, model.tokenizer = Trie(levels("last_words", np.int32, sizes), children), load_tokenizer(saved)
            model._model = Backoff(levels("logs", np.float32, sizes), levels("weights", np.float32, sizes[:-1]))
            return model
