import copy
import pickle

import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec import InputError, KeyedVectors, UnknownWordError, reference

WORDS = [f"w{number}" for number in range(300)]


@pytest.fixture
def matrix(rng):
    return (rng.normal(size=(300, 12)) * (rng.random((300, 12)) < 0.7)).astype(np.float32)


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def wv(request, matrix):
    return KeyedVectors.from_matrix(WORDS, request.param(matrix))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def assert_nearest(found, query, matrix, exclude):
    (scores,), (ids,) = reference.cosine_topk([query], matrix, 10, [exclude])
    assert [word for word, _ in found] == [WORDS[row] for row in ids]
    np.testing.assert_allclose([score for _, score in found], scores, atol=1e-6)


def test_most_similar_takes_words_vectors_and_weights(wv, matrix):
    a, b, c = unit(matrix[:3])
    assert_nearest(wv.most_similar("w0"), a, matrix, [0])
    assert_nearest(wv.most_similar(matrix[0]), a, matrix, [])
    assert_nearest(wv.most_similar(matrix[0].tolist()), a, matrix, [])
    assert_nearest(wv.most_similar(["w1", "w2"], ["w0"]), b + c - a, matrix, [0, 1, 2])
    assert_nearest(wv.most_similar([("w0", 3), matrix[1]], "w2"), 3 * a + matrix[1] - c, matrix, [0, 2])
    assert_nearest(wv.most_similar(negative="w0"), -a, matrix, [0])
    assert_nearest(wv.most_similar("w200", restrict_vocab=70), matrix[200], matrix[:70], [])
    np.testing.assert_allclose(wv.most_similar("w0", topn=None), unit(matrix) @ a, atol=1e-6)
    assert (len(wv.most_similar("w0", topn=10**9)), wv.most_similar("w0", topn=0)) == (299, [])


def test_a_batch_gives_exactly_what_single_queries_give(wv, matrix):
    single = [wv.most_similar(word, topn=5, restrict_vocab=99) for word in WORDS]
    assert wv.most_similar_batch(WORDS, 5, restrict_vocab=99) == single
    assert wv.most_similar_batch(matrix[:3]) == [wv.most_similar(row) for row in matrix[:3]]
    assert wv.most_similar_batch([]) == []


def test_cosmul(wv, matrix):
    a, b, c = (1 + unit(matrix[:3]) @ unit(matrix).T) / 2
    scores = b * c / (a + 1e-6)
    best = [row for row in np.argsort(-scores) if row > 2][:10]
    found = wv.most_similar_cosmul(["w1", "w2"], ["w0"])
    assert found == [(WORDS[row], pytest.approx(scores[row], rel=1e-4)) for row in best]


def test_similarities_and_means(wv, matrix):
    assert wv.similarity("w0", "w1") == pytest.approx(unit(matrix[0]) @ unit(matrix[1]), abs=1e-6)
    expected = unit(matrix[:2].mean(0)) @ unit(matrix[2])
    assert wv.n_similarity(["w0", "w1"], ["w2", "absent"]) == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(wv.get_mean_vector(["w0", "w1", "absent"]), unit(matrix[:2]).mean(0), atol=1e-6)
    weighted = wv.get_mean_vector(["w0", "w1"], [3, -1], pre_normalize=False, post_normalize=True)
    np.testing.assert_allclose(weighted, unit(3 * matrix[0] - matrix[1]), atol=1e-6)
    np.testing.assert_array_equal(wv[["w3", "w1"]], matrix[[3, 1]])


def test_doesnt_match_and_zero_vectors(caplog):
    wv = KeyedVectors.from_matrix("abcz".replace("", " ").split(), [[1, 0], [9, 1], [0, 1], [0, 0]])
    assert wv.doesnt_match(["a", "c", "b", "absent"]) == "c"
    assert "absent" in caplog.text
    assert wv.similarity("a", "z") == 0
    assert wv.most_similar("z") == [("a", 0), ("b", 0), ("c", 0)]


def test_no_query_is_stale_and_nothing_handed_out_changes(wv, matrix):
    vectors, vocabulary, row = wv.vectors, wv.vocabulary, wv["w5"]
    for _ in range(2):
        wv.most_similar("w0")
    wv["w5"] = matrix[0]
    assert wv.most_similar("w0")[0] == ("w5", pytest.approx(1))
    wv.add_vectors(["w5", "new"], [-matrix[0], matrix[1]])
    assert [wv.most_similar(word)[0][0] for word in ("w0", "w1")] == ["w5", "new"]
    wv.vectors = np.vstack([matrix, matrix[2]])
    assert wv.most_similar("w2")[0][0] == "new"
    np.testing.assert_array_equal(sparse.csr_array(vectors).toarray(), matrix)
    np.testing.assert_array_equal(row, matrix[5])
    assert (len(vocabulary), len(wv.vocabulary.counts)) == (300, 301)


def test_vectors_are_a_read_only_copy(matrix):
    wv = KeyedVectors.from_matrix(WORDS, matrix)
    assert not np.shares_memory(wv.vectors, matrix)
    for array in (wv.vectors, wv["w0"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_words_can_be_added_one_by_one(matrix):
    wv = KeyedVectors(12)
    assert wv.most_similar(matrix[0]) == []
    for word, row in zip(WORDS, matrix, strict=True):
        wv[word] = row
    np.testing.assert_array_equal(wv.vectors, matrix)
    assert list(wv) == WORDS


def test_copies_are_independent(wv, matrix, tmp_path):
    wv["extra"] = matrix[7]
    wv.save(tmp_path / "wv")
    for other in (copy.copy(wv), copy.deepcopy(wv), pickle.loads(pickle.dumps(wv)), fastvec.load(tmp_path / "wv")):
        assert other.most_similar("w7") == wv.most_similar("w7")
        other[["w0", "more"]] = matrix[1:3]
    np.testing.assert_array_equal(wv["w0"], matrix[0])
    assert "more" not in wv


def test_the_native_format_keeps_any_word(tmp_path):
    words = ["new york", "a\nb", "", 7, "7", "\udce9", 2**70]
    KeyedVectors.from_matrix(words, np.eye(7)).save(tmp_path / "wv")
    assert fastvec.load(tmp_path / "wv").index_to_key == words
    assert KeyedVectors.load(tmp_path / "wv", limit=2).vectors.shape == (2, 7)


def test_an_unknown_word_suggests_close_spellings():
    wv = KeyedVectors.from_matrix(["France", "peru"], np.eye(2))
    for ask in (wv.most_similar, wv.get_vector, lambda word: wv.n_similarity([word], ["peru"])):
        with pytest.raises(UnknownWordError, match=r"'france' is not in the vocabulary\. Close spellings: 'France'"):
            ask("france")
    assert "France" in str(pickle.loads(pickle.dumps(UnknownWordError("france", wv.index_to_key))))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda wv: wv.most_similar(), "empty"),
        (lambda wv: wv.most_similar(np.ones(5)), "widths differ"),
        (lambda wv: wv.most_similar(np.full(12, np.nan)), "NaN"),
        (lambda wv: wv.most_similar("w0", topn=-1), "topn"),
        (lambda wv: wv.most_similar_batch("w0"), "list of words"),
        (lambda wv: wv.add_vectors(["a", "b"], np.ones((1, 12))), "1 rows for 2 words"),
        (lambda wv: wv.add_vectors(["a", "a"], np.ones((2, 12))), "twice"),
        (lambda wv: wv.add_vectors(["a"], np.full((1, 12), np.inf)), "infinity"),
        (lambda wv: wv.add_vectors(["a"], np.full((1, 12), 1e300)), "too large"),
        (lambda wv: wv.add_vectors(["a"], np.ones((1, 3))), "widths differ"),
    ],
)
def test_bad_input_leaves_the_vectors_as_they_were(wv, action, message):
    with pytest.raises(InputError, match=message):
        action(wv)
    assert wv.vectors.shape == (len(wv), 12) == (300, 12)


def test_distances_and_ranks():
    wv = KeyedVectors.from_matrix(["a", "b", "c", "d"], [[1, 0], [4, 3], [0, 1], [-1, 0]])
    np.testing.assert_allclose(wv.distances("a"), [0, 0.2, 1, 2], atol=1e-6)
    np.testing.assert_allclose(wv.distances([2.0, 0.0], ["d", "b"]), [2, wv.distance("a", "b")], atol=1e-6)
    assert (wv.closer_than("a", "d"), wv.rank("a", "d"), wv.rank("a", "a")) == (["b", "c"], 3, 1)
    assert wv.similar_by_word("a") == wv.similar_by_vector([1, 0])[1:]
    assert wv.most_similar_to_given("a", ["d", "c"]) == "c"


def test_attributes_are_kept_and_change_no_other_object(tmp_path):
    vocabulary = fastvec.Vocabulary(["a", "b"], [2, 1])
    wv = KeyedVectors.from_matrix(vocabulary, np.eye(2))
    for word, name, value in [("a", "count", 7), ("a", "weight", 3), ("b", "weight", 0.5)]:
        wv.set_vecattr(word, name, value)
    wv["c"] = [1, 1]
    wv.save(tmp_path / "vectors")
    wv.save_word2vec_format(tmp_path / "vectors.txt", tmp_path / "counts.txt")
    assert {name: list(values) for name, values in fastvec.load(tmp_path / "vectors").expandos.items()} == {
        "count": [7, 1, 0],
        "weight": [3, 0.5, 0],
    }
    assert (
        KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt", tmp_path / "counts.txt").get_vecattr("a", "count")
        == 7
    )
    assert vocabulary.counts.tolist() == [2, 1]


def test_float64_is_no_datatype(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("1 2\ntea 3 4\n")
    assert KeyedVectors.load_word2vec_format(path, datatype=np.float32)["tea"].tolist() == [3, 4]
    with pytest.raises(InputError, match="not float64"):
        KeyedVectors.load_word2vec_format(path, datatype=np.float64)


class TestGensimsSmallerMethods:
    @pytest.fixture
    def wv(self):
        return KeyedVectors.from_matrix(["a", "b", "c", "zero"], [[3, 4], [4, 3], [0, 2], [0, 0]])

    def test_relative_cosine_similarity(self, wv):
        assert wv.relative_cosine_similarity("a", "c", topn=2) == pytest.approx(0.8 / (0.96 + 0.8))

    def test_unit_normalize_all(self, wv):
        wv.unit_normalize_all()
        np.testing.assert_allclose(wv.vectors, [[0.6, 0.8], [0.8, 0.6], [0, 1], [0, 0]])

    def test_vectors_for_all(self, wv):
        wv.set_vecattr("c", "count", 9)
        part = wv.vectors_for_all(["c", "unknown", "a", "c"], copy_vecattrs=True)
        assert (part.index_to_key, part.vectors.tolist()) == (["c", "a"], [[0, 2], [3, 4]])
        assert (part.get_vecattr("c", "count"), wv.vectors_for_all(["c"]).get_vecattr("c", "count")) == (9, 0)

    def test_intersect_word2vec_format(self, wv, write):
        wv.intersect_word2vec_format(write("2 2\nb 7 8\nunknown 1 1\n"))
        assert (wv["b"].tolist(), len(wv), wv.vectors_lockf.tolist()) == ([7, 8], 4, [1, 0, 1, 1])
