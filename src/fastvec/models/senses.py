"""One vector for each meaning of a word. ``sense_clusters`` has the method."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import Counts, Ids, Offsets, numbering
from fastvec.formats.results import ResultTable
from fastvec.models import sense_clusters
from fastvec.models.sense_clusters import CLUSTERS, LEAST_CONTEXTS, Contexts, Places
from fastvec.runtime import checks, parallel, storage
from fastvec.runtime.errors import InputError, NoWordsError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled, State
from fastvec.runtime.sparse import is_sparse
from fastvec.text.builder import Numbered, corpus_spool
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import Documents, read_like
from fastvec.text.selection import Selection
from fastvec.text.vocabulary import Vocabulary, Word, plain_words
from fastvec.training import padded
from fastvec.training.windows.more_text import counts_by_model_id
from fastvec.vectors.alignment import vectors_of
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Floats
from fastvec.vectors.plots import Dot, draw_dots
from fastvec.vectors.search.cosine import cosine_topk

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SAMPLED_CONTEXTS = 500  # Of one word.
TASK_CONTEXTS, TASK_TOKENS = 1 << 13, 1 << 15
NEAREST_WORDS = 8
MOST_PLOTTED_WORDS = 20


class Sense(NamedTuple):
    name: Word
    share: float
    nearest: list[Word]


class Senses(Pickled):
    """The senses of each word, found by clustering its contexts in a text. Most words have one.

    `senses[word]` lists them as a `ResultTable`, commonest first. Each row has a `name` such as `"bank#2"`, its `share`
    of the word's occurrences, and its `nearest` words. A word with one sense keeps its own name. The same vectors and
    text always give the same senses.

    Parameters
    ----------
    model : KeyedVectors, or a model that has them as `wv`
        Dense word vectors from any method or file.
    corpus : Corpus, iterable of token lists, or iterable of str
        The text. It need not be the one that the vectors learnt from. A context stays within its document.
    min_count : int
        A word that the text has less often keeps one sense. A sense needs 35 occurrences whatever this is.
    words : list of str or int, optional
        The only words to find senses for, which is quicker.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Attributes
    ----------
    wv : KeyedVectors
        The word vectors, as they were when the senses were found.

    Raises
    ------
    InputError
        If the text shares no words with the vectors.

    Examples
    --------
    >>> vectors = {"bank": [1, 1, 0], "loan": [1, 0, 0], "river": [0, 1, 0], "sun": [-1, -1, 1], "moon": [-1, -1, -1]}
    >>> wv = fastvec.KeyedVectors.from_matrix(list(vectors), list(vectors.values()))
    >>> senses = fastvec.Senses(wv, ["bank loan", "bank loan", "river bank", "sun moon"] * 50)
    >>> [(sense.name, round(sense.share, 2)) for sense in senses["bank"]]
    [('bank#1', 0.67), ('bank#2', 0.33)]
    >>> senses.choose("bank", "We sat by the river.").name
    'bank#2'
    """

    __module__ = "fastvec"

    def __init__(
        self,
        model: object,
        corpus: Documents,
        *,
        min_count: int = 70,
        words: Iterable[Word] | None = None,
        workers: int | None = None,
    ) -> None:
        given, self.workers = vectors_of(model), parallel.resolve_workers(workers)
        self.min_count = checks.integer("min_count", min_count)
        if is_sparse(given.vectors):
            raise InputError("Senses need dense vectors. Make them first, as PpmiSvd does.")
        self.wv = KeyedVectors._holding(given.vocabulary, given.vectors, given.tokenizer)
        text, word_of, bounds = self._read(corpus)
        self._counts = counts_by_model_id(text, word_of, len(self.wv))
        if np.count_nonzero(self._counts) < 2:
            raise NoWordsError("The text shares fewer than two words with the vectors. Read it as their text was read.")
        is_chosen = self._counts >= max(self.min_count, 2 * LEAST_CONTEXTS)
        if words is not None:
            is_chosen &= np.isin(np.arange(len(self.wv)), list(map(self.wv.get_index, plain_words(words))))
        self._find(text.ids, word_of, bounds, np.where(is_chosen, SAMPLED_CONTEXTS / np.maximum(self._counts, 1), 0))

    @functools.cached_property
    def _contexts(self) -> Contexts:
        return Contexts(self.wv.vectors.astype(np.float32, copy=False), self._counts)

    def _read(self, documents: Documents) -> tuple[Corpus, Ids, Offsets]:
        """The corpus, the row of each of its ids or -1, and the bounds of its documents."""
        text = read_like(documents, self.wv.tokenizer, self.workers, for_strings="words", known=self.wv.vocabulary)
        text.check_ids()
        return text, text.ids_in(self.wv.vocabulary), text.offsets[text.document_offsets]

    def _find(self, ids: Ids, word_of: Ids, bounds: Offsets, chances: NDArray[np.float64]) -> None:
        """Each occurrence of a word has that word's chance to be among those that are clustered."""
        random, chances = np.random.default_rng(0), np.append(chances, 0)[word_of]
        spans = parallel.spans(len(ids), 64 * TASK_TOKENS)
        places = np.concatenate(
            [start + np.flatnonzero(random.random(stop - start) < chances[ids[start:stop]]) for start, stop in spans]
        )
        places = random.permutation(places)
        places = places[np.argsort(word_of[ids[places]], kind="stable")]
        sizes = np.bincount(word_of[ids[places]], minlength=len(self.wv))
        starts, by_size, contexts = (
            sizes.cumsum() - sizes,
            np.argsort(sizes)[np.count_nonzero(sizes == 0) :],
            self._contexts,
        )
        found: list[tuple[Places, Floats, Floats]] = [(sizes[:0], contexts.rows[:0], contexts.rows[:0, 0])]

        def cluster(_: int, span: tuple[int, int]) -> tuple[Places, Floats, Floats]:
            words = by_size[slice(*span)]
            is_used = np.arange(max(sizes[words].max(), CLUSTERS)) < sizes[words, None]
            sampled = np.zeros((*is_used.shape, contexts.rows.shape[1]), np.float32)
            chosen = places[(starts[words, None] + np.arange(is_used.shape[1]))[is_used]]
            sampled[is_used] = contexts.at(ids, word_of, bounds, chosen)
            centres, counts = sense_clusters.senses(sampled, contexts.rows[words])
            is_kept = (counts > 0) & (np.count_nonzero(counts, axis=1) > 1)[:, None]
            return (
                words[is_kept.nonzero()[0]],
                centres[is_kept],
                (counts / counts.sum(axis=1, keepdims=True).clip(1))[is_kept],
            )

        with parallel.blas_threads(1):
            tasks = parallel.balanced(np.append(0, sizes[by_size].cumsum()), TASK_CONTEXTS)
            parallel.run(cluster, tasks, self.workers, found.append)
        owners, centres, shares = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort([-shares, owners])
        self._owners, self._centres, self._shares = owners[order], centres[order], shares[order].astype(np.float32)

    def __repr__(self) -> str:
        return f"<Senses: {len(np.unique(self._owners)):,} of {len(self.wv):,} words have several>"

    def _senses_of(self, row: int) -> slice:
        return slice(*self._owners.searchsorted([row, row + 1]))

    def _vectors_of(self, row: int) -> Floats:
        """A word's senses among the contexts. For a word that has one, that is its own vector."""
        centres = self._centres[self._senses_of(row)]
        return centres if len(centres) else self._contexts.rows[[row]]

    def __contains__(self, word: Word) -> bool:
        return self.wv.has_index_for(word)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.wv.index_to_key)

    def __getitem__(self, word: Word) -> ResultTable[Sense]:
        row = self.wv.get_index(word)
        word, own, rows = self.wv.index_to_key[row], self._senses_of(row), self._contexts.rows
        is_split = own.start < own.stop
        names = [f"{word}#{number + 1}" for number in range(own.stop - own.start)] if is_split else [word]
        is_shown = np.append(self._counts >= min(self.min_count, np.sort(self._counts)[-2]), False)
        is_shown[row] = False
        nearest = cosine_topk(self._vectors_of(row), rows, NEAREST_WORDS, allowed=is_shown)[1]
        lists = [self.wv.vocabulary.take(each).words for each in nearest]
        return ResultTable(map(Sense, names, self._shares[own].tolist() if is_split else [1.0], lists), Sense._fields)

    def _nearest_senses(self, rows: Ids, contexts: Floats) -> Places:
        """For occurrences of words that have several senses. In a tie the commoner wins."""
        firsts, stops = self._owners.searchsorted(rows), self._owners.searchsorted(rows, "right")
        best, highest = firsts.copy(), np.full(len(rows), -2, np.float32)
        for number in range(CLUSTERS):
            having = np.flatnonzero(firsts + number < stops)
            scores = np.einsum("ij,ij->i", contexts[having], self._centres[firsts[having] + number])
            better = having[is_better := scores > highest[having]]
            best[better], highest[better] = firsts[better] + number, scores[is_better]
        return best

    def choose(self, word: Word, context: str | Iterable[Word]) -> Sense:
        """Pick the sense that a word has in a context.

        Parameters
        ----------
        word : str or int
            A word that has a vector.
        context : str or list of tokens
            If it has the word, the words nearest to its first occurrence weigh most. Without any known word, it gives
            the commonest sense.

        Returns
        -------
        tuple
            That sense's row of `senses[word]`.
        """
        row, listed = self.wv.get_index(word), self[word]
        if len(listed) == 1:
            return listed[0]
        text, word_of, bounds = self._read([context if isinstance(context, str) else plain_words(context, "context")])
        if len(places := np.flatnonzero(word_of[text.ids] == row)):
            vector = self._contexts.at(text.ids, word_of, bounds, places[:1])
        else:
            vector = self._contexts.of_words(word_of[text.ids][None], np.ones(1, np.float32))
        return listed[int(self._nearest_senses(np.array([row]), vector)[0] - self._owners.searchsorted(row))]

    def tag(self, corpus: Documents) -> Corpus:
        """Mark each word that has several senses with the one that it has there, as in `bank#2`.

        Parameters
        ----------
        corpus : Corpus, iterable of token lists, or iterable of str
            Any text.

        Returns
        -------
        Corpus
            A new corpus, in order of frequency. A model that is trained on it learns a vector for each sense.

        Raises
        ------
        InputError
            If the text already has a token that is spelled like one of the senses.
        """
        (text, word_of, bounds), contexts = self._read(corpus), self._contexts
        numbers = np.arange(len(self._owners)) - self._owners.searchsorted(self._owners) + 1
        names = [
            f"{self.wv.index_to_key[row]}#{number}"
            for row, number in zip(self._owners.tolist(), numbers.tolist(), strict=True)
        ]
        if taken := set(names).intersection(words := text.all_words):
            raise InputError(f"The text has the token {min(taken)!r:.60} already. Is it tagged?")
        is_split, tagged = np.isin(word_of, self._owners), corpus_spool(np.int32)

        def mark(_: int, span: tuple[int, int]) -> Ids:
            ids = text.ids[slice(*span)].copy()
            places = np.flatnonzero(is_split[ids])
            found = contexts.at(text.ids, word_of, bounds, span[0] + places)
            ids[places] = len(words) + self._nearest_senses(word_of[ids[places]], found)
            return ids

        parallel.run(mark, parallel.spans(len(text.ids), TASK_TOKENS), self.workers, tagged.append)
        return _corpus_of(tagged.finish(), [*words, *names], text, self.workers)

    def plot(self, words: Iterable[Word], path: PathLike | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw each sense of some words with its nearest words, as `plot_words` draws words.

        Parameters
        ----------
        words : list of str or int
            At most 20.
        path : str or path, optional
            Where to save the picture, as `.png`, `.svg` or `.pdf`.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
        """
        chosen, rows, dots = plain_words(words), self._contexts.rows, []
        checks.integer("The number of words", len(chosen), 1, MOST_PLOTTED_WORDS)
        pairs = (
            pair for word in chosen for pair in zip(self[word], self._vectors_of(self.wv.get_index(word)), strict=True)
        )
        for group, (sense, vector) in enumerate(pairs):
            dots.append(Dot(sense.name, vector, group, True))
            dots += [Dot(near, rows[self.wv.get_index(near)], group, False) for near in sense.nearest]
        return draw_dots(dots, path, ax)

    def _state(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "_contexts"}

    def save(self, path: PathLike) -> None:
        """Save the senses with their word vectors as a folder, which `Senses.load` and `fastvec.load` open.

        Parameters
        ----------
        path : str or path
            The folder. Senses that were saved there before are replaced.
        """
        settings, parts = self.wv._saved()
        parts |= {"text_counts": self._counts, "owners": self._owners, "shares": self._shares}
        parts["centres"] = np.ascontiguousarray(self._centres[:, : self.wv.vector_size])
        storage.save(path, "Senses", settings | {"min_count": self.min_count, "senses": len(self._owners)}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "Senses":
        """Open senses that `save` wrote.

        Parameters
        ----------
        path : str or path
            The folder.

        Returns
        -------
        Senses
        """
        with storage.opened(path, "Senses", verify=True) as saved:
            senses = cls.__new__(cls)
            senses.wv, senses.workers = KeyedVectors._from_saved(saved), parallel.resolve_workers(None)
            senses.min_count = checks.integer("min_count", saved.settings["min_count"])
            senses._counts, owners = (
                saved.array("text_counts", np.int64, len(senses.wv)),
                saved.array("owners", np.int64, None),
            )
            if (np.diff(owners, prepend=0, append=len(senses.wv) - 1) < 0).any():
                raise InputError("its senses are not in the order of its words.")
            senses._owners, senses._shares = owners, saved.array("shares", np.float32, len(owners))
            senses._centres = padded.aligned_copy(
                saved.array("centres", np.float32, len(owners), senses.wv.vector_size)
            )
            return senses


def _corpus_of(ids: Ids, words: list[Word], like: Corpus, workers: int) -> Corpus:
    """With the sentences of another corpus, and only the words that occur."""
    counts: Counts = np.zeros(len(words), np.int64)
    numbering.count(ids, counts)
    vocabulary, new_ids = Vocabulary.unchecked(words, counts).subset(np.flatnonzero(counts))
    numbering.renumber(ids, new_ids)
    text, selection = (
        Numbered(ids, like.offsets, like.document_offsets, vocabulary),
        Selection(vocabulary=None if len(ids) else ()),
    )
    return Corpus._selected(text, selection, like.tokenizer, workers)._identified(like.document_ids)
