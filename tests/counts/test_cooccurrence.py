import mmap
import os
import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastvec
from fastvec import Corpus, InputError, KeyedVectors, TooLargeError, cooccurrence, ppmi, reference
from fastvec.counts import cooccurrence as counting
from tests.strategies import sentences

windows, weightings = st.sampled_from([1, 2, 5, 30, 2**31 - 1]), st.sampled_from(counting.WEIGHTINGS)


def ids_of(corpus):
    return np.split(corpus.ids, corpus.offsets[1:-1])


def is_on_disk(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


def test_example_a():
    corpus = Corpus.from_texts(["You say goodbye and I say hello."], tokenizer="words+punct", order="first-seen")
    counts = cooccurrence(corpus, 1)
    expected = ["0100000", "1010110", "0101000", "0010100", "0101000", "0100001", "0000010"]
    assert ["".join(map(str, row)) for row in counts.toarray()] == expected
    words, scores = zip(*KeyedVectors.from_matrix(corpus.vocabulary, counts).most_similar("you", topn=5), strict=True)
    assert words == ("goodbye", "i", "hello", "say", "and")
    assert scores == pytest.approx([0.7071] * 3 + [0, 0], abs=1e-4)


def test_example_b():
    texts, words = (
        ["I like deep learning.", "I like NLP.", "I enjoy flying."],
        "I like enjoy deep learning NLP flying .",
    )
    counts = cooccurrence(
        Corpus.from_texts(texts, tokenizer="words+punct", lowercase=False, vocabulary=words.split()), 1
    )
    assert counts.toarray()[0].tolist() == [0, 2, 1, 0, 0, 0, 0, 0]
    assert (counts != counts.T).nnz == 0


@pytest.mark.parametrize("close_gaps", [False, True])
@given(sentences(longest=40), windows, weightings, st.booleans(), st.sampled_from([None, 20, 150]), st.integers(1, 3))
def test_counts_match_the_reference_under_any_budget(close_gaps, text, window, weighting, symmetric, memory, workers):
    corpus = Corpus.from_tokens(text, vocabulary=["b", "a", "unused", "c", "d"])
    fastvec.configure(memory=memory)
    with mock.patch("fastvec.counts.cooccurrence.LEAST_SHARD_TOKENS_PER_WORD", 0):
        counts = cooccurrence(
            corpus, window, weighting=weighting, symmetric=symmetric, close_gaps=close_gaps, workers=workers
        )
    fastvec.configure()
    np.testing.assert_allclose(
        counts.toarray(), reference.cooccurrence(ids_of(corpus), 5, window, weighting, symmetric, close_gaps)
    )
    assert isinstance(counts, sparse.csr_array)
    assert counts.indices.dtype == np.int32
    assert counts.data.all()


@pytest.mark.parametrize("words", [3, 64, 5000, 300_000])
def test_threads_and_shards_change_no_bit(rng, words, monkeypatch):
    monkeypatch.setattr("fastvec.counts.cooccurrence.LEAST_SHARD_TOKENS_PER_WORD", 0)
    ids = (words ** rng.random(600_000) - 1).astype(np.int32)
    corpus, results = Corpus.from_ids(ids, [0, 1, 1, 70_000, len(ids)], words=range(words)), []
    for workers, memory in [(1, None), (3, None), (2, "3MB")]:
        fastvec.configure(memory=memory)
        results.append(cooccurrence(corpus, 3, weighting="harmonic", workers=workers))
    assert len({b"".join(array.tobytes() for array in (m.data, m.indices, m.indptr)) for m in results}) == 1
    assert sparse.csr_array((results[0].data, results[0].indices, results[0].indptr)).has_canonical_format
    expected = sum(
        sparse.csr_array((np.full(len(part) - d, 1 / d), (part[d:], part[:-d])), (words, words))
        for part in (ids[1:70_000], ids[70_000:])
        for d in (1, 2, 3)
    )
    assert abs(results[0] - expected - expected.T).max() < 1e-6
    assert is_on_disk(results[2].data) == (words > 64)
    assert not os.listdir(os.environ["FASTVEC_CACHE"])


def test_a_cell_past_2_to_the_31_is_exact():
    tokens = 46_343
    assert cooccurrence(Corpus.from_ids(np.zeros(tokens, np.int32)), tokens)[0, 0] == tokens * (tokens - 1) > 2**31


def test_more_cells_than_int32_indexes_get_wide_indices(monkeypatch):
    monkeypatch.setattr("fastvec.runtime.sparse.MAX_INDEX", 3)
    counts = cooccurrence([["a", "b", "c"]])
    assert (counts.indices.dtype, counts.indptr.dtype, counts.sum()) == (np.int64, np.int64, 6)


def test_nothing_to_count_is_an_empty_matrix():
    assert cooccurrence([["a"], ["b"]]).toarray().tolist() == [[0, 0], [0, 0]]
    assert ppmi(cooccurrence(Corpus.from_texts([], vocabulary=["a"]))).toarray().tolist() == [[0]]
    assert cooccurrence(Corpus.from_texts(["a b"], vocabulary=[])).shape == (0, 0)


@pytest.mark.parametrize("option", [{"window": 0}, {"window": -1}, {"window": 1.5}, {"weighting": "x"}], ids=str)
def test_bad_options(option):
    with pytest.raises(InputError, match=next(iter(option))):
        cooccurrence([["a", "b"]], **option)


def test_a_result_that_fits_nowhere_gives_its_size_and_names_min_count(rng, full_disk):
    corpus = Corpus.from_ids(rng.integers(3000, size=100_000))
    fastvec.configure(memory="3MB")
    with full_disk(100_000), pytest.raises(TooLargeError, match=r"over [\d.]+ MB.*min_count"):
        cooccurrence(corpus)


@given(
    sentences(),
    st.sampled_from([0, 0.75, 1]),
    st.sampled_from([0.5, 1, 2]),
    st.sampled_from([np.array, sparse.coo_matrix]),
)
def test_ppmi_matches_the_reference(text, smoothing, shift, form):
    counts = cooccurrence(text, 2, symmetric=False).toarray()
    weights = ppmi(form(counts), smoothing=smoothing, shift=shift)
    np.testing.assert_allclose(weights.toarray(), reference.ppmi(counts, smoothing, shift), atol=1e-6)
    assert weights.data.all()


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_bad_counts_are_named(value):
    with pytest.raises(InputError, match=r"counts\[1, 0\] is"):
        ppmi([[1, 0], [value, 1]])


def test_repeated_cells_add_up_without_wrapping_and_the_input_stays():
    counts = sparse.csr_array((np.array([100, 100, 1, 5], np.int8), [1, 1, 0, 0], [0, 3, 4]))
    np.testing.assert_allclose(ppmi(counts).toarray(), reference.ppmi(np.array([[1, 200], [5, 0]])), atol=1e-6)
    assert counts.indices.tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_indices_out_of_range_reach_no_kernel(kind):
    counts = kind(np.eye(3))
    counts.indices[1] = 10**9
    for use in (ppmi, fastvec.tfidf, fastvec.GloVe, fastvec.CosineIndex):
        with pytest.raises(InputError, match="not a valid sparse matrix"):
            use(counts)


def test_a_tiny_budget_does_not_cost_tokens_times_words():
    corpus = Corpus.from_ids(np.arange(2000))
    fastvec.configure(memory=4)
    tracemalloc.start()
    counts, peak = cooccurrence(corpus, 1), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (counts.sum(), peak < 5e6) == (2 * 1999, True)


@pytest.mark.parametrize(("value", "message"), [(1e200, "at most 1e30"), (1e-320, "Scale the counts up")])
def test_counts_of_extreme_size_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        ppmi([[0, value], [value, 0]])


def test_a_word_that_is_left_out_keeps_its_neighbours_apart():
    corpus = Corpus.from_texts(["the cat the dog the"], min_count=2)
    assert cooccurrence(corpus, 1).toarray().tolist() == [[0]]
    assert cooccurrence(corpus, 2, weighting="harmonic").toarray().tolist() == [[2]]
    assert cooccurrence(corpus, 1, close_gaps=True).toarray().tolist() == [[4]]
