"""word2vec: skip-gram and CBOW, on a Huffman tree, with negative sampling, or with both."""

import copy
import functools
import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastvec import checks, parallel, storage
from fastvec.errors import InputError, NotReadyError, ShapeError
from fastvec.files import PathLike
from fastvec.models import word_choice
from fastvec.models.base import VectorModel
from fastvec.models.word2vec_run import Run
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.tokenizer import CALLABLE
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.training import rows
from fastvec.training.backends import Placement
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.network import OutputLayer
from fastvec.training.sampling import Sampler
from fastvec.training.settings import Word2VecSettings
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import highest

logger = logging.getLogger("fastvec")

DEFAULT_ALPHAS = 0.05, 0.025  # For CBOW and skip-gram.
# gensim's options that change no result here, and those that are supported only at these values.
IGNORED = {"batch_words", "comment", "compute_loss", "hashfxn", "keep_raw_vocab", "progress_per", "queue_factor"}
IGNORED |= {"report_delay", "total_examples", "total_words", "word_count", "total_sentences", "chunksize"}
FIXED = {"max_vocab_size": None, "sorted_vocab": 1, "null_word": 0, "dry_run": False}


def _check_gensim_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in IGNORED and name not in FIXED:
            raise TypeError(f"Word2Vec got an unexpected keyword argument {name!r}")
        if name in FIXED and value != FIXED[name]:
            advice = " Counts are always exact; max_final_vocab caps the vocabulary." * (name == "max_vocab_size")
            raise InputError(f"{name}={value!r} is not supported.{advice}")


class Word2Vec(VectorModel):
    """Trains word vectors, with gensim's names and meanings. They end up in ``wv``.

    >>> model = Word2Vec([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 500, sg=1, sample=0)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'

    ``sentences`` is a :class:`Corpus` or token lists, and ``corpus_file`` is split on whitespace. With neither, call
    ``build_vocab`` and ``train``. ``losses`` has each epoch's mean negative log-likelihood of one prediction.
    """

    KIND, SETTINGS = "Word2Vec", Word2VecSettings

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
        max_final_vocab: int | None = None,
        trim_rule: word_choice.TrimRule | None = None,
        workers: int | None = None,
        callbacks: Iterable[Any] = (),
        deterministic: bool = False,
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = INTERVAL,
        backend: str = "cpu",
        progress: bool | None = None,
        **gensim_options: Any,
    ) -> None:
        _check_gensim_options(gensim_options)
        self.vector_size, self.window, self.min_count, self.sample = vector_size, window, min_count, sample
        self.sg, self.cbow_mean, self.shrink_windows = sg, cbow_mean, shrink_windows
        self.hs, self.negative, self.ns_exponent = hs, negative, ns_exponent
        self.alpha = DEFAULT_ALPHAS[bool(sg)] if alpha is None else alpha
        self.min_alpha, self.epochs, self.max_final_vocab = min_alpha, epochs, max_final_vocab
        self.seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        placement = Placement.create(backend, deterministic, workers)
        self.backend, self.deterministic = backend, deterministic
        self.workers, self.progress = placement.workers, progress
        settings, hooks = self.settings, Callbacks(callbacks)
        saving = Checkpointing.create(checkpoint, checkpoint_interval)

        self.wv, self._layer = KeyedVectors(vector_size), OutputLayer.empty(vector_size)
        self.losses, self.running_training_loss = [], 0.0
        self.corpus_count = self.corpus_total_words = 0
        self._read_once: tuple[Iterator[Any], Corpus] | None = None
        self._saving = saving
        if sentences is not None or corpus_file is not None:
            corpus = self._corpus(sentences, corpus_file)
            self._learn_words(corpus, False, trim_rule)
            self._saving = Checkpointing(None, saving.interval)
            Run(self, corpus, corpus.ids_in(self.wv.vocabulary), settings).train(placement, saving, hooks)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_read_once": None, "wv": copy.copy(self.wv)}

    def _settings(self, **changes: Any) -> Word2VecSettings:
        """The attributes as they are now, since programs change them between calls."""
        values = {name: getattr(self, name) for name in Word2VecSettings.names()}
        return Word2VecSettings(**values | {name: value for name, value in changes.items() if value is not None})

    settings = property(_settings)
    syn1neg = property(lambda self: checks.read_only(self._layer.outputs), doc="The weights of negative sampling.")

    @property
    def syn1(self) -> np.ndarray:
        """The weights of the tree's inner nodes and, as in gensim, one unused row that makes one for each word."""
        return checks.read_only(np.pad(self._layer.nodes, ((0, self._layer.tree is not None), (0, 0))))

    def _threads(self) -> int:
        return parallel.resolve_workers(self.workers if self.backend == "cpu" else None)

    def _corpus(self, sentences: Sentences | None, corpus_file: PathLike | None) -> Corpus:
        workers = self._threads()
        if sentences is not None and corpus_file is None:
            is_read = self._read_once is not None and self._read_once[0] is sentences
            return self._read_once[1] if self._read_once and is_read else as_corpus(sentences, workers)
        if sentences is None and corpus_file is not None:
            own = self.wv.tokenizer
            tokenizer = own if own and own.name != CALLABLE else "whitespace"
            return Corpus.from_files(corpus_file, tokenizer=tokenizer, workers=workers, progress=self.progress)
        raise InputError("Give either sentences or corpus_file.")

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        *,
        trim_rule: word_choice.TrimRule | None = None,
        min_count: int | None = None,
        **gensim_options: Any,
    ) -> None:
        """Choose the words, and give each a random vector. With ``update``, add new words and keep what is learnt."""
        _check_gensim_options(gensim_options)
        corpus = self._corpus(corpus_iterable, corpus_file)
        self._learn_words(corpus, update, trim_rule, min_count)
        self._read_once = (corpus_iterable, corpus) if isinstance(corpus_iterable, Iterator) else None

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Word, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: word_choice.TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """As ``build_vocab``, from each word's count."""
        seen = Vocabulary(list(word_freq), list(word_freq.values()))
        self._add_words(seen, update, trim_rule, self.settings)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(seen.counts.sum())

    def _learn_words(self, corpus: Corpus, update: bool, rule: Any, min_count: int | None = None) -> None:
        self._add_words(corpus.vocabulary, update, rule, self._settings(min_count=min_count))
        self.wv.tokenizer = self.wv.tokenizer if update else corpus.tokenizer
        self.corpus_count, self.corpus_total_words = len(corpus), len(corpus.ids)

    def _add_words(self, seen: Vocabulary, update: bool, rule: Any, settings: Word2VecSettings) -> None:
        if update and not len(self.wv):
            raise NotReadyError("update=True needs a model that has a vocabulary. Call build_vocab without it first.")
        self.effective_min_count = word_choice.least_count(seen, settings.min_count, self.max_final_vocab)
        ids = word_choice.chosen_ids(seen, self.effective_min_count, rule, may_be_empty=update)
        width, layer, known = settings.vector_size, self._layer, len(self.wv) if update else 0
        if update:
            self._check_shapes(settings)
            vocabulary = self.wv.vocabulary.extended(seen, ids[self.wv.vocabulary.ids(seen.take(ids).words) < 0])
        else:
            vocabulary, layer = seen.take(ids), OutputLayer.empty(width)
            if settings.hs and settings.negative:
                logger.warning(
                    "hs=1 with negative=%d trains both losses. For the tree alone: negative=0.", self.negative
                )
        words = len(vocabulary)
        rows.require_matrices(3 + settings.hs + bool(settings.negative), words, width)
        vectors = rows.uniform(settings.seed + known, words - known, width, 1 / width)
        self._layer = layer.grown(vocabulary.counts, settings)
        if update:
            self._slow_down_for(seen, settings)
            self.wv._hold(vocabulary, np.concatenate([self.wv.vectors, vectors]))
        else:
            self.wv._restart(vocabulary, vectors)
            self.losses = []

    def _slow_down_for(self, seen: Vocabulary, settings: Word2VecSettings) -> None:
        """At the full rate, a trained tree fits a smaller text so closely that the old words' vectors suffer."""
        is_smaller = seen.counts.sum() < self.wv.vocabulary.counts.sum()
        if settings.hs and self.losses and is_smaller and settings.alpha == DEFAULT_ALPHAS[settings.sg]:
            self.alpha = settings.alpha / 2
            logger.info("training on at alpha=%g", self.alpha)

    def _check_shapes(self, settings: Word2VecSettings) -> None:
        if not len(self.wv):
            raise NotReadyError("The model has no vocabulary yet. Call build_vocab first.")
        if self.wv.vector_size != settings.vector_size or not self._layer.suits(len(self.wv), settings):
            raise ShapeError("vector_size, hs, negative or the words have changed since build_vocab. Call it again.")

    def start_from(self, vectors: KeyedVectors, *, freeze: bool | Iterable[Word] = False) -> None:
        """Take the vectors of the words that both have. ``freeze`` keeps them, or only the listed words, unchanged."""
        self._check_shapes(self.settings)
        listed = [] if isinstance(freeze, bool) else [self.wv.get_index(word) for word in Vocabulary(freeze)]
        self.wv._adopt(vectors, 0.0 if freeze is True else 1.0)
        self.wv.vectors_lockf[listed] = 0

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        *,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[Any] = (),
        checkpoint: PathLike | None = None,
        **gensim_options: Any,
    ) -> tuple[int, int]:
        """Train on some text, without its unknown words. Return about how many tokens were used, and of how many."""
        _check_gensim_options(gensim_options)
        settings, hooks = self._settings(epochs=epochs, alpha=start_alpha, min_alpha=end_alpha), Callbacks(callbacks)
        self._check_shapes(settings)
        placement = Placement.create(self.backend, self.deterministic, self.workers)
        saving = self._saving if checkpoint is None else Checkpointing.create(checkpoint, self._saving.interval)
        corpus = self._corpus(corpus_iterable, corpus_file)
        run = Run(self, corpus, corpus.ids_in(self.wv.vocabulary), settings)
        run.train(placement, saving, hooks)
        self._saving = Checkpointing(None, saving.interval)  # The constructor's checkpoint is for the first run.
        return run.word_counts()

    def get_latest_training_loss(self) -> float:
        """The loss of the latest call of ``train``, summed over its finished epochs."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Word], topn: int = 10
    ) -> list[tuple[Word, float]] | None:
        """The likeliest centre words by a softmax over ``syn1neg``, or ``None`` if no word of the context is known.

        As in gensim, an integer is a position, unless the model has integers among its words.
        """
        if not self.negative or not len(self._layer.outputs):
            raise NotReadyError("predict_output_word needs a model that was trained with negative above 0.")
        if self._layer.outputs.shape != (len(self.wv), self.wv.vector_size):
            self._check_shapes(self.settings)
        context, words = list(context_words_list), self.wv.index_to_key
        if not all(isinstance(word, str) for word in context) and int not in set(map(type, words)):
            context = [word if isinstance(word, str) else words[word] for word in context]
        if not (known := [word for word in context if word in self.wv]):
            logger.warning("No word of the context is in the vocabulary.")
            return None
        hidden = functools.reduce(np.add, map(self.wv._row, known)) / (len(known) if self.cbow_mean else 1)
        weights, total = self._layer.softmax(hidden)
        best, ids = highest(weights, checks.integer("topn", topn, 0))
        return self.wv._neighbours(best / total, ids, (), topn)

    def score(self, sentences: Sentences, total_sentences: int | None = None, **gensim_options: Any) -> np.ndarray:
        """Each sentence's log-likelihood on the Huffman tree, over whole windows. Unknown words are left out."""
        _check_gensim_options(gensim_options)
        if not self.hs:
            raise NotReadyError("score needs a model that was trained with hs=1.")
        self._check_shapes(self.settings)
        corpus = sentences if isinstance(sentences, Corpus) else Corpus.from_tokens(sentences, vocabulary=())
        settings, vocabulary = self._settings(negative=0, sample=0, shrink_windows=False), self.wv.vocabulary
        model_ids = corpus.ids_in(vocabulary)
        sampler = Sampler(model_ids, vocabulary.counts, corpus.longest_sentence, settings)
        return self._layer.sentence_scores(self.wv.vectors, corpus, model_ids, sampler, self._threads())

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        most_words = self.max_final_vocab
        facts = {
            "sentences": int(self.corpus_count),
            "tokens": int(self.corpus_total_words),
            "deterministic": bool(self.deterministic),
            "max_final_vocab": None if most_words is None else int(most_words),
        }
        return facts, self._layer.parts()

    @classmethod
    def _empty(cls, options: dict[str, Any]) -> "Word2Vec":
        return cls(**options)

    def _restore(self, saved: storage.Saved) -> None:
        self.corpus_count = checks.integer("sentences", saved.settings["sentences"], 0)
        self.corpus_total_words = checks.integer("tokens", saved.settings["tokens"], 0)
        self.deterministic, self.max_final_vocab = saved.settings["deterministic"], saved.settings["max_final_vocab"]
        self._layer = OutputLayer.load(saved)
