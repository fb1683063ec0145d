"""Damaged or swapped arrays end in an error of fastvec's or a right result. `.ci/sanitize` also watches each access."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import fastvec
from fastvec import Corpus, InputError
from fastvec.runtime.sparse import well_formed

ODD_INDICES = st.sampled_from([-(2**31), -1, 0, 1, 2, 5, 6, 7, 30, 2**31 - 1])
MATRIX_CALLS = [
    fastvec.ppmi,
    fastvec.tfidf,
    fastvec.cosine_similarity,
    lambda matrix: fastvec.cosine_topk(matrix, matrix),
    lambda matrix: fastvec.GloVe(matrix, vector_size=2, epochs=1),
    lambda matrix: fastvec.PpmiSvd(matrix, vector_size=2, iterations=0),
    lambda matrix: fastvec.KeyedVectors.from_matrix(range(6), matrix).most_similar(0),
]


@settings(max_examples=300)
@given(st.sampled_from(["indices", "indptr"]), st.integers(0, 99), ODD_INDICES, st.sampled_from([np.int32, np.int64]))
def test_a_matrix_with_a_changed_index_is_refused_or_read_as_it_stands(name, place, value, index):
    matrix = sparse.csr_array(np.arange(36).reshape(6, 6) % 4 * (np.arange(6) != 2)[:, None])
    matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
    getattr(matrix, name)[place % len(getattr(matrix, name))] = value
    offsets = matrix.indptr.tolist()
    columns = matrix.indices[: offsets[-1]]
    if offsets[0] or offsets != sorted(offsets) or offsets[-1] > len(matrix.data) or not set(columns) <= set(range(6)):
        for call in MATRIX_CALLS:
            with pytest.raises(InputError, match="not a valid sparse matrix"):
                call(matrix)
    else:
        expected = np.zeros((6, 6))
        np.add.at(expected, (np.repeat(range(6), np.diff(offsets)), columns), matrix.data[: len(columns)])
        checked = well_formed("matrix", matrix)
        np.testing.assert_array_equal(checked.to_scipy().toarray(), expected)
        assert all((np.diff(row) > 0).all() for row in np.split(checked.indices, checked.indptr))


def ngram_counts(corpus):
    bag = fastvec.bag_of_words(corpus, ngrams=(1, 3))
    return bag.terms, bag.matrix.toarray()


def word2vec_results(corpus):
    model = fastvec.Word2Vec(corpus, hs=1, sample=0, epochs=1, deterministic=True)
    return model.wv.vectors, model.score(corpus)


READING_CALLS = {
    "cooccurrence": lambda corpus: fastvec.cooccurrence(corpus).toarray(),
    "closed gaps": lambda corpus: fastvec.cooccurrence(corpus, close_gaps=True).toarray(),
    "bag_of_words": ngram_counts,
    "Word2Vec": word2vec_results,
    "NgramModel": lambda corpus: fastvec.NgramModel(corpus, min_count=5).score_batch(corpus),
    "NNLM": lambda corpus: fastvec.NNLM(corpus, epochs=1, workers=1).score_batch(corpus),
}
# These need the spelling of each token, which such an id does not have.
SPELLING_CALLS = {
    "char": lambda corpus: fastvec.bag_of_words(corpus, analyzer="char"),
    "char_wb": lambda corpus: fastvec.bag_of_words(corpus, analyzer="char_wb"),
    "Phrases": lambda corpus: fastvec.Phrases(corpus, min_count=1, threshold=0.01)[corpus],
}
CHANGED = [0, 77, 199]
stray_ids = pytest.mark.parametrize("value", [-(2**31), -3, -1, 5, 2**31 - 1])


def changed_corpus(value):
    """Its ids were valid when it was built. Those that change were a word too rare for a model to keep."""
    ids = np.arange(200, dtype=np.int32) % 4
    ids[CHANGED] = 4
    corpus = Corpus.from_ids(ids, [0, 90, 200])
    ids[CHANGED] = value
    return corpus


@pytest.mark.parametrize("name", READING_CALLS)
@stray_ids
def test_ids_that_change_after_from_ids_count_as_unknown(name, value):
    tokens = ["unknown" if at in CHANGED else at % 4 for at in range(200)]
    expected = Corpus.from_tokens([tokens[:90], tokens[90:]], vocabulary=range(5))
    np.testing.assert_equal(READING_CALLS[name](changed_corpus(value)), READING_CALLS[name](expected))


@pytest.mark.parametrize("name", SPELLING_CALLS)
@stray_ids
def test_ids_that_change_after_from_ids_are_refused_where_their_words_are_needed(name, value):
    with pytest.raises(InputError, match=rf"ids\[0\] is {value}, (and ids cannot be negative|past the vocabulary)"):
        SPELLING_CALLS[name](changed_corpus(value))


def test_a_corpus_cannot_be_given_unchecked_offsets():
    corpus = Corpus.from_ids([0, 1])
    with pytest.raises(AttributeError):
        corpus.offsets = np.array([0, 10**9])
    with pytest.raises(InputError, match="from_texts"):
        Corpus(["some text"])


@pytest.mark.parametrize("kind", [fastvec.NgramModel, fastvec.NNLM])
def test_a_language_model_refuses_a_larger_vocabulary(kind, drinks):
    model = kind(drinks[:100])
    model.vocabulary = fastvec.Vocabulary([*model.vocabulary, *map(str, range(1000))])
    for call in (model.score, model.predict):
        with pytest.raises(InputError, match="have changed"):
            call("we 999")
