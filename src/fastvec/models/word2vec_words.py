"""The words of a word2vec model: choosing them, adding to them, and keeping its weights in step with them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastvec.models import word_choice
from fastvec.models.base import VectorModel
from fastvec.models.gensim_options import check_gensim_options
from fastvec.models.word2vec_history import History
from fastvec.models.word2vec_text import corpus_like, offered_words
from fastvec.runtime import checks, parallel
from fastvec.runtime.errors import InputError, NotReadyError, ShapeError
from fastvec.runtime.files import PathLike
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.tokenizer import CALLABLE, EDITION
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.training import padded
from fastvec.training.network import OutputLayer
from fastvec.training.settings import Word2VecSettings
from fastvec.vectors.keyed_vectors import KeyedVectors

START_OVER = "make a new Word2Vec, whose start_from takes over vectors."


class Word2VecWords(VectorModel):
    """The part of :class:`Word2Vec` that comes before training."""

    backend: str
    workers: int
    progress: bool | None
    min_count: int
    max_final_vocab: int | None
    _layer: OutputLayer
    _read_once: tuple[Iterator[Any], Corpus] | None  # What build_vocab made of a generator, for train.

    def _assume_history(self) -> None:
        self._layer_words = self.wv.vocabulary  # What the output layer's rows stand for, whatever becomes of wv.
        self._history = History.assumed(self._layer_words.counts, self.losses)

    def _settings(self, **changes: Any) -> Word2VecSettings:
        """The attributes as they are now, since programs change them between calls."""
        values = {name: getattr(self, name) for name in Word2VecSettings.names()}
        return Word2VecSettings(**values | {name: value for name, value in changes.items() if value is not None})

    settings = property(_settings)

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

    def _like_own(self, corpus: Corpus, edition: int = EDITION) -> Corpus:
        if edition == 1:
            return corpus
        return corpus_like(corpus, self.wv.vocabulary, self.wv.tokenizer, self._threads())

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        *,
        trim_rule: word_choice.TrimRule | None = None,
        min_count: int | None = None,
        edition: int = EDITION,
        **gensim_options: Any,
    ) -> None:
        """Choose the words, and give each a random vector. With ``update``, add new words and keep what is learnt.

        A model that has learnt something needs ``update``. Without it, ``min_count`` becomes the model's own.
        ``edition=1`` counts the text without the model's phrases and type of ids, as a checkpoint of 0.1.0 needs.
        """
        check_gensim_options(gensim_options)
        self._check_update(update)
        edition, corpus = checks.integer("edition", edition, 1, EDITION), self._corpus(corpus_iterable, corpus_file)
        self._learn_words(corpus, update, trim_rule, min_count, edition)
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
        self._check_update(update)
        seen = Vocabulary(list(word_freq), list(word_freq.values()))
        if update:
            seen = seen.respelled(self.wv.vocabulary.numbers_as_own(seen.words))[0]
        self._add_words(seen, update, trim_rule, self.settings)
        self.corpus_count, self.corpus_total_words = corpus_count or 0, int(seen.counts.sum())

    def _has_learnt(self) -> bool:
        """Whether a weight is beyond those of a random start, be it by training or because it was given."""
        if not len(self.wv):
            return False
        is_trained = self._layer.nodes.any() or self._layer.outputs.any()
        return bool(is_trained or padded.peak(self.wv.vectors) > np.float32(1 / self.wv.vector_size))

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise NotReadyError("update=True needs a model that has a vocabulary. Call build_vocab without it first.")
        if not update and self._has_learnt():
            raise InputError(
                "build_vocab would discard this model's vectors. To add words and keep what is learnt, "
                f"pass update=True. To start afresh, {START_OVER}"
            )

    def _learn_words(
        self, corpus: Corpus, update: bool, rule: Any, min_count: int | None = None, edition: int = EDITION
    ) -> None:
        settings = self._settings(min_count=min_count)
        if update:
            given, corpus = corpus, self._like_own(corpus, edition)
            self._add_words(offered_words(given, corpus, self.wv.vocabulary), update, rule, settings)
        else:
            self._add_words(corpus.vocabulary, update, rule, settings)
            self.wv.tokenizer, self.min_count = corpus.tokenizer, settings.min_count
        self.corpus_count, self.corpus_total_words = len(corpus), len(corpus.ids)

    def _add_words(self, seen: Vocabulary, update: bool, rule: Any, settings: Word2VecSettings) -> None:
        old, width = self.wv.vocabulary if update else Vocabulary([]), settings.vector_size
        self.effective_min_count = word_choice.least_count(seen, settings.min_count, self.max_final_vocab)
        ids = word_choice.chosen_ids(seen, self.effective_min_count, rule, may_be_empty=len(old) > 1)
        chosen = seen.take(ids)
        if update:
            self._check_shapes(settings)
            vocabulary, layer = old.extended(seen, ids[old.ids(chosen.words) < 0]), self._layer
        else:
            vocabulary, layer = chosen, OutputLayer.empty(width)
        words = len(vocabulary)
        padded.require_matrices(3 + settings.hs + bool(settings.negative), words, width)
        vectors = padded.uniform(settings.seed + len(old), words - len(old), width, 1 / width)
        self._layer, self._layer_words = layer.grown(vocabulary.counts, settings), vocabulary
        if update:
            self._history = self._history.after_update(old.counts, words, vocabulary.ids(chosen.words), chosen.counts)
            self.wv._hold(vocabulary, np.concatenate([self.wv.vectors, vectors]))
        else:
            self.wv._restart(vocabulary, vectors)
            self.losses = []
            self._assume_history()

    def _check_shapes(self, settings: Word2VecSettings) -> None:
        """``wv`` may have more words than the output layer, which then grows when it needs them."""
        known, vocabulary = self._layer.words, self.wv.vocabulary
        if self.wv.vector_size != settings.vector_size or (known and not self._layer.suits(settings)):
            raise ShapeError(f"vector_size, hs or negative have changed since build_vocab. Undo that, or {START_OVER}")
        is_same = vocabulary is self._layer_words or vocabulary.words[:known] == self._layer_words.words[:known]
        if not is_same or len(vocabulary) < known:
            raise ShapeError(f"The words of wv have changed since build_vocab. Put the old wv back, or {START_OVER}")

    def _check_ready(self, settings: Word2VecSettings) -> None:
        if not len(self.wv):
            raise NotReadyError("The model has no vocabulary yet. Call build_vocab first.")
        if not self._layer.words:
            raise NotReadyError("The words of wv have not been counted. Call build_vocab with update=True first.")
        self._check_shapes(settings)

    def start_from(self, vectors: KeyedVectors, *, freeze: bool | Iterable[Word] = False) -> None:
        """Take the vectors of the words that both have. ``freeze`` keeps them, or only the listed words, unchanged."""
        self._check_ready(self.settings)
        vocabulary = self.wv.vocabulary
        frozen = [] if isinstance(freeze, bool) else vocabulary.numbers_as_own(Vocabulary(freeze).words)
        listed = [self.wv.get_index(word) for word in frozen]
        words = vocabulary.numbers_as_own(vectors.vocabulary.words)  # A vector file has strings for integers.
        if words != vectors.vocabulary.words and len(set(words)) == len(words):
            vectors = KeyedVectors._holding(Vocabulary(words), vectors.vectors)
        self.wv._adopt(vectors, 0.0 if freeze is True else 1.0)
        self.wv.vectors_lockf[listed] = 0
