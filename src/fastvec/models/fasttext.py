"""fastText under gensim's names: word2vec, with each word's input composed from its character n-grams."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fastvec.models.word2vec import Word2Vec
from fastvec.runtime import checks, machine
from fastvec.runtime.errors import InputError, ShapeError
from fastvec.text.character_ngrams import bucket_lists, checked_sizes
from fastvec.text.corpus import Sentences
from fastvec.text.vocabulary import Vocabulary
from fastvec.training import padded, seeds
from fastvec.training.settings import RULES, Rule
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.learner import Trained
from fastvec.training.windows.settings import Word2VecSettings
from fastvec.training.windows.snapshot import Ngrams, Snapshot
from fastvec.vectors.composing import Subwords
from fastvec.vectors.subwords import FastTextKeyedVectors

Buckets = NDArray[np.int32]
Sizes = tuple[int, int, int]  # min_n, max_n and bucket.

_layouts: WeakKeyDictionary[Vocabulary, tuple[Sizes, Buckets, Composition]] = WeakKeyDictionary()


@dataclass(frozen=True)
class FastTextSettings(Word2VecSettings):
    RULES: ClassVar[Mapping[str, Rule]] = RULES | dict.fromkeys(("min_n", "max_n", "bucket"), (checks.integer, 0))

    min_n: int
    max_n: int
    bucket: int


def _layout(vocabulary: Vocabulary, sizes: Sizes) -> tuple[Buckets, Composition]:
    """The rising buckets that the words use, and each word's rows. They are kept from one epoch to the next."""
    if _layouts.get(vocabulary, (None,))[0] != sizes:
        offsets, buckets = bucket_lists(vocabulary.words, *sizes)
        used, rows = np.unique(buckets, return_inverse=True)
        _layouts[vocabulary] = sizes, used, Composition.of_ngrams(offsets, rows)
    return _layouts[vocabulary][1:]


def _rows(subwords: Subwords, buckets: Buckets) -> NDArray[np.float32]:
    """Those of some rising buckets, with zeros where none is stored."""
    if subwords.buckets is not None and np.array_equal(subwords.buckets, buckets):
        return subwords.vectors_ngrams
    places, rows = subwords.rows_of(buckets), np.zeros((len(buckets), subwords.vectors_vocab.shape[1]), np.float32)
    rows[places >= 0] = subwords.vectors_ngrams[places[places >= 0]]
    return rows


def _with_rows(subwords: Subwords, buckets: Buckets, rows: NDArray[np.float32]) -> Subwords:
    """With these rows for some rising buckets, whether those are stored yet or not."""
    if not len(buckets):
        return subwords
    if subwords.buckets is None:
        subwords = subwords._replace(vectors_ngrams=np.array(subwords.vectors_ngrams))
    elif len(others := np.setdiff1d(subwords.buckets, buckets, assume_unique=True)):
        stored = np.sort(np.concatenate([others, buckets]))
        subwords = subwords._replace(buckets=stored, vectors_ngrams=_rows(subwords, stored).copy())
    else:
        return subwords._replace(buckets=buckets, vectors_ngrams=rows)
    subwords.vectors_ngrams[subwords.rows_of(buckets)] = rows
    return subwords


class FastText(Word2Vec):
    """Train word vectors from character n-grams, so that a word that was never seen has a vector too.

    A word's vector is the mean of its own row and the rows of its n-grams. Everything else is as in `Word2Vec`, whose
    options, methods and attributes this class has. Only the buckets that the vocabulary uses take memory.

    Parameters
    ----------
    sentences : Corpus or iterable of token lists, optional
        The text. Tokens that are integers have no n-grams.
    min_n : int
        The length of the shortest n-grams, in characters. A word is wrapped in ``<`` and ``>`` first.
    max_n : int
        The length of the longest n-grams. 0 turns n-grams off.
    bucket : int
        The number of buckets into which n-grams are hashed.
    word_ngrams : {1}
        gensim's option, which has only this value.
    **options
        Those of `Word2Vec`.

    Attributes
    ----------
    wv : FastTextKeyedVectors
        The vectors of the words and of their n-grams.

    Examples
    --------
    >>> model = fastvec.FastText([["we", "drink", "beer"], ["they", "steer", "trucks"]] * 500, sg=1, sample=0)
    >>> model.wv.most_similar("drinking", topn=1)[0][0]
    'drink'
    """

    __module__ = "fastvec"
    KIND, SETTINGS = "FastText", FastTextSettings
    wv: FastTextKeyedVectors

    def __init__(
        self,
        sentences: Sentences | None = None,
        *,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        word_ngrams: int = 1,
        **options: object,
    ) -> None:
        if word_ngrams != 1:
            raise InputError(f"word_ngrams={word_ngrams!r} is not supported. To turn n-grams off, pass max_n=0.")
        self.min_n, self.max_n, self.bucket = checked_sizes(min_n, max_n, bucket if max_n else 0)
        super().__init__(sentences, **options)  # type: ignore[arg-type]

    def _no_vectors(self) -> FastTextKeyedVectors:
        return FastTextKeyedVectors(self.vector_size, self.min_n, self.max_n, self.bucket)

    def _check_shapes(self) -> Word2VecSettings:
        if not isinstance(self.wv, FastTextKeyedVectors):
            raise ShapeError("The wv of a FastText must be FastTextKeyedVectors. To take over vectors, use start_from.")
        if (self.min_n, self.max_n, self.bucket) != (self.wv.min_n, self.wv.max_n, self.wv.bucket):
            raise ShapeError("min_n, max_n or bucket have changed since build_vocab. Undo that, or make a new model.")
        return super()._check_shapes()

    def _snapshot(self) -> Snapshot:
        snapshot, subwords = super()._snapshot(), self.wv._current_subwords()
        buckets, composition = _layout(snapshot.vocabulary, subwords[:3])
        rows = _rows(subwords._replace(vectors_ngrams=self.wv.vectors_ngrams), buckets)  # That checks a mapped file.
        return dataclasses.replace(snapshot, vectors=self.wv.vectors_vocab, ngrams=Ngrams(buckets, rows, composition))

    def _keep_words(self, new: Snapshot, update: bool) -> None:
        subwords = (self.wv if update else self._no_vectors())._current_subwords()
        if new.ngrams:  # The n-grams of words that were added to wv alone stay zero, and so leave their vectors be.
            subwords = _with_rows(subwords, new.ngrams.buckets, new.ngrams.vectors)
        used, width = _layout(new.vocabulary, subwords[:3])[0], new.settings.vector_size
        needed = 2 * 4 * len(used) * padded.padded_width(width)
        machine.require_memory(needed, f"The rows of {len(used):,} n-grams", "Lower bucket, max_n or vector_size.")
        fresh, seed = used[subwords.rows_of(used) < 0], seeds.of_position(new.settings.seed, len(new.vocabulary))
        subwords = _with_rows(subwords, fresh, seeds.uniform(seed, len(fresh), width, 1 / width))
        super()._keep_words(new, update)
        self.wv._hold_subwords(new.vocabulary, subwords._replace(vectors_vocab=new.vectors))

    def _keep_inputs(self, result: Trained) -> None:
        assert result.base.ngrams is not None
        assert result.extra_rows is not None
        wv, own, subwords = self.wv, result.weights.inputs, self.wv._current_subwords()
        if len(wv) > len(own):  # A callback has added words.
            own = np.concatenate([own, subwords.vectors_vocab[len(own) :]])
        subwords = _with_rows(subwords, result.base.ngrams.buckets, result.extra_rows)._replace(vectors_vocab=own)
        lockf, vectors = wv._lockf(), None
        if lockf is not None and not lockf.all():  # A frozen word's own row makes up for the changes to its n-grams.
            vectors, frozen = subwords.compose(wv.index_to_key, np.arange(len(wv))), np.flatnonzero(lockf == 0)
            vectors[frozen] = wv.vectors[frozen]
            subwords = subwords.giving(wv.index_to_key, vectors)
        wv._hold_subwords(wv.vocabulary, subwords, vectors)
