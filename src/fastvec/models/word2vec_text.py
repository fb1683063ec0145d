"""Brings more text into the form of a word2vec model's own: with its phrases, and with its type of item ids."""

import re

import numpy as np

from fastvec._kernels import numbering
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary, Word

# Only what str() makes of an integer: "007" is another item than 7.
NUMERAL = re.compile("0|-?[1-9][0-9]{0,39}")


def _is_numeral(word: Word) -> bool:
    return isinstance(word, str) and NUMERAL.fullmatch(word) is not None


def numbers_like(words: list[Word], vocabulary: Vocabulary) -> list[Word]:
    """The words, with 7 for "7" or the reverse if that is how the vocabulary has all its numbers."""
    own_types = set(map(type, vocabulary.words))
    if len(own_types | set(map(type, words))) < 2:
        return words
    has_integers, has_numerals = int in own_types, any(map(_is_numeral, vocabulary.words))
    if has_integers == has_numerals:
        return words
    if has_integers:
        return [int(word) if _is_numeral(word) else word for word in words]
    return list(map(str, words))


def counts_like(seen: Vocabulary, vocabulary: Vocabulary) -> Vocabulary:
    """Words and their counts, with numbers as the vocabulary has them. Words that become one add their counts."""
    words = numbers_like(seen.words, vocabulary)
    if words == seen.words:
        return seen
    distinct = Vocabulary(dict.fromkeys(words).keys())
    counts = np.zeros(len(distinct), np.int64)
    np.add.at(counts, distinct.ids(words), seen.counts)
    return Vocabulary(distinct.words, counts)


def corpus_like(corpus: Corpus, vocabulary: Vocabulary, tokenizer: Tokenizer | None, workers: int) -> Corpus:
    """The corpus with numbers as the vocabulary has them, and with the tokeniser's phrases joined."""
    words = numbers_like(corpus.all_words, vocabulary)
    if words != corpus.all_words:
        distinct = Vocabulary(dict.fromkeys(words).keys())
        ids = corpus.ids if len(distinct) == len(words) else distinct.ids(words)[corpus.ids]
        corpus = Corpus.from_ids(ids, corpus.offsets, words=distinct)
    return read_like(corpus, tokenizer, workers)


def offered_words(given: Corpus, read: Corpus, vocabulary: Vocabulary) -> Vocabulary:
    """The words of ``read``, which ``corpus_like`` made of ``given``, without those that ``given`` leaves out."""
    if read is given or not given.other_words:
        return read.vocabulary
    left_out = read.vocabulary.ids(numbers_like(given.other_words, vocabulary))
    return read.vocabulary.take(np.setdiff1d(np.arange(len(read.vocabulary)), left_out))


def counts_by_model_id(corpus: Corpus, model_ids: np.ndarray, words: int) -> np.ndarray:
    """How often the corpus has each of a model's words. Its id ``i`` is the model's ``model_ids[i]``, or -1."""
    counts = corpus.vocabulary.counts
    if corpus.other_words:
        numbering.count(corpus.ids, counts := np.zeros(len(model_ids), np.int64))
    by_model_id, is_known = np.zeros(words, np.int64), model_ids >= 0
    by_model_id[model_ids[is_known]] = counts[is_known]
    return by_model_id
