"""Language models that count n-grams."""

import functools
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.counts.ngrams import MAX_ORDER
from fastvec._kernels.language import backoff
from fastvec.counts.trie import Trie, check_size, count_ngrams
from fastvec.formats.arpa import write_arpa
from fastvec.models import language
from fastvec.models.base import saved_options
from fastvec.models.smoothing import Backoff, estimate
from fastvec.runtime import checks, parallel, storage
from fastvec.runtime.errors import InputError
from fastvec.runtime.files import PathLike
from fastvec.text.corpus import Sentences, as_corpus
from fastvec.text.tokenizer import load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import Vocabulary
from fastvec.training.settings import RULES, Settings

SMOOTHINGS = ("kneser-ney", "add-k", "mle")

Number = TypeVar("Number", np.int32, np.float32)


@dataclass(frozen=True)
class NgramSettings(Settings):
    RULES = RULES | {
        "order": (checks.integer, 1, MAX_ORDER),
        "smoothing": (checks.choice, SMOOTHINGS),
        "k": (checks.number, 1e-15, 1e15),
    }

    order: int
    smoothing: str
    k: float
    min_count: int


class NgramModel(language.LanguageModel):
    """A language model that predicts each word from the few words before it, by counting n-grams.

    Each sentence stands between `<s>` and `</s>`. A literal `<s>` or `</s>` in the text starts or ends one. Counting is
    done in memory, and the model takes about 16 bytes for each different n-gram.

    Parameters
    ----------
    corpus : Corpus or iterable of token lists
        The text to learn from, of at most 2³¹ − 1 tokens and sentence marks.
    order : int
        The length of the longest n-grams, up to 32. A word is predicted from the `order - 1` before it.
    smoothing : {"kneser-ney", "add-k", "mle"}
        How words that were never seen in a context get a probability.

        - `"kneser-ney"` is the interpolated, modified form. It gives them their share from shorter contexts.
        - `"add-k"` adds `k` to the count of every word in every context. An unseen context is uniform.
        - `"mle"` gives them none, so their score is −inf. An unseen context is read as its longest seen end.
    k : float
        What `"add-k"` adds to each count.
    min_count : int
        Rarer words are read as `<unk>`, as are the words that the corpus's vocabulary leaves out.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Attributes
    ----------
    vocabulary : Vocabulary
        `<s>`, `</s>` and `<unk>`, and then the words by falling count.
    tokenizer : Tokenizer or None
        The tokeniser of the corpus, which the model applies to new strings. It is `None` for token lists.

    Examples
    --------
    >>> corpus = fastvec.Corpus.from_texts(["We drink tea.", "We drink beer.", "They eat bread."] * 9)
    >>> model = fastvec.NgramModel(corpus, order=3)
    >>> model.predict("They", topn=1)[0][0]
    'eat'
    >>> model.score("We drink tea") > model.score("Tea drink we")
    True
    """

    __module__ = "fastvec"
    PARTS: ClassVar = {"settings": NgramSettings, "_trie": Trie, "_model": Backoff}
    SETTINGS = NgramSettings
    order = property(lambda self: self.settings.order, doc="The length of the longest n-grams.")
    smoothing = property(lambda self: self.settings.smoothing, doc="The kind of smoothing.")
    k = property(lambda self: self.settings.k, doc="What add-k smoothing adds to each count.")
    min_count = property(lambda self: self.settings.min_count, doc="The count below which a word is unknown.")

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
        del text  # The estimate needs its memory.
        self._model = estimate(self._trie, counts, smoothing, self.k, workers)

    @property
    def sizes(self) -> list[int]:
        """The number of different n-grams of each length, starting with single words."""
        return [len(nodes) for nodes in self._trie.words]

    def __repr__(self) -> str:
        return f"<NgramModel of order {self.order}, {len(self.vocabulary):,} words and {sum(self.sizes):,} n-grams>"

    def _fits_its_parts(self) -> bool:
        return (len(self.vocabulary), self.order) == (len(self._trie.words[0]), len(self._trie.words))

    def _arrays(self) -> storage.Parts:
        """The arrays of each level, by the names of their files."""
        trie = {"last_words": self._trie.words, "children": self._trie.children}
        logs = {"logs": self._model.log_probabilities, "weights": self._model.log_backoffs}
        return {f"{kind}{at}": array for kind, levels in (trie | logs).items() for at, array in enumerate(levels, 1)}

    def _verify(self) -> None:
        storage.verify(*self._arrays().values())

    @functools.cached_property
    def _scorer(self) -> backoff.Scorer:
        return backoff.Scorer(self._trie.words, self._trie.children, *self._model)

    def _log_probabilities(self, text: language.Ids) -> NDArray[np.float32]:
        return self._scorer.log_probabilities(text)

    def _distribution(self, text: language.Ids) -> NDArray[np.float64]:
        """Start from single words. Each longer end of the context that is known backs off, and sets its own words."""
        trie, (log_probabilities, log_backoffs) = self._trie, self._model
        storage.verify(log_probabilities[0])
        context, logs = text[max(len(text) - self.order + 1, 0) :], log_probabilities[0].astype(np.float64)
        for level, nodes in zip(range(len(context)), trie.walk(context), strict=False):
            if (node := nodes[-1]) >= 0:
                children = slice(*trie.children[level][node : node + 2])
                words = trie.words[level + 1][children].clip(0, len(logs) - 1)  # A mapped file may be damaged.
                logs += log_backoffs[level][node]
                logs[words] = log_probabilities[level + 1][children]
        return np.exp(logs)

    def save_arpa(self, path: PathLike) -> None:
        """Write the model as an ARPA file, the text format that KenLM and SRILM read.

        Parameters
        ----------
        path : str or path
            The file to write. A final `.gz`, `.bz2` or `.xz` compresses it.

        Raises
        ------
        InputError
            If a word holds a space, a tab or a line break, which the format cannot express.

        Examples
        --------
        >>> fastvec.NgramModel([["we", "drink", "tea"]]).save_arpa("model.arpa")
        """
        self._verify()
        if language.CAPITAL_UNKNOWN in self.vocabulary.words:
            raise InputError(
                f"This model has {language.CAPITAL_UNKNOWN} as a word beside <unk>, and KenLM would read the two as "
                "one. Train it again, which counts them as one."
            )
        write_arpa(path, self.vocabulary.words, self._trie.spell, *self._model)

    def save(self, path: PathLike) -> None:
        """Save the model as a folder, which `NgramModel.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder to write. An n-gram model that was saved there before is replaced.

        Examples
        --------
        >>> fastvec.NgramModel([["we", "drink", "tea"]], order=2).save("model")
        >>> fastvec.NgramModel.load("model")
        <NgramModel of order 2, 6 words and 10 n-grams>
        """
        settings, parts = saved_tokenizer(self.tokenizer)
        parts |= {"words": self.vocabulary.words, "counts": self.vocabulary.counts, **self._arrays()}
        storage.save(path, "NgramModel", settings | {"options": self.settings.as_dict(), "ngrams": self.sizes}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "NgramModel":
        """Open a model that `save` wrote. Its arrays are mapped into memory, so even a large one opens at once.

        Parameters
        ----------
        path : str or path
            The folder.

        Returns
        -------
        NgramModel
            The model. It reads text by the rules that it was saved with.
        """
        with storage.opened(path, "NgramModel") as saved:
            model = cls.__new__(cls)
            model.settings = cls.SETTINGS(**saved_options(cls, saved, cls.SETTINGS))
            model.vocabulary = language.checked(Vocabulary(saved.words("words"), saved.array("counts", np.int64, None)))
            longer = (checks.integer("ngrams", saved.settings["ngrams"][level], 0) for level in range(1, model.order))
            sizes = [len(model.vocabulary), *longer]

            def levels(name: str, dtype: type[Number], lengths: list[int]) -> list[NDArray[Number]]:
                return [saved.mapped(f"{name}{at}", dtype, length) for at, length in enumerate(lengths, 1)]

            children = levels("children", np.int32, [size + 1 for size in sizes[:-1]])
            model._trie, model.tokenizer = Trie(levels("last_words", np.int32, sizes), children), load_tokenizer(saved)
            model._model = Backoff(levels("logs", np.float32, sizes), levels("weights", np.float32, sizes[:-1]))
            return model
