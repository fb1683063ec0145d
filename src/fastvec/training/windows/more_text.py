"""Brings more text into the form of a word2vec model's own: with its phrases, and with its type of item ids."""

import numpy as np
from numpy.typing import NDArray

from fastvec.text.builder import Numbered
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import read_like
from fastvec.text.vocabulary import Vocabulary, Word
from fastvec.vectors.keyed_vectors import KeyedVectors


def corpus_like(corpus: Corpus, wv: KeyedVectors, workers: int) -> Corpus:
    """The corpus with numbers as the vocabulary has them, and with the tokeniser's phrases joined."""
    words = wv.vocabulary.numbers_as_own(corpus.all_words)
    if words != corpus.all_words:
        distinct, new_ids = Vocabulary(corpus.all_words).respelled(words)
        ids = corpus.ids if len(distinct) == len(words) else new_ids[corpus.ids]
        text = Numbered(ids, corpus.offsets, corpus.document_offsets, Corpus.from_ids(ids, words=distinct).vocabulary)
        corpus = Corpus._holding(text, [], None)._identified(corpus.document_ids)
    return read_like(corpus, wv.tokenizer, workers, known=wv.vocabulary)


def context_like(context: list[Word], wv: KeyedVectors) -> list[Word]:
    """The same for a few words, among which an integer is a position unless the model's words are integers."""
    vocabulary = wv.vocabulary
    if int in map(type, context) and int not in map(type, vocabulary.words):
        context = [word if isinstance(word, str) else vocabulary.words[word] for word in context]
    elif not all(word in vocabulary for word in context):
        context = vocabulary.numbers_as_own(context)
    return wv.tokenizer.join(context) if wv.tokenizer else context


def offered_words(given: Corpus, read: Corpus, vocabulary: Vocabulary) -> Vocabulary:
    """The words of ``read``, which ``corpus_like`` made of ``given``, without those that ``given`` leaves out."""
    if read is given or not given.other_words:
        return read.vocabulary
    left_out = read.vocabulary.ids(vocabulary.numbers_as_own(given.other_words))
    return read.vocabulary.take(np.setdiff1d(np.arange(len(read.vocabulary)), left_out))


def counts_by_model_id(corpus: Corpus, model_ids: NDArray[np.int32], words: int) -> NDArray[np.int64]:
    """How often the corpus has each of a model's words. Its id ``i`` is the model's ``model_ids[i]``, or -1."""
    counts = corpus.id_counts() if corpus.other_words else corpus.vocabulary.counts
    by_model_id, is_known = np.zeros(words, np.int64), model_ids >= 0
    by_model_id[model_ids[is_known]] = counts[is_known]
    return by_model_id
