"""Paragraph vectors (Le and Mikolov, 2014) under gensim's names: word2vec, with a document's tags among the inputs."""

import copy
import dataclasses
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastvec.models.word2vec import Word2Vec
from fastvec.runtime import checks, storage
from fastvec.runtime.errors import DivergenceError, InputError, InputTypeError, ShapeError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import State
from fastvec.text.corpus import Corpus, Sentences
from fastvec.text.new_text import Documents, read_like
from fastvec.text.tagged import TaggedLineDocument, untagged
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.training import padded, seeds
from fastvec.training.settings import RULES, Rule
from fastvec.training.windows.inference import Inference
from fastvec.training.windows.learner import Trained
from fastvec.training.windows.settings import Word2VecSettings
from fastvec.training.windows.snapshot import Snapshot
from fastvec.training.windows.tags import Tags
from fastvec.training.windows.word_choice import TrimRule
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Floats, Ids, pair_cosine


@dataclass(frozen=True)
class Doc2VecSettings(Word2VecSettings):
    RULES: ClassVar[Mapping[str, Rule]] = RULES | {"dbow_words": (checks.flag,)}

    dbow_words: bool


def _tags_in(corpus: Corpus) -> tuple[list[Word], Ids]:
    """The tags of all the documents, and how many each has. Without ids, a document's tag is its number."""
    given = corpus.document_ids or range(len(corpus.document_offsets) - 1)
    if tuple not in set(map(type, given)):
        return list(given), np.ones(len(given), np.int64)
    lists = [tags if isinstance(tags, tuple) else (tags,) for tags in given]
    return list(itertools.chain.from_iterable(lists)), np.fromiter(map(len, lists), np.int64, len(lists))


class Doc2Vec(Word2Vec):
    """Train a vector for each document, with gensim's names and meanings.

    Everything else is as in `Word2Vec`, whose options, methods and attributes this class has. It trains on this
    machine's threads, so it takes neither `deterministic=True` nor another `backend`.

    Parameters
    ----------
    documents : Corpus, or iterable of TaggedDocument or of token lists, optional
        Without tags, each document is tagged with its number from 0. A `Corpus` that has `document_ids` uses those.
    dm : {1, 0}
        1 trains PV-DM, in which the tags and a window's words together predict its centre. 0 trains PV-DBOW, in which
        each tag predicts every word of its document.
    dbow_words : {0, 1}
        Whether PV-DBOW trains the word vectors too, by skip-gram. Otherwise they keep their random start.
    dm_mean : {1, 0}, optional
        Whether PV-DM averages its inputs, as it does by default, or adds them up.
    dm_concat : {0}
        gensim's option. Concatenated inputs are not supported.
    epochs : int
        The number of passes over the text, also in inference.
    alpha : float
        The first learning rate.
    **options
        Those of `Word2Vec`, except `sg`.

    Attributes
    ----------
    dv : KeyedVectors
        The vector of each tag. Integers come first in rising order, and then strings as they first occur.

    Examples
    --------
    >>> documents = [fastvec.TaggedDocument(["we", "drink", "tea"] * 30, ["drinks"]),
    ...              fastvec.TaggedDocument(["they", "steer", "vans"] * 30, ["traffic"])]
    >>> model = fastvec.Doc2Vec(documents, dm=0, sample=0, epochs=40)
    >>> model.dv.most_similar([model.infer_vector(["drink", "tea"])])[0][0]
    'drinks'
    """

    __module__ = "fastvec"
    KIND, SETTINGS = "Doc2Vec", Doc2VecSettings

    _inference: tuple[tuple[object, ...], Word2VecSettings, Inference] | None = None

    def __init__(
        self,
        documents: Documents | None = None,
        *,
        dm: int = 1,
        dbow_words: int = 0,
        dm_mean: int | None = None,
        dm_concat: int = 0,
        epochs: int = 10,
        alpha: float = 0.025,
        **options: object,
    ) -> None:
        if dm_concat:
            raise InputError("dm_concat=1 is not supported. PV-DBOW (dm=0) is usually better, and much quicker.")
        if "sg" in options:
            raise InputTypeError("Doc2Vec takes dm in place of sg.")
        options |= {} if dm_mean is None else {"cbow_mean": dm_mean}
        self.dbow_words, self.dv = dbow_words, KeyedVectors(options.get("vector_size", 100))  # type: ignore[arg-type]
        super().__init__(documents, sg=not checks.flag("dm", dm), epochs=epochs, alpha=alpha, **options)  # type: ignore[arg-type]

    @property
    def dm(self) -> bool:
        """Whether this is PV-DM."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether this is PV-DBOW."""
        return bool(self.sg)

    @property
    def docvecs(self) -> KeyedVectors:
        """gensim 3's name for `dv`."""
        return self.dv

    def __getitem__(self, key: Word | Iterable[Word]) -> Floats:
        """As in gensim, a word's vector or else a tag's. An integer is always a tag."""
        if not isinstance(key, str | int | np.integer):
            return np.array([self[each] for each in key])
        return self.wv[key] if isinstance(key, str) and key in self.wv else self.dv[key]

    def infer_vectors(
        self,
        documents: Documents,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """Train a vector for each of some new documents, on all the model's threads. The model stays as it is.

        The same text always gets the same vector, alone or in a batch. One without a known word gets zeros.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            Strings are read as the model's own text was, or else split on whitespace.
        alpha, min_alpha : float, optional
            The first and the last learning rate. By default they are the model's.
        epochs : int, optional
            The number of passes over each document. Short ones gain from more than the model's.

        Returns
        -------
        ndarray of float32
            A row for each document.
        """
        self._check_ready()
        settings = self._settings(alpha=alpha, min_alpha=min_alpha, epochs=epochs)
        if isinstance(documents, list | tuple):
            documents = [each.words if hasattr(each, "tags") else each for each in documents]
        corpus = read_like(documents, self.wv.tokenizer, self._threads(), known=self.wv.vocabulary)
        vectors = self._current_inference().vectors(
            corpus, settings.epochs, (settings.highest_rate, settings.min_alpha), self._threads()
        )
        if not padded.is_finite(vectors):
            raise DivergenceError(f"Inference diverged: the rate alpha={settings.alpha:g} is too high. Lower alpha.")
        return vectors

    def infer_vector(
        self,
        doc_words: Iterable[Word],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Floats:
        """Train a vector for one new document, as `infer_vectors` does.

        Parameters
        ----------
        doc_words : list of str or int
            Its tokens.
        alpha, min_alpha : float, optional
            The first and the last learning rate.
        epochs : int, optional
            The number of passes.

        Returns
        -------
        ndarray of float32
        """
        return self.infer_vectors([plain_words(doc_words, "doc_words")], alpha, min_alpha, epochs)[0]

    def similarity_unseen_docs(self, doc_words1: Iterable[Word], doc_words2: Iterable[Word], **options: float) -> float:
        """Compute the cosine of the inferred vectors of two documents.

        Parameters
        ----------
        doc_words1, doc_words2 : list of str or int
            Their tokens.
        **options
            Those of `infer_vector`.

        Returns
        -------
        float
        """
        return pair_cosine(*(self.infer_vector(words, **options) for words in (doc_words1, doc_words2)))  # type: ignore[arg-type]

    def _current_inference(self) -> Inference:
        """It holds copies of the weights. Once they are shared, any change to them makes new arrays."""
        self.wv.vectors, self._layer.shared()
        parts, settings = (self.wv._table.matrix, self.wv.vocabulary, self._layer, self._history), self.settings
        if (
            not self._inference
            or self._inference[1] != settings
            or any(map(operator.is_not, self._inference[0], parts))
        ):
            self._inference = parts, settings, Inference(self._snapshot())
        return self._inference[2]

    def reset_from(self, other_model: Word2Vec) -> None:
        super().reset_from(other_model)
        self.dv = KeyedVectors(self.vector_size)
        self._add_tags(list(getattr(other_model, "dv", ())))

    reset_from.__doc__ = Word2Vec.reset_from.__doc__

    def _corpus(self, sentences: Sentences | None, corpus_file: PathLike | None) -> Corpus:
        if isinstance(sentences, TaggedLineDocument) and corpus_file is None:
            return super()._corpus(None, sentences.source)
        was_read = self._read_once is not None and self._read_once[0] is sentences
        if was_read or isinstance(sentences, Corpus | str) or not isinstance(sentences, Iterable):
            return super()._corpus(sentences, corpus_file)
        first = list(itertools.islice(unread := iter(sentences), 1))
        documents = itertools.chain(first, unread)
        if not (first and hasattr(first[0], "tags")):
            return super()._corpus(documents if isinstance(sentences, Iterator) else sentences, corpus_file)
        tags: list[Word | tuple[Word, ...]] = []
        return super()._corpus(untagged(documents, tags), corpus_file)._identified(tags)  # type: ignore[arg-type]

    def _add_tags(self, tags: list[Word]) -> None:
        new = [tag for tag in dict.fromkeys(tags) if tag not in self.dv.key_to_index]
        new.sort(key=lambda tag: (1, 0) if isinstance(tag, str) else (0, tag))
        padded.require_matrices(3, len(self.dv) + len(new), self.vector_size)
        seed = seeds.of_position(self.settings.seed, len(self.dv))
        self.dv.add_vectors(new, seeds.uniform(seed, len(new), self.vector_size, 1 / self.vector_size))

    def _count_words(
        self, corpus: Corpus, update: bool, rule: TrimRule | None, settings: Word2VecSettings, edition: int
    ) -> None:
        if update and corpus.document_ids is None and len(self.dv):
            raise InputError(
                "These documents have no tags, and their numbers from 0 are taken. Give them as TaggedDocument."
            )
        super()._count_words(corpus, update, rule, settings, edition)
        self.dv = self.dv if update else KeyedVectors(self.vector_size)
        self._add_tags(_tags_in(corpus)[0])

    def _tags_of(self, corpus: Corpus) -> Tags:
        if self.deterministic or self.backend != "cpu":
            raise InputError("Doc2Vec trains only on threads. For the same bits in each run, use workers=1.")
        if self.dv.vector_size != self.vector_size or self.dv._lockf() is not None:
            raise ShapeError("dv must keep the model's vector_size, and its vectors cannot be frozen.")
        tags, counts = _tags_in(corpus)
        if corpus.document_ids is None and len(tags) != len(self.dv):
            raise InputError(
                f"These {len(tags):,} documents have no tags, and the model has {len(self.dv):,}, so numbers from 0 "
                "may belong to other documents. Give them as TaggedDocument."
            )
        if (rows := self.dv.vocabulary.matching_ids(tags)).min(initial=0) < 0:
            raise InputError(
                f"The tag {tags[rows.argmin()]!r:.60} has no vector. Call build_vocab with update=True first."
            )
        ends, sentences = counts.cumsum(), np.diff(corpus.document_offsets)
        spans = np.stack([ends - counts, ends], axis=1).repeat(sentences, axis=0)
        return Tags(spans, rows, self.dv.vectors, are_alone=bool(self.sg) and not self.dbow_words)

    def _snapshot_for_training(self) -> Snapshot:
        return dataclasses.replace(
            super()._snapshot_for_training(), tag_vectors=self.dv.vectors.astype(np.float32, copy=False)
        )

    def _keep_inputs(self, result: Trained) -> None:
        super()._keep_inputs(result)
        assert result.extra_rows is not None
        added = self.dv.vectors[len(result.extra_rows) :]  # By a callback.
        self.dv._hold(
            self.dv.vocabulary, np.concatenate([result.extra_rows, added]) if len(added) else result.extra_rows
        )

    def _state(self) -> State:
        return super()._state() | {"dv": copy.copy(self.dv), "_inference": None}

    def _saved(self) -> tuple[storage.Facts, storage.Parts]:
        facts, parts = super()._saved()
        return facts, parts | {
            "tags": self.dv.index_to_key,
            "tag_vectors": self.dv.vectors.astype(np.float32, copy=False),
        }

    @classmethod
    def _empty(cls, options: storage.Facts) -> "Doc2Vec":
        return cls(dm=not options.pop("sg"), **options)

    def _restore(self, saved: storage.Saved) -> None:
        super()._restore(saved)
        tags = Vocabulary(saved.words("tags"))
        self.dv = KeyedVectors._holding(tags, saved.mapped("tag_vectors", np.float32, len(tags), None))
