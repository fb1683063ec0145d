"""Brings more text into the form of a word2vec model's own: with its phrases, and with its type of item ids."""

import numpy as np

from fastvec._kernels.text import numbering
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.text.vocabulary import Vocabulary


def corpus_like(corpus: Corpus, vocabulary: Vocabulary, tokenizer: Tokenizer | None, workers: int) -> Corpus:
    """The corpus with numbers as the vocabulary has them, and with the tokeniser's phrases joined."""
    words = vocabulary.numbers_as_own(corpus.all_words)
    if words != corpus.all_words:
        distinct, new_ids = Vocabulary(corpus.all_words).respelled(words)
        ids = corpus.ids if len(distinct) == len(words) else new_ids[corpus.ids]
        corpus = Corpus.from_ids(ids, corpus.offsets, words=distinct)
    return read_like(corpus, tokenizer, workers)


def offered_words(given: Corpus, read: Corpus, vocabulary: Vocabulary) -> Vocabulary:
    """The words of ``read``, which ``corpus_like`` made of ``given``, without those that ``given`` leaves out."""
    if read is given or not given.other_words:
        return read.vocabulary
    left_out = read.vocabulary.ids(vocabulary.numbers_as_own(given.other_words))
    return read.vocabulary.take(np.setdiff1d(np.arange(len(read.vocabulary)), left_out))


def counts_by_model_id(corpus: Corpus, model_ids: np.ndarray, words: int) -> np.ndarray:
    """How often the corpus has each of a model's words. Its id ``i`` is the model's ``model_ids[i]``, or -1."""
    counts = corpus.vocabulary.counts
    if corpus.other_words:
        numbering.count(corpus.ids, counts := np.zeros(len(model_ids), np.int64))
    by_model_id, is_known = np.zeros(words, np.int64), model_ids >= 0
    by_model_id[model_ids[is_known]] = counts[is_known]
    return by_model_id
