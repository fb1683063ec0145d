"""Text as flat arrays of word ids, which every method reads."""

import dataclasses
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np

from fastvec._kernels.text import numbering
from fastvec.runtime import checks, files, machine, parallel, storage
from fastvec.runtime.errors import InputError, InputTypeError, NoWordsError
from fastvec.runtime.files import PathLike
from fastvec.runtime.progress import progress_bar
from fastvec.text import chinese, id_arrays, sources
from fastvec.text.builder import CorpusBuilder, Numbered, corpus_spool
from fastvec.text.choice import Choice
from fastvec.text.joining import join_phrases
from fastvec.text.lines import LineSentence
from fastvec.text.selection import Selection
from fastvec.text.tokenizer import CALLABLE, Joins, Tokenizer, TokenizerLike, load_tokenizer, saved_tokenizer
from fastvec.text.vocabulary import BYTES_PER_WORD, Vocabulary, Word

TASK_TOKENS = 1 << 22
MAX_ID = 2**31 - 2


@dataclasses.dataclass(frozen=True, init=False, repr=False, eq=False)
class Corpus:
    """Tokenised text. Build one with a ``from_`` method.

    >>> corpus = Corpus.from_texts(["To be, or not to be."])
    >>> corpus.vocabulary.words, corpus.ids.tolist()
    (['to', 'be', 'or', 'not'], [0, 1, 2, 3, 0, 1])

    ``offsets`` bounds the sentences in ``ids``, and ``document_offsets`` the documents in ``offsets``. A word outside
    ``vocabulary`` has the id ``len(vocabulary)`` plus its place in ``other_words``.
    """

    ids: np.ndarray
    offsets: np.ndarray
    document_offsets: np.ndarray
    vocabulary: Vocabulary
    other_words: list[Word]
    tokenizer: Tokenizer | None

    def __init__(self, *_: Any, **__: Any) -> None:
        raise InputTypeError("Build a corpus with Corpus.from_files, from_texts, from_tokens or from_ids.")

    @classmethod
    def _holding(cls, arrays: Iterable[np.ndarray], *rest: Any) -> "Corpus":
        """The fields in their order. Kernels trust the offsets, so they must have been checked."""
        corpus = cls.__new__(cls)
        vars(corpus).update(zip(Corpus.__annotations__, [*map(checks.read_only, arrays), *rest], strict=True))
        return corpus

    @classmethod
    def from_files(
        cls,
        paths: PathLike | Iterable[PathLike],
        *,
        tokenizer: TokenizerLike | None = None,
        lowercase: bool | None = None,
        split_sentences: bool = False,
        simplify: bool | None = None,
        encoding: str = "utf-8-sig",
        min_count: int = 1,
        order: str = "frequency",
        vocabulary: Iterable[Word] | None = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> "Corpus":
        """Read a file, a folder, ``"-"`` for stdin, or a list of them. Each line is a document.

        Without a ``tokenizer``, text is cut into ``"words"``, and item ids such as ``SKU-12-34`` at ``"whitespace"``.
        ``simplify`` reads traditional Chinese as simplified. By default ``"jieba"`` does so, and the other named
        tokenisers but ``"whitespace"`` do where Chinese text has both scripts.
        """
        rules = Tokenizer.create(
            "words" if tokenizer is None else tokenizer, lowercase, split_sentences, simplify=simplify
        )
        selection, workers = Selection.create(min_count, order, vocabulary), parallel.resolve_workers(workers)
        names = sources.expand(paths)

        def build(blocks: Iterator[sources.Block], rules: Tokenizer) -> CorpusBuilder:
            with progress_bar("Reading", None, "words", progress) as advance:
                return CorpusBuilder.of_blocks(blocks, rules, workers, advance)

        if rules.name == CALLABLE:
            builder = CorpusBuilder()
            builder.add_documents(sources.file_lines(names, encoding), rules)
        elif callable(tokenizer):
            builder = build(sources.file_blocks(names, encoding), rules)
        else:
            builder, rules = Choice(tokenizer, lowercase, split_sentences, simplify, selection.fixed).read(
                lambda: sources.file_blocks(names, encoding),
                build,
                is_repeatable=not any(map(sources.is_stream, names)),
            )
        source = files.display_name(names[0]) if len(names) == 1 else f"the {len(names):,} files"
        return cls._assemble(builder, selection, rules, workers, source, simplify is None and not callable(tokenizer))

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        tokenizer: TokenizerLike | None = None,
        lowercase: bool | None = None,
        split_sentences: bool = False,
        simplify: bool | None = None,
        min_count: int = 1,
        order: str = "frequency",
        vocabulary: Iterable[Word] | None = None,
        workers: int | None = None,
    ) -> "Corpus":
        """Tokenise strings, as ``from_files`` does lines. Each is a document."""
        rules = Tokenizer.create(
            "words" if tokenizer is None else tokenizer, lowercase, split_sentences, simplify=simplify
        )
        selection, workers = Selection.create(min_count, order, vocabulary), parallel.resolve_workers(workers)

        def build(blocks: Iterator[sources.Block], rules: Tokenizer) -> CorpusBuilder:
            return CorpusBuilder.of_blocks(blocks, rules, workers, lambda amount, label=None: None)

        if rules.name == CALLABLE:
            builder = CorpusBuilder()
            builder.add_documents(sources.checked_texts(texts), rules)
        elif callable(tokenizer):
            builder = build(sources.text_blocks(texts), rules)
        else:
            builder, rules = Choice(tokenizer, lowercase, split_sentences, simplify, selection.fixed).read(
                lambda: sources.text_blocks(texts), build, is_repeatable=isinstance(texts, Collection)
            )
        return cls._assemble(
            builder, selection, rules, workers, "the texts", simplify is None and not callable(tokenizer)
        )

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
        """Read token lists once, as they are. Tokens are strings or integers, and each list is a document."""
        selection, workers = Selection.create(min_count, order, vocabulary), parallel.resolve_workers(workers)
        if isinstance(sentences, str | bytes | os.PathLike) or not isinstance(sentences, Iterable):
            raise InputTypeError(
                f"Expected lists of tokens, not {sentences!r:.40}. "
                "For a path use Corpus.from_files, and for strings of text Corpus.from_texts."
            )
        builder = CorpusBuilder()
        builder.add_sentences((sentence, True) for sentence in sentences)
        return cls._assemble(builder, selection, None, workers, "the sentences")

    @classmethod
    def from_ids(cls, ids: Any, offsets: Any = None, *, words: Iterable[Word] | None = None) -> "Corpus":
        """Use ids as they are; contiguous int32 is not copied. Without ``words``, each id is its own word.

        Without ``offsets``, each row of a matrix is a sentence, and a flat array is one sentence.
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
        ids, counts = np.ascontiguousarray(ids, np.int32), np.zeros(len(names), np.int64)
        numbering.count(ids, counts)
        return cls._holding((ids, offsets, np.arange(len(offsets))), Vocabulary.unchecked(names, counts), [], None)

    @classmethod
    def _assemble(
        cls,
        builder: CorpusBuilder,
        selection: Selection,
        tokenizer: Tokenizer | None,
        workers: int,
        source: str,
        may_simplify: bool = False,
    ) -> "Corpus":
        text = builder.finish()
        if tokenizer is not None:
            text, tokenizer = _in_one_script(text, tokenizer, may_simplify, selection.fixed)
        if selection.fixed is None:
            if not len(text.ids):
                raise NoWordsError(f"There are no words in {source}.")
            if tokenizer is not None:
                tokenizer.check_segmented(text.words.words, text.words.counts)
        elif tokenizer is not None:
            tokenizer.check_spellings(selection.fixed)
        for joins in tokenizer.phrases if tokenizer else ():
            text = join_phrases(*text[:3], text.words.words, joins, workers)
        return cls._selected(text, selection, tokenizer, workers)

    @classmethod
    def _selected(cls, text: Numbered, selection: Selection, tokenizer: Tokenizer | None, workers: int) -> "Corpus":
        vocabulary, other_words, new_ids = selection.apply(text.words)
        if new_ids is not None:
            tasks = parallel.spans(len(text.ids), TASK_TOKENS)
            parallel.run(lambda _, span: numbering.renumber(text.ids[slice(*span)], new_ids), tasks, workers)
        return cls._holding(text[:3], vocabulary, other_words, tokenizer)

    def check_ids(self) -> None:
        """For kernels that trust the ids: the array given to ``from_ids`` may have changed since."""
        id_arrays.check_ids(self.ids, len(self.vocabulary) + len(self.other_words))

    def _joined(self, joins: Joins, workers: int) -> "Corpus":
        self.check_ids()
        text = join_phrases(self.ids, self.offsets, self.document_offsets, self.all_words, joins, workers)
        tokenizer = self.tokenizer or Tokenizer.create("whitespace")
        tokenizer = dataclasses.replace(tokenizer, phrases=(*tokenizer.phrases, joins))
        selection = Selection.create(1, "frequency", None if len(text.ids) else ())
        return self._selected(text, selection, tokenizer, workers)

    def _respelled(self, respell: Callable[[Word], Word], workers: int) -> "Corpus":
        """With its words spelled anew, and those that become equal as one. A corpus that needs none of that stays."""
        words = self.all_words
        if not len(self.ids) or list(map(respell, words)) == words:
            return self
        self.check_ids()
        ids, counts = corpus_spool(np.int32), np.zeros(len(words), np.int64)
        for start, stop in parallel.spans(len(self.ids), TASK_TOKENS):
            ids.append(self.ids[start:stop].copy())
        numbering.count(self.ids, counts)
        text = Numbered(ids.finish(), self.offsets, self.document_offsets, Vocabulary.unchecked(words, counts))
        kept = Selection.create(1, "frequency", list(dict.fromkeys(map(respell, self.vocabulary))))
        return self._selected(text.respelled(respell), kept, self.tokenizer, workers)

    @property
    def all_words(self) -> list[Word]:
        """The word of every id: the vocabulary's, and then the others."""
        return self.vocabulary.words + self.other_words

    @property
    def longest_sentence(self) -> int:
        return id_arrays.step_range(self.offsets)[1]

    def __len__(self) -> int:
        """The number of sentences."""
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[Word]]:
        """The sentences, as lists of words."""
        words = self.all_words
        for start, end in zip(self.offsets[:-1], self.offsets[1:], strict=True):
            yield [words[word] for word in self.ids[start:end].tolist()]

    def __repr__(self) -> str:
        return f"<Corpus of {len(self.ids):,} tokens, {len(self):,} sentences and {len(self.vocabulary):,} words>"

    def frequent_words(self, min_count: int) -> tuple[Vocabulary, np.ndarray]:
        """The words seen ``min_count`` times, most frequent first, and each of this corpus's ids there, or -1."""
        kept = self.vocabulary.frequent_ids(max(checks.integer("min_count", min_count, 0), 1))
        new_ids = np.full(len(self.vocabulary), -1, np.int32)
        new_ids[kept] = np.arange(len(kept))
        return self.vocabulary.take(kept), new_ids

    def ids_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """For each id of this corpus, the id of the same word in another vocabulary, or -1."""
        return vocabulary.matching_ids(self.all_words)

    def fingerprint(self) -> str:
        """A checksum of the sentences, as ids."""
        return storage.digest(self.ids, self.offsets)

    def save(self, path: PathLike) -> None:
        settings, parts = saved_tokenizer(self.tokenizer)
        parts |= {"ids": self.ids, "offsets": self.offsets, "document_offsets": self.document_offsets}
        parts |= {"words": self.vocabulary.words, "counts": self.vocabulary.counts, "other_words": self.other_words}
        storage.save(path, "Corpus", settings | {"tokens": len(self.ids), "sentences": len(self)}, parts)

    @classmethod
    def load(cls, path: PathLike) -> "Corpus":
        """Open a saved corpus by memory map, and check that it has not changed."""
        with storage.opened(path, "Corpus", verify=True) as saved:
            vocabulary = Vocabulary(saved.words("words"), saved.array("counts", np.int64, None))
            other_words, ids = saved.words("other_words"), saved.array("ids", np.int32, None)
            id_arrays.check_ids(ids, len(vocabulary) + len(other_words))
            offsets = id_arrays.checked_offsets("offsets", saved.array("offsets", np.int64, None), len(ids))
            documents = saved.array("document_offsets", np.int64, None)
            id_arrays.checked_offsets("document_offsets", documents, len(offsets) - 1)
            return cls._holding((ids, offsets, documents), vocabulary, other_words, load_tokenizer(saved))


def _in_one_script(
    text: Numbered, tokenizer: Tokenizer, may_simplify: bool, fixed: Vocabulary | None
) -> tuple[Numbered, Tokenizer]:
    """Convert the Chinese that is still to be converted: a dictionary's words, or a text that turns out to be mixed."""
    if tokenizer.simplify:
        return text.respelled(chinese.simplified) if tokenizer.segments else text, tokenizer
    if not may_simplify or tokenizer.is_literal or (fixed is not None and not len(fixed)):
        return text, tokenizer
    # A given vocabulary may be that of a text which was converted.
    given = [word for word in fixed or () if isinstance(word, str)]
    words = text.words.words + given if given else text.words.words
    if chinese.mixes_scripts(words, text.ids) and list(map(chinese.simplified, given)) == given:
        return text.respelled(chinese.simplified), dataclasses.replace(tokenizer, simplify=True)
    return text, tokenizer


Sentences = Corpus | Iterable[Iterable[Word]]


def as_corpus(sentences: Sentences, workers: int | None = None, vocabulary: Iterable[Word] | None = None) -> Corpus:
    """A corpus stays as it is. With ``vocabulary=()``, other sentences may be without a single word."""
    if isinstance(sentences, Corpus):
        return sentences
    if isinstance(sentences, LineSentence) and sentences.is_plain_path:
        return Corpus.from_files(sentences.source, tokenizer="whitespace", vocabulary=vocabulary, workers=workers)
    return Corpus.from_tokens(sentences, vocabulary=vocabulary, workers=workers)
