"""Text as flat arrays of word ids, which every method reads."""

import dataclasses
import os
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from fastvec._kernels.text import Counts, Ids, Offsets, numbering
from fastvec.runtime import checks, machine, parallel, storage
from fastvec.runtime.errors import InputError, InputTypeError, NoWordsError
from fastvec.runtime.files import PathLike
from fastvec.runtime.pickling import Pickled
from fastvec.text import id_arrays, sources
from fastvec.text.builder import Numbered, corpus_spool, matrix_rows, number_rows, number_sentences
from fastvec.text.choice import TokenizerChoice
from fastvec.text.joining import join_phrases
from fastvec.text.lines import LineSentence, Text8Corpus
from fastvec.text.selection import Selection
from fastvec.text.tables.frames import arrow_column
from fastvec.text.tokenizer import Joins, Tokenizer, TokenizerLike, load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import BYTES_PER_WORD, Vocabulary, Word

TASK_TOKENS = 1 << 22
MAX_ID = 2**31 - 2


@dataclasses.dataclass(frozen=True, init=False, repr=False, eq=False)
class Corpus(Pickled):
    """Tokenised text, held as flat arrays of word ids. Every model and every count reads one.

    Build it with `from_files`, `from_texts`, `from_tokens` or `from_ids`. `len(corpus)` is the number of sentences, and
    iterating gives each sentence as a list of words. A corpus cannot be changed.

    A line or a string is a document, even an empty one, so it has a row in a bag of words and counts in TF-IDF's number
    of documents. A document is one sentence, unless it was read with `split_sentences=True`. Windows and n-grams never
    cross the end of a sentence.

    `min_count` or `vocabulary` leaves words out of the vocabulary. Such a word stays in `ids`, and each method has its
    own way with it:

    - In `cooccurrence` and `PpmiSvd` it keeps its place, so distances are those of the text.
    - word2vec and GloVe skip it, so its two neighbours become adjacent.
    - No n-gram feature spans it.
    - Language models read it as `<unk>`.

    A corpus that passes the memory budget of `configure` moves to disk by itself. There is no limit on the number of
    tokens, except 2³¹ − 1 where n-grams are counted. Only memory limits the length of a token or a line.

    Attributes
    ----------
    ids : ndarray of int32
        The id of every token, in the order of the text.
    offsets : ndarray of int64
        The bounds of the sentences: sentence `i` is `ids[offsets[i]:offsets[i + 1]]`.
    document_offsets : ndarray of int64
        The bounds of the documents: document `i` has the sentences from `document_offsets[i]` up to, but not including,
        `document_offsets[i + 1]`.
    vocabulary : Vocabulary
        The words that are kept, and their counts.
    other_words : list
        The words that are left out. Their ids follow the vocabulary's, from `len(vocabulary)` on.
    tokenizer : Tokenizer or None
        The rules that the text was read with. Token lists and ids have none.
    document_ids : list or None
        Each document's value in the `id_column` of `from_files`, if one was named.

    Examples
    --------
    >>> corpus = fastvec.Corpus.from_texts(["To be, or not to be."])
    >>> corpus.vocabulary.words, corpus.ids.tolist()
    (['to', 'be', 'or', 'not'], [0, 1, 2, 3, 0, 1])
    """

    __module__ = "fastvec"

    ids: Ids
    offsets: Offsets
    document_offsets: Offsets
    vocabulary: Vocabulary
    other_words: list[Word]
    tokenizer: Tokenizer | None
    document_ids: list[Word] | None = None

    def __init__(self, *_: object, **__: object) -> None:
        raise InputTypeError("Build a corpus with Corpus.from_files, from_texts, from_tokens or from_ids.")

    @classmethod
    def _holding(cls, text: Numbered, other_words: list[Word], tokenizer: Tokenizer | None) -> "Corpus":
        """Kernels trust the offsets, so they must have been checked."""
        corpus = cls.__new__(cls)
        arrays = checks.read_only(text.ids), checks.read_only(text.offsets), checks.read_only(text.document_offsets)
        fields = [*arrays, text.words, other_words, tokenizer, None]
        vars(corpus).update(zip(Corpus.__annotations__, fields, strict=True))
        return corpus

    def _identified(self, document_ids: list[Word] | None) -> "Corpus":
        """For a corpus that nothing else holds yet."""
        vars(self)["document_ids"] = document_ids
        return self

    @classmethod
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        column: str | int | None = None,
        id_column: str | int | None = None,
        as_text: bool = False,
        tokenizer: TokenizerLike | None = None,
        lowercase: bool | None = None,
        split_sentences: bool = False,
        simplify: bool | None = None,
        stem: str | None = None,
        encoding: str = "utf-8-sig",
        min_count: int = 1,
        order: str = "frequency",
        vocabulary: Iterable[Word] | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> "Corpus":
        """Read and tokenise text files or tables. Each line, or each row of a table, is a document.

        A file is a table if its name ends in `.csv`, `.tsv`, `.jsonl`, `.ndjson`, `.json` or `.parquet`, or if a column
        is named. A column of lists is taken as tokens, as in `from_tokens`.

        Without a `tokenizer`, text is cut into `"words"`, and item ids such as `SKU-12-34` are cut at `"whitespace"`. A
        sample from all over the text decides. It holds item ids if some of what stands between its spaces has
        punctuation inside, and nearly all the rest has digits. A text without sentence punctuation also holds ids if a
        fifth of it is codes such as `SKU-12-34`, or if three fifths are names such as `red-shirt`.

        Parameters
        ----------
        paths : str, path or list of them
            Files (plain, `.gz`, `.bz2` or `.xz`), URLs that smart_open knows, folders, or `"-"` for stdin. A folder is
            read in the order of its names, without hidden files.
        column : str or int, optional
            The table's column with the text. It may be left out if only one column holds text. A number counts from 1,
            and says that a CSV or TSV file has no header.
        id_column : str or int, optional
            The column whose values become `document_ids`.
        as_text : bool
            Whether to read every file as plain lines, whatever its name.
        tokenizer : str, callable or Tokenizer, optional
            A name that `Tokenizer.create` lists, such as `"words"` or `"whitespace"`; a function that returns a
            document's tokens; or the tokeniser of a corpus or a model, such as `model.wv.tokenizer`. By default the
            text chooses. A saved corpus or model does not keep a function.
        lowercase : bool, optional
            Whether to put the text in lower case. By default all tokenisers do, except `"whitespace"` and a function.
        split_sentences : bool
            Whether to end a sentence after `.`, `!` or `?` before a space, and after `。`, `！` or `？`. Otherwise a
            document is one sentence.
        simplify : bool, optional
            Whether to read traditional Chinese as simplified. By default `"jieba"` does. So do the other named
            tokenisers, except `"whitespace"`, if the text is Chinese and has both scripts.
        stem : str, optional
            A language such as `"english"`, by whose rules to cut words to their stems. It needs the extra `stem`.
        encoding : str
            The encoding of the files. The default is UTF-8, with or without a byte order mark.
        min_count : int
            Leave the words that occur less often than this out of the vocabulary.
        order : {"frequency", "first-seen"}
            How ids are given: by falling count with ties by first appearance, or by first appearance alone.
        vocabulary : iterable of str or int, optional
            The words to keep, in the order of their ids. It cannot be combined with `min_count`.
        workers : int, optional
            The number of threads, up to 4,096. `None` or -1 is every core that the process may use. The result does not
            depend on it.
        progress : bool, optional
            Whether to show a progress bar. By default there is one only on a terminal.

        Returns
        -------
        Corpus
            The tokenised text.

        Raises
        ------
        InputError
            If a file is not valid in its encoding, or if there are no words. Without a `tokenizer`, item ids with
            commas or quotes between them are refused too. So is stdin if its first 4 MB need another tokeniser than the
            whole does, since it cannot be read again.

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("notes.txt").write_text("Green tea.\\nBlack tea, please!\\n")
        >>> list(fastvec.Corpus.from_files("notes.txt"))
        [['green', 'tea'], ['black', 'tea', 'please']]
        """
        choice = TokenizerChoice(tokenizer, lowercase, split_sentences, simplify, stem)
        selection, workers = Selection(min_count, order, vocabulary), parallel.resolve_workers(workers)
        source = sources.Files(paths, encoding, column, id_column, as_text)
        if not source.holds_lists():
            return cls._read(source, choice, selection, workers, progress)._identified(source.document_ids)
        if (
            (isinstance(tokenizer, str) and tokenizer != "whitespace")
            or lowercase
            or split_sentences
            or simplify
            or stem
        ):
            raise InputError(f"The column of {source.name} holds lists of tokens, so no tokeniser can apply.")
        text = number_rows(source.token_rows())
        return cls._selected(text, selection, None, workers, source.name)._identified(source.document_ids)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        tokenizer: TokenizerLike | None = None,
        lowercase: bool | None = None,
        split_sentences: bool = False,
        simplify: bool | None = None,
        stem: str | None = None,
        min_count: int = 1,
        order: str = "frequency",
        vocabulary: Iterable[Word] | None = None,
        workers: int | None = None,
    ) -> "Corpus":
        """Tokenise strings. Each is a document, whatever line breaks it holds.

        Without a `tokenizer`, the text chooses between `"words"` and `"whitespace"`, as `from_files` describes.

        Parameters
        ----------
        texts : iterable of str
            A list, a generator, or one column of an array or a data frame. A column in Arrow's layout (pandas, Polars,
            Hugging Face `datasets`) is read from its buffers.
        tokenizer : str, callable or Tokenizer, optional
            A name such as `"words"`, a function or a model's tokeniser, as in `from_files`.
        lowercase : bool, optional
            Whether to put the texts in lower case. By default the tokeniser decides.
        split_sentences : bool
            Whether punctuation ends a sentence. Otherwise each text is one sentence.
        simplify : bool, optional
            Whether to read traditional Chinese as simplified. The default is that of `from_files`.
        stem : str, optional
            A language such as `"english"`, by whose rules to cut words to their stems. It needs the extra `stem`.
        min_count : int
            The least count that a word needs to be in the vocabulary.
        order : {"frequency", "first-seen"}
            Whether words are numbered by falling count or by first appearance.
        vocabulary : iterable of str or int, optional
            The words to keep, in the order of their ids, in place of `min_count`.
        workers : int, optional
            The number of threads. `None` or -1 is every core that the process may use.

        Returns
        -------
        Corpus
            The tokenised text.

        Raises
        ------
        InputError
            If a text is not a string, or if there are no words. A generator is refused if its first 4 MB need another
            tokeniser than the whole does, since it cannot be read again.

        Examples
        --------
        >>> corpus = fastvec.Corpus.from_texts(["Tea is hot. Milk is not."], split_sentences=True, min_count=2)
        >>> list(corpus)
        [['tea', 'is', 'hot'], ['milk', 'is', 'not']]
        >>> corpus.vocabulary.words, corpus.other_words
        (['is'], ['tea', 'hot', 'milk', 'not'])
        """
        choice = TokenizerChoice(tokenizer, lowercase, split_sentences, simplify, stem)
        selection, workers = Selection(min_count, order, vocabulary), parallel.resolve_workers(workers)
        return cls._read(sources.Texts(texts), choice, selection, workers, progress=False)

    @classmethod
    def from_tokens(
        cls,
        sentences: Iterable[Iterable[Word]],
        *,
        min_count: int = 1,
        order: str = "frequency",
        vocabulary: Iterable[Word] | None = None,
        workers: int | None = None,
    ) -> "Corpus":
        """Take lists of tokens as they are. Each list is a document of one sentence.

        Parameters
        ----------
        sentences : iterable of lists of str or int
            They are read once, so a generator will do. Integers, such as item ids or graph nodes, stay integers.
            A data frame's column of lists and a matrix of integers are read without a Python object for each token.
        min_count : int
            The least count that a token needs to be in the vocabulary.
        order : {"frequency", "first-seen"}
            Whether tokens are numbered by falling count or by first appearance.
        vocabulary : iterable of str or int, optional
            The tokens to keep, in the order of their ids, in place of `min_count`.
        workers : int, optional
            The number of threads. `None` or -1 is every core that the process may use.

        Returns
        -------
        Corpus
            The tokens as ids.

        Examples
        --------
        >>> fastvec.Corpus.from_tokens([[17, 4, 17], [4, 17, 9]]).vocabulary.words
        [17, 4, 9]
        """
        selection, workers = Selection(min_count, order, vocabulary), parallel.resolve_workers(workers)
        backed = arrow_column(sentences)
        if isinstance(sentences, str | bytes | os.PathLike) or not isinstance(sentences, Iterable):
            raise InputTypeError(
                f"Expected lists of tokens, not {sentences!r:.40}. "
                "For a path use Corpus.from_files, and for strings of text Corpus.from_texts."
            )
        if backed and backed.holds_lists:
            text = number_rows(backed.token_rows())
        elif (
            isinstance(sentences, np.ndarray)
            and sentences.dtype.kind in "iu"
            and sentences.ndim == 2
            and sentences.size
        ):
            text = number_rows(matrix_rows(np.asarray(sentences)))
        else:
            text = number_sentences((sentence, True) for sentence in backed or sentences)  # type: ignore[misc]
        return cls._selected(text, selection, None, workers, "the sentences")

    @classmethod
    def from_ids(
        cls, ids: ArrayLike, offsets: ArrayLike | None = None, *, words: Iterable[Word] | None = None
    ) -> "Corpus":
        """Use an array of ids as it is. Each sentence is a document.

        Parameters
        ----------
        ids : array_like of int
            A flat array, or a matrix with a sentence in each row. A contiguous int32 array is not copied.
        offsets : array_like of int, optional
            The bounds of the sentences in a flat array, from 0 to `len(ids)`. By default it is one sentence.
        words : iterable of str or int, optional
            The word of each id. By default each id is its own word.

        Returns
        -------
        Corpus
            A corpus whose vocabulary keeps the given ids.

        Examples
        --------
        >>> list(fastvec.Corpus.from_ids([1, 0, 2, 0], [0, 2, 4], words=["tea", "green", "black"]))
        [['green', 'tea'], ['black', 'tea']]
        """
        ids = id_arrays.integers("ids", ids)
        if ids.ndim != 1 and (ids.ndim != 2 or offsets is not None):
            raise InputError(f"ids must be flat, or a matrix without offsets, not of shape {ids.shape}.")
        if offsets is None:
            offsets = np.arange(len(np.atleast_2d(ids)) + 1) * ids.shape[-1]
        ids = ids.reshape(-1)
        # Kernels trust the offsets, so none may change.
        offsets = id_arrays.checked_offsets("offsets", offsets, len(ids)).copy()
        if words is None:
            size = id_arrays.check_ids(ids, MAX_ID) + 1
            advice = "For scattered ids, use Corpus.from_tokens."
            machine.require_memory(size * BYTES_PER_WORD, f"A vocabulary of all ids up to {size - 1:,}", advice)
            names: list[Word] = list(range(size))
        else:
            names = Vocabulary(words).words
            id_arrays.check_ids(ids, len(names))
        ids = np.ascontiguousarray(ids, np.int32)
        vocabulary = Vocabulary.unchecked(names, _counted(ids, len(names)))
        return cls._holding(Numbered(ids, offsets, np.arange(len(offsets)), vocabulary), [], None)

    @classmethod
    def _read(
        cls, source: sources.Source, choice: TokenizerChoice, selection: Selection, workers: int, progress: bool | None
    ) -> "Corpus":
        text, tokenizer = choice.read(source, selection.fixed, workers, progress)
        if selection.fixed is None:
            tokenizer.check_segmented(text.words.words, text.words.counts)
        else:
            tokenizer.check_spellings(selection.fixed)
        for joins in tokenizer.phrases:
            text = join_phrases(*text[:3], text.words.words, joins, workers)
        return cls._selected(text, selection, tokenizer, workers, source.name)

    @classmethod
    def _selected(
        cls, text: Numbered, selection: Selection, tokenizer: Tokenizer | None, workers: int, name: str = ""
    ) -> "Corpus":
        if selection.fixed is None and not len(text.ids):
            raise NoWordsError(f"There are no words in {name}.")
        vocabulary, other_words, new_ids = selection.apply(text.words)
        if new_ids is not None:
            tasks = parallel.spans(len(text.ids), TASK_TOKENS)
            parallel.run(lambda _, span: numbering.renumber(text.ids[slice(*span)], new_ids), tasks, workers)
        return cls._holding(text._replace(words=vocabulary), other_words, tokenizer)

    def check_ids(self) -> None:
        """For kernels that trust the ids: the array given to ``from_ids`` may have changed since."""
        id_arrays.check_ids(self.ids, len(self.vocabulary) + len(self.other_words))

    def _joined(self, joins: Joins, workers: int) -> "Corpus":
        self.check_ids()
        text = join_phrases(self.ids, self.offsets, self.document_offsets, self.all_words, joins, workers)
        tokenizer = self.tokenizer or Tokenizer.create("whitespace")
        tokenizer = dataclasses.replace(tokenizer, phrases=(*tokenizer.phrases, joins))
        selection = Selection(vocabulary=None if len(text.ids) else ())
        return self._selected(text, selection, tokenizer, workers)._identified(self.document_ids)

    def respelled(self, spellings: list[Word], workers: int) -> "Corpus":
        """With these words in place of ``all_words``, and equal ones as one. A corpus that needs no change stays."""
        if not len(self.ids) or spellings == self.all_words:
            return self
        self.check_ids()
        ids = corpus_spool(np.int32)
        for start, stop in parallel.spans(len(self.ids), TASK_TOKENS):
            ids.append(self.ids[start:stop].copy())
        words = Vocabulary.unchecked(self.all_words, self.id_counts())
        text = Numbered(ids.finish(), self.offsets, self.document_offsets, words).respelled(spellings)
        kept = list(dict.fromkeys(spellings[: len(self.vocabulary)]))
        return self._selected(text, Selection(vocabulary=kept), self.tokenizer, workers)._identified(self.document_ids)

    def id_counts(self) -> Counts:
        """Count every id, those of ``other_words`` too."""
        return _counted(self.ids, len(self.vocabulary) + len(self.other_words))

    @property
    def all_words(self) -> list[Word]:
        """The word of every id: the vocabulary's words, and then those that are left out."""
        return self.vocabulary.words + self.other_words

    @property
    def longest_sentence(self) -> int:
        """The number of tokens in the longest sentence."""
        return id_arrays.step_range(self.offsets)[1]

    def __len__(self) -> int:
        """The number of sentences."""
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[Word]]:
        """The sentences, as lists of words."""
        words = self.all_words
        for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [words[word] for word in self.ids[start:end].tolist()]

    def __getitem__(self, sentence: int | slice) -> list[Word] | list[list[Word]]:
        """A sentence as a list of words, or a list of some sentences."""
        if isinstance(sentence, slice):
            return [self._sentence(number) for number in range(len(self))[sentence]]
        return self._sentence(range(len(self))[sentence])

    def _sentence(self, number: int) -> list[Word]:
        words, ids = self.vocabulary.words, self.ids[self.offsets[number] : self.offsets[number + 1]].tolist()
        return [words[word] if word < len(words) else self.other_words[word - len(words)] for word in ids]

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids):,} tokens, {len(self):,} sentences and {len(self.vocabulary):,} words>"

    def frequent_words(self, min_count: int) -> tuple[Vocabulary, Ids]:
        """The words seen ``min_count`` times, most frequent first, and each of this corpus's ids there, or -1."""
        kept = self.vocabulary.frequent_ids(max(checks.integer("min_count", min_count, 0), 1))
        return self.vocabulary.subset(kept)

    def ids_in(self, vocabulary: Vocabulary) -> Ids:
        """For each id of this corpus, the id of the same word in another vocabulary, or -1."""
        return vocabulary.matching_ids(self.all_words)

    def fingerprint(self) -> str:
        """A checksum of the sentences, as ids."""
        return storage.digest(self.ids, self.offsets)

    def save(self, path: PathLike) -> None:
        """Write the corpus as a folder, so that many runs need to tokenise the text only once.

        Parameters
        ----------
        path : str or path
            The folder. If it exists, it must be empty or hold a corpus, which is replaced.

        Examples
        --------
        >>> fastvec.Corpus.from_texts(["green tea"]).save("tokens")
        >>> list(fastvec.Corpus.load("tokens"))
        [['green', 'tea']]
        """
        settings, parts = saved_tokenizer(self.tokenizer)
        parts |= {"ids": self.ids, "offsets": self.offsets, "document_offsets": self.document_offsets}
        parts |= {"words": self.vocabulary.words, "counts": self.vocabulary.counts, "other_words": self.other_words}
        parts["document_ids"] = self.document_ids
        storage.save(path, "Corpus", settings | {"tokens": len(self.ids), "sentences": len(self)}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "Corpus":
        """Open a saved corpus by memory map, and check that it has not changed.

        Parameters
        ----------
        path : str or path
            A folder that `save` or the command `fastvec tokenize` wrote.

        Returns
        -------
        Corpus
            The corpus, with its tokeniser.

        Raises
        ------
        InputError
            If the folder is damaged, or holds something else.
        """
        with storage.opened(path, "Corpus", verify=True) as saved:
            vocabulary = Vocabulary(saved.words("words"), saved.array("counts", np.int64, None))
            other_words, ids = saved.words("other_words"), saved.array("ids", np.int32, None)
            id_arrays.check_ids(ids, len(vocabulary) + len(other_words))
            offsets = id_arrays.checked_offsets("offsets", saved.array("offsets", np.int64, None), len(ids))
            documents = saved.array("document_offsets", np.int64, None)
            id_arrays.checked_offsets("document_offsets", documents, len(offsets) - 1)
            corpus = cls._holding(Numbered(ids, offsets, documents, vocabulary), other_words, load_tokenizer(saved))
            return corpus._identified(saved.words("document_ids") if saved.has("document_ids") else None)


def _counted(ids: Ids, size: int) -> Counts:
    counts = np.zeros(size, np.int64)
    numbering.count(ids, counts)
    return counts


Sentences = Corpus | Iterable[Iterable[Word]]


def as_corpus(sentences: Sentences, workers: int | None = None, vocabulary: Iterable[Word] | None = None) -> Corpus:
    """A corpus stays as it is. With ``vocabulary=()``, other sentences may be without a single word."""
    if isinstance(sentences, Corpus):
        return sentences
    if isinstance(sentences, LineSentence) and (path := sentences.plain_path) is not None:
        return Corpus.from_files(path, as_text=True, tokenizer="whitespace", vocabulary=vocabulary, workers=workers)
    if isinstance(sentences, Text8Corpus):
        read = Corpus.from_files(
            sentences.fname, as_text=True, tokenizer="whitespace", vocabulary=vocabulary, workers=workers
        )
        offsets = np.append(np.arange(0, len(read.ids), sentences.max_sentence_length), len(read.ids))
        text = Numbered(read.ids, offsets, np.arange(len(offsets)), read.vocabulary)
        return Corpus._holding(text, read.other_words, read.tokenizer)
    return Corpus.from_tokens(sentences, vocabulary=vocabulary, workers=workers)
