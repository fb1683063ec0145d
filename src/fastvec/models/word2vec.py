"""word2vec under gensim's names. The work is done in ``training/windows``."""

import copy
import dataclasses
import functools
import logging
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec.models.base import VectorModel
from fastvec.models.gensim_options import check_gensim_options
from fastvec.runtime import checks, parallel, storage
from fastvec.runtime.errors import InputError, InputTypeError, NotReadyError, NoWordsError, ShapeError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import State
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.tokenizer import CALLABLE, EDITION
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.training import padded
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.fit import fit
from fastvec.training.network import OutputLayer
from fastvec.training.windows import more_text, scoring, word_choice
from fastvec.training.windows.backends import BackendChoice
from fastvec.training.windows.history import History
from fastvec.training.windows.learner import Trained, WindowLearner
from fastvec.training.windows.settings import Word2VecSettings
from fastvec.training.windows.snapshot import Snapshot
from fastvec.training.windows.tags import Tags
from fastvec.training.windows.word_choice import TrimRule
from fastvec.vectors.keyed_vectors import KeyedVectors

logger = logging.getLogger("fastvec")

DEFAULT_ALPHAS = 0.05, 0.025  # For CBOW and skip-gram.
DEFAULT_NEGATIVE = 5
START_OVER = "make a new Word2Vec, whose start_from takes over vectors."


class Word2Vec(VectorModel):
    """Train word vectors by skip-gram or CBOW, with gensim's names and meanings.

    Give the text here to train at once. Without text, call ``build_vocab`` and then ``train``.

    Parameters
    ----------
    sentences : Corpus or iterable of token lists, optional
        The text. It is read once, so a generator works. Tokens are strings or integers.
    corpus_file : path, optional
        A file to read instead, plain or compressed, with a sentence on each line and spaces between its tokens.
    vector_size : int
        The number of dimensions.
    window : int
        The greatest distance between a word and a word of its context.
    min_count : int
        Rarer words are skipped, so that their two neighbours become adjacent.
    sg : {0, 1}
        1 trains skip-gram, and 0 trains CBOW.
    hs : {0, 1}
        1 trains the hierarchical softmax on a Huffman tree. For the tree alone, also pass ``negative=0``.
    negative : int, optional
        The number of noise words for each prediction, 5 by default. 0 turns negative sampling off.
    ns_exponent : float
        Noise words are drawn in proportion to their count to this power.
    cbow_mean : {0, 1}
        1 makes CBOW average the context's vectors, and 0 makes it add them up.
    shrink_windows : bool
        Draw each window's size at random from 1 to ``window``, so that near words count more.
    sample : float
        Words with more than this share of the text are thinned out at random. 0 keeps every token.
    alpha : float, optional
        The first learning rate. By default it is 0.025 for skip-gram and 0.05 for CBOW, as in word2vec.c.
    min_alpha : float
        The last learning rate. The rate falls linearly over the whole run.
    epochs : int
        The number of passes over the text.
    seed : int
        With ``workers=1`` or ``deterministic=True``, one seed always gives the same vectors.
    max_final_vocab : int, optional
        Raise ``min_count`` until at most so many words are left.
    max_vocab_size : int, optional
        The same, but words that tie at the cut all stay. Unlike in gensim, no count is lost on the way.
    trim_rule : callable, optional
        Called with a word, its count and ``min_count``. It returns 1 to drop the word, 2 to keep it, or 0 to leave
        that to ``min_count``.
    workers : int, optional
        The number of threads, or of Ray's workers. ``None`` and -1 use every core.
    callbacks : iterable
        Functions that are called with the model after each epoch, or ``CallbackAny2Vec`` objects.
    deterministic : bool
        Give the same bits on any number of threads, at some cost in speed.
    checkpoint : path, optional
        A folder in which the run is saved as it goes. After any kind of stop, the same call resumes it.
    checkpoint_interval : float
        The seconds between two checkpoints within an epoch.
    backend : {"cpu", "ray"}
        Train on this machine's threads, or on a Ray cluster.
    progress : bool, optional
        Show a progress bar. By default there is one only on a terminal.
    **gensim_options
        gensim's other options. Those that change no result are accepted, and the others refused.

    Attributes
    ----------
    wv : KeyedVectors
        The word vectors.
    losses : list of float
        Each epoch's mean negative log-likelihood of one prediction. It is measured during training, and may rise a
        little in the last epochs: at a lower rate the model no longer adapts to the topic of the lines at hand.

    Raises
    ------
    DivergenceError
        If ``alpha`` is too high for the text.

    Examples
    --------
    >>> model = fastvec.Word2Vec([["we", "drink", "beer"], ["we", "guzzle", "beer"]] * 500, sg=1, sample=0)
    >>> model.wv.most_similar("drink", topn=1)[0][0]
    'guzzle'
    """

    __module__ = "fastvec"
    KIND = "Word2Vec"
    SETTINGS: ClassVar[type[Word2VecSettings]] = Word2VecSettings
    max_vocab_size: int | None = None
    PARTS: ClassVar = {"_layer": OutputLayer, "_history": History, "_saving": Checkpointing}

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
        max_vocab_size: int | None = None,
        trim_rule: TrimRule | None = None,
        workers: int | None = None,
        callbacks: Iterable[object] = (),
        deterministic: bool = False,
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = INTERVAL,
        backend: str = "cpu",
        progress: bool | None = None,
        **gensim_options: object,
    ) -> None:
        check_gensim_options(gensim_options)
        self.vector_size, self.window, self.min_count, self.sample = vector_size, window, min_count, sample
        self.sg, self.cbow_mean, self.shrink_windows = sg, cbow_mean, shrink_windows
        self.hs, self.ns_exponent = hs, ns_exponent
        self.negative = DEFAULT_NEGATIVE if negative is None else negative
        self.alpha = DEFAULT_ALPHAS[bool(sg)] if alpha is None else alpha
        self.min_alpha, self.epochs = min_alpha, epochs
        self.max_final_vocab, self.max_vocab_size = max_final_vocab, max_vocab_size
        self.seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        self.backend, self.deterministic, self.progress = backend, deterministic, progress
        self.workers = BackendChoice.create(backend, deterministic, workers).workers
        settings, hooks = self.settings, Callbacks(callbacks)
        self._saving = saving = Checkpointing.create(checkpoint, checkpoint_interval)  # For the first run alone.
        if settings.hs and negative is None:
            logger.warning("hs=1 with negative=%d trains both losses. For the tree alone: negative=0.", self.negative)

        self.wv, self.losses, self.running_training_loss = self._no_vectors(), [], 0.0
        self._keep_layer(Snapshot.empty(settings))
        self.corpus_count = self.corpus_total_words = 0
        self._read_once: tuple[object, Corpus] | None = None  # A generator, and what build_vocab made of it.
        if sentences is not None or corpus_file is not None:
            corpus = self._corpus(sentences, corpus_file)
            self._count_words(corpus, False, trim_rule, settings, EDITION)
            self._saving = Checkpointing(None, saving.interval)
            self._fit(corpus, settings, hooks, saving, protect_old=True)

    @property
    def settings(self) -> Word2VecSettings:  # type: ignore[override]
        """The attributes that training depends on, checked anew, since programs change them between calls."""
        return self._settings()

    def _settings(self, **changes: object) -> Word2VecSettings:
        values = {name: getattr(self, name) for name in self.SETTINGS.names()}
        values.update((name, value) for name, value in changes.items() if value is not None)
        return self.SETTINGS(**values)

    @property
    def syn1neg(self) -> NDArray[np.float32]:
        """The output weights of negative sampling, read-only."""
        return checks.read_only(self._layer.shared().outputs)

    @property
    def syn1(self) -> NDArray[np.float32]:
        """The weights of the tree's inner nodes and, as in gensim, one unused row that makes one for each word."""
        return checks.read_only(np.pad(self._layer.verified().nodes, ((0, self._layer.tree is not None), (0, 0))))

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        *,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        edition: int = EDITION,
        **gensim_options: object,
    ) -> None:
        """Choose the words, and give each a random vector.

        Parameters
        ----------
        corpus_iterable : Corpus or iterable of token lists, optional
            The text. A generator that is given here can be given to ``train`` too.
        corpus_file : path, optional
            A file to read instead.
        update : bool
            Add the new words, and keep what is learnt. A model that has learnt something needs this.
        trim_rule : callable, optional
            As for the constructor.
        min_count : int, optional
            Overrides the model's. Without ``update``, it becomes the model's own.
        sample : float, optional
            It becomes the model's own.
        edition : int
            1 counts the text without the model's phrases and type of ids, as a checkpoint of fastvec 0.1.0 needs.
        **gensim_options
            As for the constructor.

        Examples
        --------
        >>> model = fastvec.Word2Vec([["we", "drink", "tea"]] * 500)
        >>> model.build_vocab([["we", "sip", "tea"]] * 50, update=True)
        >>> "sip" in model.wv
        True
        """
        check_gensim_options(gensim_options)
        self._check_update(update)
        edition, corpus = checks.integer("edition", edition, 1, EDITION), self._corpus(corpus_iterable, corpus_file)
        self._count_words(corpus, update, trim_rule, self._settings(min_count=min_count, sample=sample), edition)
        self.sample = self.sample if sample is None else sample
        self._read_once = (corpus_iterable, corpus) if isinstance(corpus_iterable, Iterator) else None

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Word, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Choose the words as ``build_vocab`` does, but from their counts.

        Parameters
        ----------
        word_freq : mapping
            Each word's count.
        keep_raw_vocab : bool
            gensim's option, which has no effect.
        corpus_count : int, optional
            The number of sentences that were counted.
        trim_rule : callable, optional
            As for the constructor.
        update : bool
            Add the new words, and keep what is learnt.
        """
        self._check_update(update)
        seen = Vocabulary(list(word_freq), list(word_freq.values()))
        if update:
            seen = seen.respelled(self.wv.vocabulary.numbers_as_own(seen.words))[0]
        self._add_words(seen, update, trim_rule, self.settings)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(seen.counts.sum())

    def start_from(self, vectors: KeyedVectors, *, freeze: bool | Iterable[Word] = False) -> None:
        """Take other vectors for the words that both have. Call it between ``build_vocab`` and ``train``.

        Parameters
        ----------
        vectors : KeyedVectors
            Vectors of the same size, from any model or file.
        freeze : bool or iterable of words
            ``True`` keeps training from changing any of those words, and a list only the listed ones.
        """
        self._check_ready()
        vocabulary = self.wv.vocabulary
        frozen = [] if isinstance(freeze, bool) else vocabulary.numbers_as_own(Vocabulary(freeze).words)
        listed = [self.wv.get_index(word) for word in frozen]
        words = vocabulary.numbers_as_own(vectors.vocabulary.words)  # A vector file has strings for integers.
        if words != vectors.vocabulary.words and len(set(words)) == len(words):
            vectors = KeyedVectors._holding(Vocabulary(words), vectors.vectors)
        self.wv._adopt(vectors, 0.0 if freeze is True else 1.0)
        self.wv.vectors_lockf[listed] = 0

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take another model's words and counts in place of ``build_vocab``, and start with random vectors.

        Parameters
        ----------
        other_model : Word2Vec
            A model that has a vocabulary. It stays as it is.
        """
        other_model._check_ready()
        words = other_model.wv.vocabulary
        self._keep_words(Snapshot.empty(self.settings).with_words(words, np.arange(len(words))), update=False)
        self.wv.tokenizer = other_model.wv.tokenizer
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words

    def init_sims(self, replace: bool = False) -> None:
        """Call ``wv.init_sims``.

        Parameters
        ----------
        replace : bool
            Whether to bring the stored vectors to length 1.
        """
        self.wv.init_sims(replace)

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        *,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        callbacks: Iterable[object] = (),
        checkpoint: PathLike | None = None,
        protect_old: bool = True,
        **gensim_options: object,
    ) -> tuple[int, int]:
        """Train on some text. Its words that the model does not know are skipped.

        A call that diverges leaves the model as it was.

        Parameters
        ----------
        corpus_iterable : Corpus or iterable of token lists, optional
            The text.
        corpus_file : path, optional
            A file to read instead.
        epochs : int, optional
            The number of passes. As in gensim, it becomes the model's ``epochs``.
        start_alpha : float, optional
            The first learning rate, which becomes the model's ``alpha``.
        end_alpha : float, optional
            The last learning rate, which becomes the model's ``min_alpha``.
        callbacks : iterable
            As for the constructor.
        checkpoint : path, optional
            A folder in which this call is saved as it goes.
        protect_old : bool
            Words that have learnt from much more text than this take smaller steps, so that they do not forget it.
        **gensim_options
            gensim's other options. ``total_examples`` and ``total_words`` are not needed, and are ignored.

        Returns
        -------
        used : int
            How many tokens subsampling is expected to leave, over all epochs.
        seen : int
            How many tokens there were, over all epochs.

        Examples
        --------
        >>> sentences = [["we", "drink", "tea"]] * 500
        >>> model = fastvec.Word2Vec(sample=0)
        >>> model.build_vocab(sentences)
        >>> model.train(sentences, epochs=2)
        (3000, 3000)
        """
        check_gensim_options(gensim_options)
        hooks, protect_old = Callbacks(callbacks), checks.flag("protect_old", protect_old)
        saving = self._saving if checkpoint is None else Checkpointing.create(checkpoint, self._saving.interval)
        schedule = {"alpha": start_alpha, "min_alpha": end_alpha, "epochs": epochs}
        edition, begun = saving.begun()
        if edition == 1 and self.losses:  # That release chose the rates for training on in another way.
            schedule = {name: begun.get(name) if value is None else value for name, value in schedule.items()}
        settings = self._settings(**schedule)
        self._check_ready()
        try:
            corpus = self._like_own(self._corpus(corpus_iterable, corpus_file), edition)
        except NoWordsError:
            if not isinstance(corpus_iterable, Collection):  # An empty file or a used-up generator is a mistake.
                raise
            corpus = Corpus.from_tokens([], vocabulary=())
        return self._fit(corpus, settings, hooks, saving, protect_old).word_counts()

    def get_latest_training_loss(self) -> float:
        """Give the loss of the latest call of ``train``.

        Returns
        -------
        float
            The sum over all predictions of its finished epochs.
        """
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Word], topn: int = 10
    ) -> list[tuple[Word, float]] | None:
        """Find the likeliest words in the middle of a context, by a softmax over ``syn1neg``.

        Parameters
        ----------
        context_words_list : iterable of words
            The context. As in gensim, an integer is a position, unless the model has integers among its words.
        topn : int
            How many words to give.

        Returns
        -------
        list of (word, float) or None
            The words with their probabilities, or ``None`` if no word of the context is known.
        """
        if not self.negative or not len(self._layer.outputs):
            raise NotReadyError("predict_output_word needs a model that was trained with negative above 0.")
        self._check_layer(self.vector_size, self.hs, self.negative)
        context = more_text.context_like(plain_words(context_words_list, "context_words_list"), self.wv)
        if not (known := [word for word in context if word in self.wv]):
            logger.warning("No word of the context is in the vocabulary.")
            return None
        hidden = functools.reduce(np.add, map(self.wv._row, known)) / np.float32(len(known) if self.cbow_mean else 1)
        best = self._layer.likeliest(hidden, checks.integer("topn", topn, 0))
        words = self.wv.vocabulary.words
        return [(words[row], probability) for row, probability in best]

    def score(
        self, sentences: Sentences, total_sentences: int | None = None, **gensim_options: object
    ) -> NDArray[np.float32]:
        """Give each sentence's log-likelihood on the Huffman tree. The model needs ``hs=1``.

        Parameters
        ----------
        sentences : Corpus or iterable of token lists
            The sentences. Unknown words are skipped, and every window is taken whole.
        total_sentences : int, optional
            gensim's option, which has no effect.
        **gensim_options
            As for the constructor.

        Returns
        -------
        numpy.ndarray
            A natural logarithm for each sentence.
        """
        check_gensim_options(gensim_options)
        if not self.hs:
            raise NotReadyError("score needs a model that was trained with hs=1.")
        self._check_ready()
        snapshot = Word2Vec._snapshot(self)  # With the words' whole vectors, whatever they are composed of.
        corpus = sentences if isinstance(sentences, Corpus) else Corpus.from_tokens(sentences, vocabulary=())
        return scoring.sentence_scores(snapshot, self._like_own(corpus, EDITION), self._threads())

    # Reading text.

    def _threads(self) -> int:
        return parallel.resolve_workers(self.workers if self.backend != "ray" else None)

    def _corpus(self, sentences: Sentences | None, corpus_file: PathLike | None) -> Corpus:
        if sentences is not None and corpus_file is None:
            if self._read_once is not None and self._read_once[0] is sentences:
                return self._read_once[1]
            return as_corpus(sentences, self._threads())
        if sentences is None and corpus_file is not None:
            own = self.wv.tokenizer
            tokenizer = own if own and own.name != CALLABLE else "whitespace"
            return Corpus.from_files(
                corpus_file, as_text=True, tokenizer=tokenizer, workers=self._threads(), progress=self.progress
            )
        raise InputTypeError("Give either sentences or corpus_file.")

    def _tags_of(self, corpus: Corpus) -> Tags | None:
        return None

    def _like_own(self, corpus: Corpus, edition: int) -> Corpus:
        return corpus if edition == 1 else more_text.corpus_like(corpus, self.wv, self._threads())

    # Checks of what programs may have done to the attributes.

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise NotReadyError("update=True needs a model that has a vocabulary. Call build_vocab without it first.")
        if update or not len(self.wv):
            return
        is_beyond_random_start = padded.peak(self.wv.vectors) > np.float32(1 / self.wv.vector_size)
        if is_beyond_random_start or self._layer.nodes.any() or self._layer.outputs.any():
            raise InputError(
                "build_vocab would discard this model's vectors. To add words and keep what is learnt, "
                f"pass update=True. To start afresh, {START_OVER}"
            )

    def _check_shapes(self) -> Word2VecSettings:
        settings = self.settings
        self._check_layer(settings.vector_size, settings.hs, settings.negative)
        return settings

    def _check_layer(self, vector_size: int, hs: int, negative: int) -> None:
        """``wv`` may have more words than the output layer, which then grows when it needs them."""
        known, vocabulary = self._layer.words, self.wv.vocabulary
        suits = not known or self._layer.suits(vector_size, hs=bool(hs), negative=negative)
        if not suits or self.wv.vector_size != vector_size:
            raise ShapeError(f"vector_size, hs or negative have changed since build_vocab. Undo that, or {START_OVER}")
        is_same = vocabulary is self._layer_words or vocabulary.words[:known] == self._layer_words.words[:known]
        if not is_same or len(vocabulary) < known:
            raise ShapeError(f"The words of wv have changed since build_vocab. Put the old wv back, or {START_OVER}")

    def _check_ready(self) -> None:
        if not len(self.wv):
            raise NotReadyError("The model has no vocabulary yet. Call build_vocab first.")
        if not self._layer.words:
            raise ShapeError("The words of wv have not been counted. Call build_vocab with update=True first.")
        self._check_shapes()

    # State out, and state in.

    def _no_vectors(self) -> KeyedVectors:
        return KeyedVectors(self.vector_size)

    def _snapshot(self) -> Snapshot:
        parts = self._check_shapes(), self.wv.vocabulary, self.wv._borrowed(), self._layer, self._history
        return Snapshot(*parts, past_epochs=len(self.losses), counted_tokens=self.corpus_total_words)

    def _snapshot_for_training(self) -> Snapshot:
        self._check_ready()
        lockf, as_given = copy.copy(self.wv._lockf()), np.array(self.wv.vectors_lockf)
        return dataclasses.replace(self._snapshot(), lockf=lockf, vectors_lockf=as_given)

    def _keep_layer(self, snapshot: Snapshot) -> None:
        # The layer's rows stand for these words, whatever becomes of wv.
        self._layer, self._layer_words, self._history = snapshot.layer, snapshot.vocabulary, snapshot.history

    def _take_over(self, layer: OutputLayer) -> None:
        """Go on from another tool's output layer, and from the vectors that are in ``wv`` already."""
        vocabulary = self.wv.vocabulary
        has_trained = bool(layer.nodes.any() or layer.outputs.any() or not layer.words)
        history = History(vocabulary.counts[: len(vocabulary) * has_trained], vocabulary.counts[:0], has_trained)
        snapshot = dataclasses.replace(
            Snapshot.empty(self.settings), vocabulary=vocabulary, layer=layer, history=history
        )
        self._keep_layer(snapshot.with_whole_layer() if len(vocabulary) > self.hs else snapshot)

    def _keep_words(self, new: Snapshot, update: bool) -> None:
        self._keep_layer(new)
        if update:
            self.wv._hold(new.vocabulary, new.vectors, is_own=True)
        else:
            self.wv._restart(new.vocabulary, new.vectors, is_own=True)
            self.losses = []

    def _keep_inputs(self, result: Trained) -> None:
        vectors = result.weights.inputs
        if len(self.wv) > len(vectors):  # A callback has added words.
            vectors = np.concatenate([vectors, self.wv.vectors[len(vectors) :]])
        self.wv._hold(self.wv.vocabulary, vectors, is_own=result.new_loss is not None)  # A start may be shared.

    def _publish(self, result: Trained) -> None:
        base, rows, (vectors, nodes, outputs) = result[:3]
        if rows is None:
            self._keep_inputs(result)
            self._layer, self._layer_words = OutputLayer(base.layer.tree, nodes, outputs), base.vocabulary
        else:
            self.wv._replace_rows(rows.inputs, vectors)
            self._layer = self._layer.with_rows(rows[1:], (nodes, outputs))
        if self._layer.words == base.layer.words:  # Or else a callback has counted more text.
            self._history = result.history
        if result.new_loss is not None:
            self.running_training_loss += result.new_loss  # Callbacks written for gensim set it to 0 after each epoch.
        elif base.vectors_lockf is not None:
            self.running_training_loss, self.wv.vectors_lockf = 0.0, base.vectors_lockf

    def _count_words(
        self, corpus: Corpus, update: bool, rule: TrimRule | None, settings: Word2VecSettings, edition: int
    ) -> None:
        if update:
            given, corpus = corpus, self._like_own(corpus, edition)
            self._add_words(more_text.offered_words(given, corpus, self.wv.vocabulary), update, rule, settings)
        else:
            self._add_words(corpus.vocabulary, update, rule, settings)
            self.wv.tokenizer, self.min_count = corpus.tokenizer, settings.min_count
        self.corpus_count, self.corpus_total_words = len(corpus), len(corpus.ids)

    def _add_words(self, seen: Vocabulary, update: bool, rule: TrimRule | None, settings: Word2VecSettings) -> None:
        old = self._snapshot() if update else Snapshot.empty(settings)
        limits = self.max_final_vocab, self.max_vocab_size
        self.effective_min_count = word_choice.least_count(seen, settings.min_count, *limits)
        ids = word_choice.chosen_ids(seen, self.effective_min_count, rule, may_be_empty=len(old.vocabulary) > 1)
        self._keep_words(old.with_words(seen, ids), update)

    def _fit(
        self, corpus: Corpus, settings: Word2VecSettings, hooks: Callbacks, saving: Checkpointing, protect_old: bool
    ) -> WindowLearner:
        is_old = saving.edition == 1  # A checkpoint of fastvec 0.1.0 resumes as it began.
        choice = BackendChoice.create(self.backend, self.deterministic, self.workers, 0 if is_old else len(corpus.ids))
        learner = WindowLearner(
            self._snapshot_for_training,
            corpus,
            choice,
            protect_old=protect_old,
            whole=is_old,
            tags=self._tags_of(corpus),
        )
        if settings.min_alpha > settings.alpha:
            logger.warning("min_alpha is above alpha=%g, so the rate stays at %g.", settings.alpha, settings.min_alpha)
        settings_before, epochs_before = self.settings, len(self.losses)
        self.alpha, self.min_alpha, self.epochs = settings.alpha, settings.min_alpha, settings.epochs
        self.running_training_loss = 0.0
        try:
            losses = fit(self, learner, hooks, saving, self.progress)
        except BaseException:
            if len(self.losses) < epochs_before + settings.epochs:  # A rate that diverged must not stay.
                vars(self).update(settings_before.as_dict())
            raise
        if losses:
            self._saving = Checkpointing(None, saving.interval)
            if not any(loss.predictions for loss in losses):
                warnings.warn(
                    "Nothing was learnt: after min_count and subsampling, no sentence had two words. "
                    "For so small a text, set sample=0 and min_count=1.",
                    stacklevel=3,
                )
        return learner

    # Folders and pickles.

    def _state(self) -> State:
        return vars(self) | {"_read_once": None, "wv": copy.copy(self.wv)}

    def _set_state(self, state: State) -> None:
        vocabulary = state["wv"].vocabulary  # fastvec 0.1.0 stored neither of these two.
        assumed = {"_layer_words": vocabulary, "_history": History.assumed(vocabulary.counts, state["losses"])}
        super()._set_state(assumed | state)

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        facts, parts = self._history.saved()
        facts |= {"sentences": int(self.corpus_count), "tokens": int(self.corpus_total_words)}
        facts["deterministic"] = bool(self.deterministic)
        facts["max_final_vocab"] = None if self.max_final_vocab is None else int(self.max_final_vocab)
        facts |= {} if self.max_vocab_size is None else {"max_vocab_size": int(self.max_vocab_size)}
        return facts, self._layer.parts() | parts

    @classmethod
    def _from_gensim(cls, path: PathLike) -> "Word2Vec":
        from fastvec.models.gensim import load_model

        return load_model(cls, path)

    @classmethod
    def _empty(cls, options: storage.Facts) -> "Word2Vec":
        return cls(**options)

    def _restore(self, saved: storage.Saved) -> None:
        self.corpus_count = checks.integer("sentences", saved.settings["sentences"], 0)
        self.corpus_total_words = checks.integer("tokens", saved.settings["tokens"], 0)
        self.deterministic, self.max_final_vocab = saved.settings["deterministic"], saved.settings["max_final_vocab"]
        self.max_vocab_size = saved.settings.get("max_vocab_size")
        self._layer, self._layer_words = OutputLayer.load(saved), self.wv.vocabulary
        self._history = History.load(saved, self.wv.vocabulary.counts, self.losses)
