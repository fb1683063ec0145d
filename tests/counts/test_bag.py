import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, InputError, NotReadyError, Tfidf, UnknownWordError, bag_of_words, one_hot, reference, tfidf
from fastvec.counts import terms, trie
from tests.strategies import sentences

TEXTS = ["John likes to watch movies. Mary likes too.", "John also likes to watch football games."]
WORDS = ["John", "likes", "to", "watch", "movies", "also", "football", "games", "Mary", "too"]
ranges = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted)


def terms_of(bag, document):
    return {bag.terms[column] for column in bag.matrix[[document]].indices}


def test_example_c():
    corpus = Corpus.from_texts(TEXTS, lowercase=False, split_sentences=True, vocabulary=WORDS)
    assert one_hot(["Mary", "also"], corpus.vocabulary).toarray().tolist() == np.eye(10)[[8, 5]].tolist()
    counts = bag_of_words(corpus).matrix
    assert counts.toarray().tolist() == [[1, 2, 1, 1, 1, 0, 0, 0, 1, 1], [1, 1, 1, 1, 0, 1, 1, 1, 0, 0]]
    both, one = 0.693, 1.099
    expected = [[both, 1.386, both, both, one, 0, 0, 0, one, one], [both, both, both, both, 0, one, one, one, 0, 0]]
    np.testing.assert_allclose(tfidf(counts).toarray(), expected, atol=1e-3)
    bigrams, shared = bag_of_words(corpus, ngrams=(2, 2)), {"likes to", "to watch"}
    assert len(bigrams.terms) == 10
    assert terms_of(bigrams, 0) == {"John likes", "watch movies", "Mary likes", "likes too", *shared}
    assert terms_of(bigrams, 1) == {"John also", "also likes", "watch football", "football games", *shared}
    helping = bag_of_words(Corpus.from_texts(["I will help you", "You will help me"]), ngrams=(2, 2))
    assert terms_of(helping, 0) & terms_of(helping, 1) == {"will help"}


@given(sentences(), ranges, st.integers(1, 20), st.integers(1, 3))
def test_counts_match_the_reference_however_the_work_is_cut(text, lengths, task, workers):
    if not (expected := reference.counts.ngram_counts(text, *lengths)):
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms, "TASK_UNITS", task)
        patch.setattr(trie, "TASK_TOKENS", task)
        bag = bag_of_words(text, ngrams=lengths, workers=workers)
    found = [tuple(term.split()) for term in bag.terms]
    assert sorted(found) == sorted(expected)
    np.testing.assert_array_equal(bag.matrix.toarray(), reference.bag_of_words([[line] for line in text], found))
    assert (bag.transform(text) != bag.matrix).nnz == 0


def test_many_documents_and_terms_need_wide_keys(rng):
    ids = rng.integers(70_000, size=(70_000, 2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms.parallel, "balanced", lambda offsets, *_: [(0, len(offsets) - 1)])
        counts = bag_of_words(Corpus.from_ids(ids, words=range(70_000))).matrix
    np.testing.assert_array_equal(counts.indices.repeat(counts.data), np.sort(ids).ravel())


def test_ngrams_close_over_stop_words_and_not_over_unknown_ones():
    corpus = Corpus.from_texts(["a THE b rare a b"], vocabulary=["a", "b", "the"])
    bag = bag_of_words(corpus, ngrams=(2, 2), stop_words=["The"])
    assert (bag.terms, bag.matrix.toarray().tolist()) == (["a b"], [[2]])


def test_a_pickled_bag_still_skips_the_contractions_of_its_stop_words():
    bag = bag_of_words(Corpus.from_texts(["green tea"]), ngrams=(2, 2), stop_words=["it", "is"])
    stored = pickle.dumps(bag)
    assert b"StopWords" not in stored
    assert pickle.loads(stored).transform(["green it's tea"]).sum() == 1


def test_characters():
    corpus = Corpus.from_texts(["Ab, c. B"], split_sentences=True)
    assert bag_of_words(corpus, analyzer="char", ngrams=(2, 2)).terms == [" c", "ab", "b "]
    assert set(bag_of_words(corpus, analyzer="char_wb", ngrams=(4, 4)).terms) == {" ab ", " c ", " b "}


def test_empty_documents_keep_their_rows_and_new_text_is_read_alike():
    bag = bag_of_words(Corpus.from_texts(["", "Tea, tea!", "?"]), binary=True)
    assert bag.matrix.toarray().tolist() == [[0], [1], [0]]
    assert bag.transform(["TEA and tea", ""]).toarray().tolist() == [[1], [0]]
    assert bag.transform([]).shape == (0, 1)


def test_a_tie_at_the_cut_goes_to_the_earlier_column_and_pruned_words_are_forgotten():
    bag = bag_of_words([["x", "y", "secret", "z", "z"]], max_features=3, ngrams=(1, 2))
    assert bag.terms == ["z", "x", "y"]
    assert b"secret" not in pickle.dumps(bag)


def test_a_fixed_vocabulary_and_integer_words():
    assert bag_of_words([[7, 8, 7]]).terms == [7, 8]
    bag = bag_of_words([["a", "b", "a"], []], ngrams=(1, 2), vocabulary=["b a", "absent", "a", "a b a"])
    assert bag.matrix.toarray().tolist() == [[1, 0, 2, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_df": 2, "max_df": 1}, "above max_df"),
        ({"min_df": 2}, "after pruning"),
        ({"max_df": 1.5}, "max_df"),
        ({"ngrams": (2, 1)}, "n-gram length"),
        ({"ngrams": (1, 10**9)}, "at most 32"),
        ({"ngrams": (3, 3)}, "no terms"),
        ({"ngrams": 2}, "ngrams"),
        ({"stop_words": "english"}, "list of words"),
        ({"vocabulary": []}, "empty"),
        ({"vocabulary": ["a"], "min_df": 2}, "used whole"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        bag_of_words([["a", "b"], ["c"]], **options)


def test_one_hot_refuses_an_unknown_word():
    with pytest.raises(UnknownWordError, match="'tee'"):
        one_hot("tee", ["tea"])


@given(sentences(), st.sampled_from(["log1p", "smooth", "plain"]), st.sampled_from([None, "l1", "l2"]), st.booleans())
def test_tfidf_matches_the_reference(text, idf, norm, sublinear):
    counts = bag_of_words(text).matrix
    before = counts.toarray()
    weights = tfidf(counts, idf=idf, norm=norm, sublinear_tf=sublinear)
    np.testing.assert_allclose(weights.toarray(), reference.tfidf(before, idf, norm, sublinear))
    np.testing.assert_array_equal(counts.toarray(), before)


@pytest.mark.parametrize("idf", ["log1p", "smooth", "plain"])
def test_weights_are_saved_and_an_unseen_term_stays_zero(tmp_path, idf):
    with pytest.raises(NotReadyError, match="fit"):
        Tfidf().transform([[1]])
    Tfidf(idf=idf, norm="l2").fit([[1, 0], [2, 0]]).save(tmp_path / "weights")
    loaded = fastvec.load(tmp_path / "weights")
    assert loaded.transform([[3, 4]]).toarray().tolist() == [[1, 0]]
    with pytest.raises(InputError, match="3 columns"):
        loaded.transform([[1, 1, 1]])


def test_the_empty_lines_of_a_file_keep_their_rows(write):
    lines = fastvec.LineSentence(write("a\n\na a\n"))
    for matrix in (bag_of_words(lines, vocabulary=["a"]).matrix, bag_of_words([["a"]]).transform(lines)):
        assert matrix.toarray().tolist() == [[1], [0], [2]]


@pytest.mark.parametrize("limit", [{"max_df": 1}, {"min_df": 1.0}])
def test_pruning_is_not_ignored_beside_a_vocabulary(limit):
    with pytest.raises(InputError, match="used whole"):
        bag_of_words([["a"]], vocabulary=["a"], **limit)


def test_a_table_of_counts_may_have_a_term_called_matrix():
    assert tfidf(pd.DataFrame({"matrix": [2], "film": [1]}), idf=None).toarray().tolist() == [[2, 1]]


@pytest.mark.parametrize("word", ["John", "cafe\u0301", "don’t"])
def test_a_given_word_that_no_token_can_equal_gives_a_warning(word):
    with pytest.warns(UserWarning, match="can never match"):
        Corpus.from_texts([word], vocabulary=[word])
    with pytest.warns(UserWarning, match="can never match"):
        bag_of_words(Corpus.from_texts([word]), vocabulary=[word])


def test_the_ngrams_of_integer_tokens_work_as_a_vocabulary():
    bag = bag_of_words([[1, 2, 1, 2]], ngrams=(1, 2))
    assert bag_of_words([[1, 2, 1, 2]], ngrams=(1, 2), vocabulary=bag.terms).matrix.toarray().tolist() == [[2, 2, 2, 1]]


def test_a_document_of_counts_is_not_read_as_its_words_once_each():
    with pytest.raises(InputError, match="not a list of tokens"):
        bag_of_words([{"a": 3}])
