"""The neural network language model of Bengio, Ducharme, Vincent and Jauvin (2003)."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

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
from fastvec.training import padded
from fastvec.training.callbacks import Callbacks
from fastvec.training.checkpoint import INTERVAL, Checkpointing, Progress
from fastvec.training.epochs import Pass, Tally, diverged, epoch_tallies, run_epochs
from fastvec.training.huffman import HuffmanTree
from fastvec.training.neural import Layers, Network, NnlmSettings
from fastvec.vectors.keyed_vectors import KeyedVectors

TASK_WORK = 4e9  # Multiply-adds between two looks at the clock.
MAX_TASK_TOKENS = 1 << 15
SCORED_AT_ONCE = 256
PATIENCE = 3  # Training stops after so many epochs that were no better on the validation text.


def _contexts(text: np.ndarray, positions: np.ndarray, size: int) -> np.ndarray:
    contexts = np.empty((len(positions), size), np.int32)
    neural.contexts_of(text, positions, language.START, contexts)
    return contexts


def _setbacks(perplexities: list[float]) -> int:
    return sum(value >= min(perplexities[:at]) for at, value in enumerate(perplexities) if at)


class _Backend:
    """Takes the examples in random order, one batch after another, while BLAS uses the threads."""

    progress: Progress

    def __init__(self, network: Network, text: np.ndarray, settings: NnlmSettings) -> None:
        self._network, self._text, self._settings, self.size = network, text, settings, len(text)
        layers = network.layers
        work = 3 * (layers.hidden.size + (layers.outputs.size if settings.output == "softmax" else 0))
        # Decay touches every weight once a task, which a large vocabulary repays with longer tasks.
        self._task = max(
            min(int(TASK_WORK / work), max(MAX_TASK_TOKENS, len(layers.vectors)), len(text) // 16),
            8 * settings.batch_size,
        )

    def run(self, work: Pass) -> None:
        settings, seed = self._settings, padded.epoch_seed(self._settings.seed, work.epoch)
        for start, stop in work.spans(self.size, self._task):
            positions = sampling.shuffled(self.size, start, stop, seed)
            positions = positions[self._text[positions] > language.START]
            contexts, words = _contexts(self._text, positions, settings.context), self._text[positions]
            left = 1 - (work.epoch + start / self.size) / settings.epochs
            rate, loss = settings.alpha * left * 0.5 ** _setbacks(self.progress.scores), 0.0
            with np.errstate(all="ignore"):
                for first, last in parallel.spans(len(words), settings.batch_size):
                    batch_seed = padded.position_seed(seed, start + first)
                    loss += self._network.step(contexts[first:last], words[first:last], rate, batch_seed)
            if settings.weight_decay:
                self._network.decay(math.exp(-rate * settings.weight_decay * len(words)))
            work.report(stop - start, Tally(loss, len(words), len(words)))


class NNLM(VectorModel, language.LanguageModel):
    """Concatenates the vectors of ``context`` words, and predicts the next through a tanh layer.

    ``output`` is the ``"huffman"`` tree or a full ``"softmax"``. ``alpha`` is the rate for one example, and falls
    linearly. With ``valid``, each epoch that is no better on that text halves it, the third ends training, and the
    best epoch's weights are kept. ``valid_perplexities`` has each epoch's figure, and ``wv`` the input vectors.
    """

    KIND, SETTINGS = "NNLM", NnlmSettings

    def __init__(
        self,
        corpus: Sentences,
        *,
        context: int = 4,
        vector_size: int = 100,
        hidden_size: int = 100,
        min_count: int = 5,
        output: str = "huffman",
        valid: Any = None,
        alpha: float = 0.015,
        dropout: float = 0.125,
        weight_decay: float = 1e-5,
        batch_size: int = 128,
        epochs: int = 10,
        seed: int = 1,
        workers: int | None = None,
        callbacks: Iterable[Any] = (),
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
        if valid is not None and not len(valid := read_like(valid, self.tokenizer, workers)):
            raise InputError("valid holds no sentences.")
        self._tree = HuffmanTree.from_weights(self.vocabulary.counts[1:] + 1.0) if output == "huffman" else None
        self._layers = Layers.start(self.vocabulary.counts, self._tree, self.settings)
        with parallel.blas_threads(workers):
            self._train(corpus, valid, saving, hooks, workers, progress)
        hooks.call("on_train_end", self)

    def _whole_text(self, corpus: Corpus) -> np.ndarray:
        text, new_ids = corpus_spool(np.int32), language.marked_ids(corpus, self.vocabulary)
        for first, last in parallel.balanced(corpus.offsets, 1 << 20):
            text.append(language.marked_text(corpus.ids, corpus.offsets[first : last + 1], new_ids)[0])
        return text.finish()

    def _train(
        self,
        corpus: Corpus,
        valid: Corpus | None,
        saving: Checkpointing,
        hooks: Callbacks,
        workers: int,
        progress: bool | None,
    ) -> None:
        settings, layers, text = self.settings, self._layers, self._whole_text(corpus)
        backend = _Backend(Network(layers, self._tree, settings, settings.batch_size), text, settings)
        best = layers if valid is None else Layers(*map(padded.aligned_copy, layers))

        def identity() -> dict[str, Any]:
            texts = {"corpus": storage.digest(text), "valid": valid and storage.digest(self._whole_text(valid))}
            return {"model": self.KIND, **settings.as_dict(), **texts}

        def publish() -> None:
            if not all(map(padded.is_finite, self._layers)):
                raise diverged(settings.alpha)
            vectors = self._layers.vectors[:, : settings.vector_size].copy()
            self.wv = KeyedVectors._holding(self.vocabulary, vectors, self.tokenizer)
            self.losses = [tally.mean for tally in epoch_tallies(state)]
            self.valid_perplexities = list(state.progress.scores)

        def end_epoch() -> None:
            if valid is not None:
                state.progress.scores.append(self.perplexity(valid, workers=workers))
                if state.progress.scores[-1] == min(state.progress.scores):
                    for kept, current in zip(best, layers, strict=True):
                        kept[...] = current

        arrays = layers._asdict() | {
            f"best_{name}": array for name, array in best._asdict().items() if valid is not None
        }
        with saving.open(identity, arrays) as state:
            backend.progress = state.progress
            announce = functools.partial(hooks.announce, self, publish)
            announce("on_train_begin")
            run_epochs(
                backend,
                state,
                settings.epochs,
                announce=announce,
                end_epoch=end_epoch,
                is_finished=lambda: _setbacks(state.progress.scores) >= PATIENCE,
                unit="words",
                alpha=settings.alpha,
                worst_term=1.5 * math.log(len(self.vocabulary)),  # Guessing would lose two thirds of this.
                progress=progress,
            )
        self._layers = best
        publish()

    def _fits_its_parts(self) -> bool:
        return [layer.shape for layer in self._layers] == Layers.shapes(len(self.vocabulary), self.settings)

    def _verify(self) -> None:
        storage.verify(*self._layers)

    def _network(self, size: int) -> Network:
        self._verify()
        return Network(self._layers, self._tree, self.settings, size)

    def _scored(self, sentences: Any, workers: int | None) -> tuple[np.ndarray, int]:
        with parallel.blas_threads(parallel.resolve_workers(workers)):
            return super()._scored(sentences, 1)

    def _log_probabilities(self, text: np.ndarray) -> np.ndarray:
        positions, logs = np.flatnonzero(text > language.START), np.zeros(len(text), np.float32)
        network = self._network(min(len(positions), SCORED_AT_ONCE))
        for span in parallel.spans(len(positions), SCORED_AT_ONCE):
            batch = positions[slice(*span)]
            logs[batch] = network.log_probabilities(_contexts(text, batch, self.settings.context), text[batch])
        return logs

    def _distribution(self, text: np.ndarray) -> np.ndarray:
        context = _contexts(text, np.array([len(text)]), self.settings.context)
        return self._network(1).distribution(context)

    def _saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.wv.vocabulary.words != self.vocabulary.words:
            raise ShapeError("wv has words that the network does not. Save those vectors apart, with wv.save.")
        parts = {f"layer_{name}": array for name, array in self._layers._asdict().items()}
        return {}, parts | {"tree": self._tree and self._tree.links, "valid": np.array(self.valid_perplexities, float)}

    def _restore(self, saved: storage.Saved) -> None:
        self.vocabulary, self.tokenizer = language.checked(self.wv.vocabulary), self.wv.tokenizer
        shapes, words = Layers.shapes(len(self.vocabulary), self.settings), len(self.vocabulary)
        named = zip(Layers._fields, shapes, strict=True)
        self._layers = Layers(*(saved.mapped(f"layer_{name}", np.float32, *shape) for name, shape in named))
        is_tree = self.settings.output == "huffman"
        self._tree = HuffmanTree(saved.array("tree", np.int64, 2 * words - 3)) if is_tree else None
        self.valid_perplexities = saved.array("valid", np.float64, None).tolist()
