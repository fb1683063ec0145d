"""The neural network language model of Bengio, Ducharme, Vincent and Jauvin (2003)."""

import functools
import math
from collections.abc import Callable, Iterable
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.language import neural
from fastvec._kernels.training import sampling
from fastvec.models import language
from fastvec.models.base import VectorModel
from fastvec.runtime import parallel, storage
from fastvec.runtime.errors import InputError, ShapeError
from fastvec.runtime.files import PathLike
from fastvec.text.builder import corpus_spool
from fastvec.text.corpus import Corpus, Sentences, as_corpus
from fastvec.text.new_text import read_like
from fastvec.training import padded, seeds
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing
from fastvec.training.fit import Learner, fit
from fastvec.training.huffman import HuffmanTree
from fastvec.training.neural import Layers, Network, NnlmSettings
from fastvec.training.run_state import Epoch, Loss
from fastvec.vectors.keyed_vectors import KeyedVectors

TASK_WORK = 4e9  # Multiply-adds between two looks at the clock.
MAX_TASK_TOKENS = 1 << 15
SCORED_AT_ONCE = 256
PATIENCE = 3  # Training stops after so many epochs that were no better on the validation text.


def _contexts(text: NDArray[np.int32], positions: NDArray[np.int64], size: int) -> NDArray[np.int32]:
    contexts = np.empty((len(positions), size), np.int32)
    neural.contexts_of(text, positions, language.START, contexts)
    return contexts


def _setbacks(perplexities: list[float]) -> int:
    return sum(value >= min(perplexities[:at]) for at, value in enumerate(perplexities) if at)


class Validation(NamedTuple):
    """A held-out text, and what gives its perplexity under the weights as they are."""

    text: NDArray[np.int32]
    perplexity: Callable[[], float]


class NnlmLearner(Learner[tuple[Layers, list[float]]]):
    """Takes the examples in random order, one batch after another, while BLAS uses the threads.

    Its result is the weights, and each epoch's perplexity on the validation text.
    """

    def __init__(
        self, network: Network, text: NDArray[np.int32], settings: NnlmSettings, valid: Validation | None
    ) -> None:
        self._network, self._text, self._settings, self._valid = network, text, settings, valid
        self._best = layers = network.layers
        self.arrays, self.epochs, self.size, self.alpha = layers._asdict(), settings.epochs, len(text), settings.alpha
        if valid is not None:
            self._best = Layers(*map(padded.aligned_copy, layers))
            self.arrays |= {f"best_{name}": array for name, array in self._best._asdict().items()}
        self.worst_term = 1.5 * math.log(len(layers.vectors))  # Guessing would lose two thirds of this.
        work = 3 * (layers.hidden.size + (layers.outputs.size if settings.output == "softmax" else 0))
        # Decay touches every weight once a task, which a large vocabulary repays with longer tasks.
        longest_task = min(int(TASK_WORK / work), max(MAX_TASK_TOKENS, len(layers.vectors)), len(text) // 16)
        self._task = max(longest_task, 8 * settings.batch_size)

    def identity(self) -> storage.Facts:
        texts = {"corpus": storage.digest(self._text), "valid": self._valid and storage.digest(self._valid.text)}
        return {"model": "NNLM", **self._settings.as_dict(), **texts}

    def end_epoch(self) -> None:
        if self._valid is not None:
            self.progress.scores.append(self._valid.perplexity())
            if self.progress.scores[-1] == min(self.progress.scores):
                for kept, current in zip(self._best, self._network.layers, strict=True):
                    kept[...] = current

    def is_finished(self) -> bool:
        return super().is_finished() or _setbacks(self.progress.scores) >= PATIENCE

    def result(self, *, is_last: bool) -> tuple[Layers, list[float]]:
        return self._best if is_last else self._network.layers, list(self.progress.scores)

    def train(self, epoch: Epoch) -> None:
        settings, seed = self._settings, seeds.of_epoch(self._settings.seed, epoch.number)
        for start, stop in epoch.spans(self.size, self._task):
            positions = sampling.shuffled(self.size, start, stop, seed)
            positions = positions[self._text[positions] > language.START]
            contexts, words = _contexts(self._text, positions, settings.context), self._text[positions]
            left = 1 - (epoch.number + start / self.size) / settings.epochs
            rate, loss = settings.alpha * left * 0.5 ** _setbacks(self.progress.scores), 0.0
            with np.errstate(all="ignore"):
                for first, last in parallel.spans(len(words), settings.batch_size):
                    batch_seed = seeds.of_position(seed, start + first)
                    loss += self._network.step(contexts[first:last], words[first:last], rate, batch_seed)
            if settings.weight_decay:
                self._network.decay(math.exp(-rate * settings.weight_decay * len(words)))
            epoch.report(stop - start, Loss(loss, len(words), len(words)))


class NNLM(VectorModel, language.LanguageModel):
    """Train Bengio's neural network language model.

    It concatenates the vectors of the words before a position, and predicts the next word through a tanh layer.

    Parameters
    ----------
    corpus : Corpus or iterable of token lists
        The text.
    context : int
        How many words come before the predicted one.
    vector_size : int
        The number of dimensions of a word.
    hidden_size : int
        The number of hidden units.
    min_count : int
        Rarer words are read as ``<unk>``.
    output : {"huffman", "softmax"}
        The Huffman tree is many times quicker, and the full softmax predicts better.
    valid : Corpus, strings or token lists, optional
        A held-out text. Each epoch that is no better on it halves the rate, the third such epoch ends training, and
        the best epoch's weights are kept.
    alpha : float
        The first learning rate for one example. It falls linearly.
    dropout : float
        The share of the inputs and of the hidden units that each step leaves out.
    weight_decay : float
        The L2 penalty for one example.
    batch_size : int
        The number of examples in one step.
    epochs : int
        The most passes over the text.
    seed : int
        With ``workers=1``, one seed always gives the same model.
    workers : int, optional
        The number of threads. ``None`` and -1 use every core.
    callbacks : iterable
        Functions that are called with the model after each epoch, or ``CallbackAny2Vec`` objects.
    checkpoint : path, optional
        A folder in which the run is saved as it goes. After any kind of stop, the same call resumes it.
    checkpoint_interval : float
        The seconds between two checkpoints within an epoch.
    progress : bool, optional
        Show a progress bar. By default there is one only on a terminal.

    Attributes
    ----------
    wv : KeyedVectors
        The input vectors of the words.
    vocabulary : Vocabulary
        ``<s>``, ``</s>``, ``<unk>`` and then the words, in the order of ``distribution``.
    losses : list of float
        Each epoch's mean negative log-likelihood of one word.
    valid_perplexities : list of float
        Each epoch's perplexity on ``valid``.

    Examples
    --------
    >>> model = fastvec.NNLM([["we", "drink", "tea"]] * 500, epochs=2)
    >>> model.predict(["we", "drink"], topn=1)[0][0]
    'tea'
    """

    __module__ = "fastvec"
    KIND, SETTINGS = "NNLM", NnlmSettings
    PARTS: ClassVar = {"settings": NnlmSettings, "_layers": Layers, "_tree": HuffmanTree}
    settings: NnlmSettings

    def __init__(
        self,
        corpus: Sentences,
        *,
        context: int = 4,
        vector_size: int = 100,
        hidden_size: int = 100,
        min_count: int = 5,
        output: str = "huffman",
        valid: Sentences | Iterable[str] | None = None,
        alpha: float = 0.015,
        dropout: float = 0.125,
        weight_decay: float = 1e-5,
        batch_size: int = 128,
        epochs: int = 10,
        seed: int = 1,
        workers: int | None = None,
        callbacks: Iterable[object] = (),
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = INTERVAL,
        progress: bool | None = None,
    ) -> None:
        sizes = context, vector_size, hidden_size, min_count
        self.settings = NnlmSettings(*sizes, output, alpha, dropout, weight_decay, batch_size, epochs, seed)
        workers, hooks = parallel.resolve_workers(workers), Callbacks(callbacks)
        saving, corpus = Checkpointing.create(checkpoint, checkpoint_interval), as_corpus(corpus, workers)
        self.vocabulary = language.language_vocabulary(corpus, min_count, saving.edition)
        self.tokenizer = corpus.tokenizer
        validation = None
        if valid is not None:
            if not len(valid := read_like(valid, self.tokenizer, workers)):
                raise InputError("valid holds no sentences.")
            validation = Validation(self._whole_text(valid), functools.partial(self.perplexity, valid, workers=workers))
        self._tree = HuffmanTree.from_weights(self.vocabulary.counts[1:] + 1.0) if output == "huffman" else None
        self._publish((Layers.start(self.vocabulary.counts, self._tree, self.settings), []))
        self.losses = []
        learner = NnlmLearner(self._network(batch_size), self._whole_text(corpus), self.settings, validation)
        with parallel.blas_threads(workers):
            fit(self, learner, hooks, saving, progress)

    def _publish(self, result: tuple[Layers, list[float]]) -> None:
        self._layers, self.valid_perplexities = result
        vectors = self._layers.vectors[:, : self.settings.vector_size].copy()
        self.wv = KeyedVectors._holding(self.vocabulary, vectors, self.tokenizer)

    def _whole_text(self, corpus: Corpus) -> NDArray[np.int32]:
        text, new_ids = corpus_spool(np.int32), language.marked_ids(corpus, self.vocabulary)
        for first, last in parallel.balanced(corpus.offsets, 1 << 20):
            text.append(language.marked_text(corpus.ids, corpus.offsets[first : last + 1], new_ids)[0])
        return text.finish()

    def _fits_its_parts(self) -> bool:
        return [layer.shape for layer in self._layers] == Layers.shapes(len(self.vocabulary), self.settings)

    def _verify(self) -> None:
        storage.verify(*self._layers)

    def _network(self, size: int) -> Network:
        self._verify()
        return Network(self._layers, self._tree, self.settings, size)

    def _scored(self, sentences: Sentences | Iterable[str], workers: int | None) -> tuple[NDArray[np.float64], int]:
        with parallel.blas_threads(parallel.resolve_workers(workers)):
            return super()._scored(sentences, 1)

    def _log_probabilities(self, text: NDArray[np.int32]) -> NDArray[np.float32]:
        positions, logs = np.flatnonzero(text > language.START), np.zeros(len(text), np.float32)
        network = self._network(min(len(positions), SCORED_AT_ONCE))
        for span in parallel.spans(len(positions), SCORED_AT_ONCE):
            batch = positions[slice(*span)]
            logs[batch] = network.log_probabilities(_contexts(text, batch, self.settings.context), text[batch])
        return logs

    def _distribution(self, text: NDArray[np.int32]) -> NDArray[np.float64]:
        context = _contexts(text, np.array([len(text)]), self.settings.context)
        return self._network(1).distribution(context)

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        if self.wv.vocabulary.words != self.vocabulary.words:
            raise ShapeError("wv has words that the network does not. Save those vectors apart, with wv.save.")
        parts = {f"layer_{name}": array for name, array in self._layers._asdict().items()}
        return {}, parts | {
            "tree": self._tree.links if self._tree else None,
            "valid": np.array(self.valid_perplexities, float),
        }

    def _restore(self, saved: storage.Saved) -> None:
        self.vocabulary, self.tokenizer = language.checked(self.wv.vocabulary), self.wv.tokenizer
        shapes, words = Layers.shapes(len(self.vocabulary), self.settings), len(self.vocabulary)
        named = zip(Layers._fields, shapes, strict=True)
        self._layers = Layers(*(saved.mapped(f"layer_{name}", np.float32, *shape) for name, shape in named))
        is_tree = self.settings.output == "huffman"
        self._tree = HuffmanTree(saved.array("tree", np.int64, 2 * words - 3)) if is_tree else None
        self.valid_perplexities = saved.array("valid", np.float64, None).tolist()
