"""word2vec: skip-gram and CBOW, on a Huffman tree, with negative sampling, or with both."""

import dataclasses
import logging
import math
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastvec import checks, machine, parallel, storage
from fastvec.errors import DivergenceError, InputError, NotReadyError
from fastvec.files import PathLike
from fastvec.text.corpus import Corpus, as_corpus
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.training import rows
from fastvec.training.cpu import CpuBackend, Schedule, Weights
from fastvec.training.epochs import Callbacks, Report, Tally, diverged, run_epochs
from fastvec.training.huffman import HuffmanTree
from fastvec.training.sampling import Sampler, centre_shares
from fastvec.training.settings import Word2VecSettings
from fastvec.vectors.keyed_vectors import KeyedVectors

logger = logging.getLogger("fastvec")

Sentences = Corpus | Iterable[Iterable[Word]]
SETTINGS = [field.name for field in dataclasses.fields(Word2VecSettings)]
# An untrained model loses ln 2 on each binary decision. One that loses twice that has diverged.
WORST_DECISION = 2 * math.log(2)


class Word2Vec:
    """Trains word vectors, with gensim's names and meanings. They end up in ``wv``.

    >>> model = Word2Vec([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 500, sg=1, sample=0)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'

    ``sentences`` is a :class:`Corpus` or token lists, and ``corpus_file`` is split on whitespace. With neither, call
    ``build_vocab`` and ``train``. ``losses`` has each epoch's mean negative log-likelihood of one prediction.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        *,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 5,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        shrink_windows: bool = True,
        sample: float = 1e-3,
        alpha: float | None = None,
        min_alpha: float = 0.0001,
        epochs: int = 5,
        seed: int = 1,
        workers: int | None = None,
        callbacks: Iterable[Any] = (),
        progress: bool | None = None,
    ) -> None:
        self.vector_size, self.window, self.min_count, self.sample = vector_size, window, min_count, sample
        self.sg, self.cbow_mean, self.shrink_windows = sg, cbow_mean, shrink_windows
        self.hs, self.negative, self.ns_exponent = hs, negative, ns_exponent
        self.alpha = (0.025 if sg else 0.05) if alpha is None else alpha
        self.min_alpha, self.epochs, self.seed = min_alpha, epochs, seed
        self.workers, self.progress = parallel.resolve_workers(workers), progress
        settings, hooks = self._settings(), Callbacks(callbacks)

        self.wv = KeyedVectors(vector_size)
        self.losses: list[float] = []
        self.corpus_count = self.corpus_total_words = 0
        self._tree: HuffmanTree | None = None
        self._nodes = self._outputs = np.zeros((0, vector_size), np.float32)
        if sentences is not None or corpus_file is not None:
            corpus = self._corpus(sentences, corpus_file)
            self._train(corpus, self._build_vocabulary(corpus), settings, hooks)

    def _settings(self, **changes: Any) -> Word2VecSettings:
        """The attributes as they are now, since programs change them between calls."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return Word2VecSettings(**values | {name: value for name, value in changes.items() if value is not None})

    def _corpus(self, sentences: Sentences | None, corpus_file: PathLike | None) -> Corpus:
        if sentences is not None and corpus_file is None:
            return as_corpus(sentences, self.workers)
        if sentences is None and corpus_file is not None:
            return Corpus.from_files(corpus_file, tokenizer="whitespace", workers=self.workers, progress=self.progress)
        raise InputError("Give either sentences or corpus_file.")

    def build_vocab(self, corpus_iterable: Sentences | None = None, corpus_file: PathLike | None = None) -> None:
        """Choose the words, and give each a random vector."""
        self._build_vocabulary(self._corpus(corpus_iterable, corpus_file))

    def _build_vocabulary(self, corpus: Corpus) -> np.ndarray:
        """Return the model's id for each id of the corpus."""
        settings = self._settings()
        vocabulary, model_ids = corpus.frequent_words(settings.min_count)
        if len(vocabulary) < 2:
            raise InputError(
                f"Only one word, {vocabulary.words[0]!r}, occurs min_count={settings.min_count} times, "
                "and word2vec needs at least two."
            )
        if settings.hs and settings.negative:
            logger.warning("hs=1 with negative=%d trains both losses. For the tree alone: negative=0.", self.negative)
        self._start(vocabulary, settings)
        self.wv.tokenizer = corpus.tokenizer
        self.corpus_count, self.corpus_total_words = len(corpus), len(corpus.ids)
        return model_ids

    def _start(self, vocabulary: Vocabulary, settings: Word2VecSettings) -> None:
        words, width = len(vocabulary), settings.vector_size
        size = 4 * words * rows.padded_width(width) * (3 + settings.hs + bool(settings.negative))
        machine.require_memory(
            size, f"{words:,} words of {width:,} dimensions", "Raise min_count or lower vector_size."
        )
        vectors = np.random.default_rng(settings.seed).random((words, width), np.float32)
        vectors -= 0.5
        vectors *= 2 / width
        self.wv._hold(vocabulary, vectors)
        self._tree = (
            HuffmanTree.from_weights(centre_shares(vocabulary.counts, settings.sample)) if settings.hs else None
        )
        self._nodes = np.zeros((words - 1 if settings.hs else 0, width), np.float32)
        self._outputs = np.zeros((words if settings.negative else 0, width), np.float32)
        self.losses = []

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        *,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[Any] = (),
    ) -> None:
        """Train on some text. Words outside the vocabulary are left out."""
        if not len(self.wv):
            raise NotReadyError("The model has no vocabulary yet. Call build_vocab first.")
        settings, hooks = self._settings(epochs=epochs, alpha=start_alpha, min_alpha=end_alpha), Callbacks(callbacks)
        corpus = self._corpus(corpus_iterable, corpus_file)
        self._train(corpus, corpus.ids_in(self.wv.vocabulary), settings, hooks)

    def _check_shapes(self, settings: Word2VecSettings) -> None:
        words = len(self.wv)
        expected = (words, words - 1 if settings.hs else 0, words if settings.negative else 0)
        if [(count, settings.vector_size) for count in expected] != [matrix.shape for matrix in self._matrices()]:
            raise InputError("vector_size, hs, negative or the words have changed since build_vocab. Call it again.")

    def _matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.wv.vectors, self._nodes, self._outputs

    def _train(self, corpus: Corpus, model_ids: np.ndarray, settings: Word2VecSettings, callbacks: Callbacks) -> None:
        self._check_shapes(settings)
        sampler = Sampler(corpus, model_ids, self.wv.vocabulary.counts, settings)
        if sampler.longest_sentence < 2:
            raise InputError("No sentence has two words, so there is nothing to learn. A line or a list is a sentence.")
        if not (model_ids >= 0).any():
            raise InputError("No word of this text is in the model's vocabulary.")
        callbacks.call("on_train_begin", self)
        before, done = self._matrices(), len(self.losses)
        # Training works on copies, so that queries meanwhile see whole epochs and a diverging run overwrites nothing.
        weights = Weights(*map(rows.aligned_copy, before))
        schedule = Schedule(settings.alpha, settings.min_alpha, settings.epochs, len(corpus.ids))
        backend = CpuBackend(weights, self._tree, sampler, schedule, parallel.resolve_workers(self.workers))
        width, predictions = settings.vector_size, 0

        def publish() -> None:
            vectors = weights.inputs[:, :width].copy()
            if not np.isfinite([vectors.min(), vectors.max()]).all():
                raise diverged(settings.alpha)
            self.wv._hold(self.wv.vocabulary, vectors)
            self._nodes, self._outputs = weights.nodes[:, :width], weights.outputs[:, :width]

        def run_epoch(epoch: int, report: Report) -> None:
            if callbacks:
                callbacks.call("on_epoch_begin", self)
                self._check_shapes(settings)
                weights.inputs[:, :width] = self.wv.vectors  # A callback may have changed them.
            try:
                backend.run_epoch(epoch, sampler.epoch_seed(done + epoch), report)
            except KeyboardInterrupt:
                publish()
                raise

        def end_epoch(tally: Tally) -> None:
            nonlocal predictions
            predictions += tally.predictions
            self.losses.append(tally.mean)
            if callbacks or len(self.losses) == done + settings.epochs:
                publish()
            callbacks.call("on_epoch_end", self)

        try:
            run_epochs(
                run_epoch,
                end_epoch,
                settings.epochs,
                size=len(corpus.ids),
                unit="words",
                alpha=settings.alpha,
                worst_term=WORST_DECISION,
                progress=self.progress,
            )
        except DivergenceError:
            self.wv._hold(self.wv.vocabulary, before[0])
            self._nodes, self._outputs, self.losses = *before[1:], self.losses[:done]
            raise
        if not predictions:
            warnings.warn(
                "Nothing was learnt: after min_count and subsampling, no sentence had two words. "
                "For so small a text, set sample=0 and min_count=1.",
                stacklevel=3,
            )
        callbacks.call("on_train_end", self)

    def __repr__(self) -> str:
        return f"<Word2Vec of {len(self.wv):,} words and {self.vector_size:,} dimensions>"

    def save(self, path: PathLike) -> None:
        """Save in the native format, a folder. Callbacks are not saved."""
        settings, parts = self.wv._saved()
        settings |= {"options": dataclasses.asdict(self._settings())}
        settings |= {"sentences": self.corpus_count, "tokens": self.corpus_total_words}
        parts |= {"losses": np.array(self.losses), "tree": self._tree and self._tree.links}
        storage.save(path, "Word2Vec", settings, parts | {"nodes": self._nodes, "outputs": self._outputs})

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = "r") -> "Word2Vec":
        """Open a saved model by memory map. Training it further changes no file."""
        with storage.opened(path, "Word2Vec") as saved:
            model = cls(**{name: saved.settings["options"][name] for name in SETTINGS})
            model.wv = KeyedVectors._from_saved(saved)
            model.corpus_count = checks.integer("sentences", saved.settings["sentences"], 0)
            model.corpus_total_words = checks.integer("tokens", saved.settings["tokens"], 0)
            model.losses = saved.array("losses", np.float64, None).tolist()
            model._nodes = saved.array("nodes", np.float32, None, model.vector_size)
            model._outputs = saved.array("outputs", np.float32, None, model.vector_size)
            if len(model._nodes):
                model._tree = HuffmanTree(saved.array("tree", np.int64, 2 * len(model._nodes) + 1))
            return model
