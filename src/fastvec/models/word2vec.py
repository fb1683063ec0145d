"""word2vec: skip-gram and CBOW, on a Huffman tree, with negative sampling, or with both."""

import copy
import functools
import logging
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from fastvec.models import word_choice
from fastvec.models.gensim_options import check_gensim_options
from fastvec.models.word2vec_history import History
from fastvec.models.word2vec_run import SCHEDULE, Run
from fastvec.models.word2vec_words import Word2VecWords
from fastvec.runtime import checks, storage
from fastvec.runtime.errors import NotReadyError, NoWordsError
from fastvec.runtime.files import PathLike
from fastvec.text.corpus import Corpus, Sentences
from fastvec.text.vocabulary import Word, plain_words
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.network import OutputLayer
from fastvec.training.settings import Word2VecSettings
from fastvec.training.windows.backends import Placement
from fastvec.training.windows.sampling import Sampler
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import highest

logger = logging.getLogger("fastvec")

DEFAULT_ALPHAS = 0.05, 0.025  # For CBOW and skip-gram.
DEFAULT_NEGATIVE = 5


class Word2Vec(Word2VecWords):
    """Trains word vectors, with gensim's names and meanings. They end up in ``wv``.

    >>> model = Word2Vec([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 500, sg=1, sample=0)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'

    ``sentences`` is a :class:`Corpus` or token lists, and ``corpus_file`` is split on whitespace. With neither, call
    ``build_vocab`` and ``train``. ``losses`` has each epoch's mean negative log-likelihood of one prediction.
    ``negative`` is 5 unless it is given, and ``alpha`` 0.025 for skip-gram and 0.05 for CBOW.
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
        negative: int | None = None,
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
        check_gensim_options(gensim_options)
        self.vector_size, self.window, self.min_count, self.sample = vector_size, window, min_count, sample
        self.sg, self.cbow_mean, self.shrink_windows = sg, cbow_mean, shrink_windows
        self.hs, self.ns_exponent = hs, ns_exponent
        self.negative = DEFAULT_NEGATIVE if negative is None else negative
        self.alpha = DEFAULT_ALPHAS[bool(sg)] if alpha is None else alpha
        self.min_alpha, self.epochs, self.max_final_vocab = min_alpha, epochs, max_final_vocab
        self.seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        placement = Placement.create(backend, deterministic, workers)
        self.backend, self.deterministic = backend, deterministic
        self.workers, self.progress = placement.workers, progress
        settings, hooks = self.settings, Callbacks(callbacks)
        saving = Checkpointing.create(checkpoint, checkpoint_interval)
        if settings.hs and negative is None:
            logger.warning("hs=1 with negative=%d trains both losses. For the tree alone: negative=0.", self.negative)

        self.wv, self._layer = KeyedVectors(vector_size), OutputLayer.empty(vector_size)
        self.losses, self.running_training_loss = [], 0.0
        self._assume_history()
        self.corpus_count = self.corpus_total_words = 0
        self._read_once = None
        self._saving = saving
        if sentences is not None or corpus_file is not None:
            corpus = self._corpus(sentences, corpus_file)
            self._learn_words(corpus, False, trim_rule)
            self._saving = Checkpointing(None, saving.interval)
            Run(self, corpus, settings).train(placement, saving, hooks)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_read_once": None, "wv": copy.copy(self.wv)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_history" not in state:
            self._assume_history()

    syn1neg = property(
        lambda self: checks.read_only(self._layer.verified().outputs), doc="The weights of negative sampling."
    )

    @property
    def syn1(self) -> np.ndarray:
        """The weights of the tree's inner nodes and, as in gensim, one unused row that makes one for each word."""
        return checks.read_only(np.pad(self._layer.verified().nodes, ((0, self._layer.tree is not None), (0, 0))))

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
        protect_old: bool = True,
        **gensim_options: Any,
    ) -> tuple[int, int]:
        """Train on some text, without its unknown words. Return about how many tokens were used, and of how many.

        ``epochs``, ``start_alpha`` and ``end_alpha`` become the model's own. With ``protect_old``, words that have
        learnt from much more text than this take smaller steps.
        """
        check_gensim_options(gensim_options)
        hooks, protect_old = Callbacks(callbacks), checks.flag("protect_old", protect_old)
        placement = Placement.create(self.backend, self.deterministic, self.workers)
        saving = self._saving if checkpoint is None else Checkpointing.create(checkpoint, self._saving.interval)
        given = {"alpha": start_alpha, "min_alpha": end_alpha, "epochs": epochs}
        asked, (edition, begun) = {name: value for name, value in given.items() if value is not None}, saving.begun()
        if edition == 1 and self.losses:  # It chose the rates for training on in another way.
            asked = {name: begun[name] for name in SCHEDULE if name in begun} | asked
        settings = self._settings(**asked)
        self._check_ready(settings)
        run = Run(self, self._batch(corpus_iterable, corpus_file, edition), settings, protect_old=protect_old)
        if run.train(placement, saving, hooks):
            self._saving = Checkpointing(None, saving.interval)  # The constructor's checkpoint is for the first run.
        return run.word_counts()

    def _batch(self, sentences: Sentences | None, corpus_file: PathLike | None, edition: int) -> Corpus:
        try:
            return self._like_own(self._corpus(sentences, corpus_file), edition)
        except NoWordsError:
            if not isinstance(sentences, Collection):  # An empty file or a used-up generator is a mistake.
                raise
            return Corpus.from_tokens([], vocabulary=())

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
        self._check_shapes(self.settings)
        context, vocabulary = plain_words(context_words_list, "context_words_list"), self.wv.vocabulary
        if int in map(type, context) and int not in map(type, vocabulary.words):
            context = [word if isinstance(word, str) else vocabulary.words[word] for word in context]
        elif not all(word in vocabulary for word in context):
            context = vocabulary.numbers_as_own(context)
        context = self.wv.tokenizer.join(context) if self.wv.tokenizer else context
        if not (known := [word for word in context if word in self.wv]):
            logger.warning("No word of the context is in the vocabulary.")
            return None
        hidden = functools.reduce(np.add, map(self.wv._row, known)) / (len(known) if self.cbow_mean else 1)
        weights, total = self._layer.softmax(hidden)
        best, ids = highest(weights, checks.integer("topn", topn, 0))
        return self.wv._neighbours(best / total, ids, (), topn)

    def score(self, sentences: Sentences, total_sentences: int | None = None, **gensim_options: Any) -> np.ndarray:
        """Each sentence's log-likelihood on the Huffman tree, over whole windows. Unknown words are left out."""
        check_gensim_options(gensim_options)
        if not self.hs:
            raise NotReadyError("score needs a model that was trained with hs=1.")
        self._check_ready(self.settings)
        corpus = sentences if isinstance(sentences, Corpus) else Corpus.from_tokens(sentences, vocabulary=())
        corpus, layer = self._like_own(corpus), self._layer.grown(self.wv.vocabulary.counts, self.settings)
        settings, vocabulary = self._settings(negative=0, sample=0, shrink_windows=False), self.wv.vocabulary
        model_ids = vocabulary.ids(corpus.all_words)
        sampler = Sampler(model_ids, vocabulary.counts, corpus.longest_sentence, settings)
        return layer.sentence_scores(self.wv.vectors, corpus, model_ids, sampler, self._threads())

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        most_words = self.max_final_vocab
        facts = {
            "sentences": int(self.corpus_count),
            "tokens": int(self.corpus_total_words),
            "deterministic": bool(self.deterministic),
            "max_final_vocab": None if most_words is None else int(most_words),
        }
        history_facts, history_parts = self._history.saved()
        return facts | history_facts, self._layer.parts() | history_parts

    @classmethod
    def _empty(cls, options: dict[str, Any]) -> "Word2Vec":
        return cls(**options)

    def _restore(self, saved: storage.Saved) -> None:
        self.corpus_count = checks.integer("sentences", saved.settings["sentences"], 0)
        self.corpus_total_words = checks.integer("tokens", saved.settings["tokens"], 0)
        self.deterministic, self.max_final_vocab = saved.settings["deterministic"], saved.settings["max_final_vocab"]
        self._layer, self._layer_words = OutputLayer.load(saved), self.wv.vocabulary
        self._history = History.load(saved, self.wv.vocabulary.counts, self.losses)
