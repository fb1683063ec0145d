"""Finds the words of documents among word vectors, which may come from a tool that read text in another way."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.text import layout, numbering
from fastvec.counts.units import Units, word_units
from fastvec.runtime.pickling import Pickled
from fastvec.text import spelling, unspaced
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import peek, read_like
from fastvec.text.tokenizer import Tokenizer, TokenizerLike
from fastvec.text.vocabulary import Word
from fastvec.vectors.keyed_vectors import KeyedVectors

PUNCTUATION = "!\"'(),.:;?[]{}«»‘’“”„…"
PUNCTUATED = r"\w[^\w'’]|[^\w'’]\w"
AS_WRITTEN = Tokenizer.create("whitespace")
CASED_WORDS, LOWER_WORDS = Tokenizer.create("words", lowercase=False), Tokenizer.create("words")

Rows = NDArray[np.int32]


def _bare(field: str) -> str:
    return field.strip(PUNCTUATION).lower()


def _checked_units(texts: Iterable[str], tokenizer: Tokenizer, workers: int) -> Units:
    """With a warning if their words are clauses, since every mean would be zero."""
    source = word_units(Corpus.from_texts(texts, tokenizer=tokenizer, vocabulary=(), workers=workers))
    counts = np.zeros(len(source.names), np.int64)
    numbering.count(source.ids, counts)
    unspaced.check_segmented(source.names, counts, unspaced.SCRIPTS, refuse=False)
    return source


class WordRows(Pickled):
    """Reads documents so that as many of their words as possible are found among some vectors."""

    def __init__(self, vectors: KeyedVectors) -> None:
        self._vectors = vectors
        words = list(map(str, vectors.vocabulary))
        # A tokeniser gives standard spellings, and these are the words that the vectors have in another.
        accented = [word for word in reversed(words) if not word.isascii()]
        self._variants = {usual: word for word in accented if (usual := spelling.standard(word)) != word}
        # What ``words`` would cut up, such as SKU-12-34. Punctuation may have vectors too, but alone it is no word.
        self._punctuated = {_bare(word) for word in words if not word.isalnum() and re.search(PUNCTUATED, word)}

    def read(self, documents: Iterable[object], tokenizer: TokenizerLike | None, workers: int) -> tuple[Units, Rows]:
        """The documents' words, and the row of each different one, or -1."""
        own, (documents, are_strings) = self._vectors.tokenizer, peek(documents)
        if are_strings and tokenizer is None and own is None:
            if self._punctuated:
                return self._read_fields(documents, workers)
            source = _checked_units(documents, CASED_WORDS, workers)
            return source, self._rows(source.names, LOWER_WORDS)
        if are_strings and isinstance(tokenizer, str):
            as_written = Tokenizer.create(tokenizer, lowercase=False, simplify=False)
            source = word_units(read_like(documents, as_written, workers))
            return source, self._rows(source.names, *filter(None, (own, Tokenizer.create(tokenizer))))
        rules = Tokenizer.create(tokenizer) if callable(tokenizer) else own
        source = word_units(read_like(documents, rules, workers, known=self._vectors.vocabulary))
        return source, self._vectors.vocabulary.matching_ids(source.names)

    def _rows(self, words: Sequence[Word], *tokenizers: Tokenizer) -> Rows:
        """Each word's row as it is written, or else as the first of the tokenisers that finds it spells it."""
        rows, vocabulary = np.full(len(words), -1, np.int32), self._vectors.vocabulary
        for tokenizer in (AS_WRITTEN, *tokenizers):
            if len(unknown := np.flatnonzero(rows < 0)):
                spelled = tokenizer.normalise("\0".join([str(words[at]) for at in unknown.tolist()])).split("\0")
                found = vocabulary.matching_ids(spelled)
                if self._variants:
                    found = np.where(found < 0, vocabulary.ids(map(self._variants.get, spelled, spelled)), found)
                rows[unknown] = found
        return rows

    def _read_fields(self, texts: Iterable[str], workers: int) -> tuple[Units, Rows]:
        """What stands between spaces is one word if the vectors have it. The rest is cut up."""
        source = _checked_units(texts, AS_WRITTEN, workers)
        fields = list(map(str, source.names))
        rows = np.full(len(fields), -1, np.int32)
        whole = [at for at, field in enumerate(fields) if _bare(field) in self._punctuated]
        as_written = self._rows([fields[at] for at in whole], LOWER_WORDS)
        stripped = self._rows([fields[at].strip(PUNCTUATION) for at in whole], LOWER_WORDS)
        rows[whole] = np.where(as_written < 0, stripped, as_written)

        unknown = np.flatnonzero(rows < 0)
        rest = [fields[at] for at in unknown.tolist()]
        pieces = Corpus.from_texts(rest, tokenizer=CASED_WORDS, vocabulary=(), workers=workers)
        # Each field is a span of these ids: its own, or its pieces', which are numbered after the fields.
        ids = np.concatenate([np.arange(len(fields)), len(fields) + pieces.ids]).astype(np.int32)
        offsets = np.concatenate([np.arange(len(fields)), len(fields) + pieces.offsets])
        spans = np.arange(len(fields), dtype=np.int32)
        spans[unknown] = len(fields) + np.arange(len(unknown))
        ids, offsets = layout.gather(ids, offsets, spans)

        source = Units(ids, offsets, source.offsets, fields + pieces.all_words, uses=source.ids)
        return source, np.concatenate([rows, self._rows(pieces.all_words, LOWER_WORDS)])
