import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastvec import (
    CosineIndex,
    InputError,
    KeyedVectors,
    TooLargeError,
    _kernels,
    cosine_similarity,
    cosine_topk,
    reference,
)
from fastvec.reference.search import scores_above
from fastvec.runtime import machine
from fastvec.vectors.matrices import inverse_norms
from fastvec.vectors.search import dense_index, mutual, rotation, subsets, thread_tasks, threshold
from fastvec.vectors.search.nearest import build_index, top_k
from fastvec.vectors.search.pairs import neighbours, pairs_above


def awkward(kind, rng, count, width):
    rows = rng.normal(size=(count, width))
    if kind == "near-identical":
        rows = np.cos(np.arange(width)) + rows * 10.0 ** rng.integers(-7, -1)
    elif kind == "one huge coordinate":
        rows[:, 0] *= 1e4
    elif kind == "full scale":
        rows = np.sign(rows + rng.choice([-3, 0, 3], size=(count, 1)))
    elif kind == "magnitudes":
        rows *= 10.0 ** rng.integers(-30, 31, size=(count, 1))
    elif kind == "extreme magnitudes":
        rows = np.clip(rows, -3, 3) * rng.choice([1e-42, 1, 1e38], size=(count, 1))
    elif kind == "zero rows":
        rows[rng.random(count) < 0.5] = 0
    elif kind == "duplicates":
        rows = rows[rng.integers(min(count, 4), size=count)] * rng.choice([1, 2, 0.5], size=(count, 1))
    elif kind == "counts":
        rows = rng.poisson(0.2, size=(count, width))
    elif kind == "rising":  # Each row beats all those before it.
        rows = 1 + rows * np.linspace(1, 0.01, count)[:, None]
    return rows.astype(np.float32)


KINDS = ["plain", "near-identical", "one huge coordinate", "full scale", "magnitudes", "extreme magnitudes"]
KINDS += ["zero rows", "duplicates", "counts", "rising"]


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual[1], expected[1])
    np.testing.assert_array_equal(actual[0], expected[0])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", KINDS)
@given(
    count=st.sampled_from([1, 5, 63, 64, 65, 300, 3000]),
    width=st.sampled_from([1, 2, 3, 7, 16, 33, 64, 65, 100, 300]),
    queries=st.integers(1, 20),
    k=st.sampled_from([1, 3, 10, 50, 4000]),
    seed=st.integers(0, 10**6),
)
def test_results_equal_the_reference(kind, count, width, queries, k, seed):
    rng = np.random.default_rng(seed)
    rows, queries = awkward(kind, rng, count, width), awkward(kind, rng, queries, width)
    exclude = [rng.integers(count, size=rng.integers(4)).tolist() for _ in queries] if seed % 2 else None
    expected = reference.cosine_topk(queries, rows, k, exclude)
    assert_same(cosine_topk(queries, rows, k, exclude=exclude), expected)
    assert_same(CosineIndex(rows).search(queries, k, exclude=exclude), expected)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(1, 700), st.integers(1, 40), st.sampled_from([1, 10, 900]), st.sampled_from([0.02, 0.3]))
def test_sparse_results_equal_the_reference(kind, count, width, k, density):
    rng = np.random.default_rng(count)
    rows, queries = (awkward(kind, rng, n, width) * (rng.random((n, width)) < density) for n in (count, 5))
    exclude = rng.integers(count, size=(5, 2))
    expected = reference.cosine_topk(queries, rows, k, exclude)
    assert_same(cosine_topk(sparse.csr_array(queries), sparse.coo_matrix(rows), k, exclude=exclude), expected)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_rounding_errors_that_all_point_along_the_query_hide_no_row(rng, metric):
    """The screen's worst case: the best row's codes lose almost half a step in every coordinate."""
    levels = 127 if "vnni" in _kernels.isa else 90
    rows = np.full((4000, 64), 0.51, np.float32) * rng.permuted(np.tile(np.arange(64) < 55, (4000, 1)), axis=1)
    rows[-1], rows[:, 0] = 0.49, levels
    query = np.array([[0] + [1] * 63], np.float32)
    expected = reference.cosine_topk(query, rows, 2, metric=metric)
    assert expected[1].max() == 3999
    assert_same(CosineIndex(rows, metric=metric).search(query, 2), expected)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", KINDS)
@given(
    count=st.sampled_from([1, 5, 65, 300, 3000]),
    width=st.sampled_from([1, 3, 16, 33, 100]),
    queries=st.integers(1, 20),
    k=st.sampled_from([1, 3, 10, 50, 4000]),
    largest_score=st.sampled_from([1e-42, 1e-25, 1e-3, 1, 1e4, 1e36]),
    seed=st.integers(0, 10**6),
)
def test_dot_products_equal_the_reference(kind, count, width, queries, k, largest_score, seed):
    rng = np.random.default_rng(seed)
    rows, queries = awkward(kind, rng, count, width), awkward(kind, rng, queries, width).astype(float)
    reach = np.prod([np.linalg.norm(matrix.astype(float), axis=1).max() for matrix in (rows, queries)])
    factor = min(largest_score / (reach or 1), 1e38 / (abs(queries).max() or 1))
    queries = (queries * 2 ** np.floor(np.log2(factor))).astype(np.float32)
    exclude = [rng.integers(count, size=rng.integers(4)).tolist() for _ in queries] if seed % 2 else None
    expected = reference.cosine_topk(queries, rows, k, exclude, "dot")
    assert_same(top_k(build_index(rows, "dot"), queries, k, exclude, None), expected)  # Without the int8 codes.
    for convert in (np.asarray, sparse.csr_array):
        assert_same(CosineIndex(convert(rows), metric="dot").search(queries, k, exclude=exclude), expected)


@pytest.mark.usefixtures("isa")
def test_a_dot_product_between_two_floats_is_rounded_as_the_reference_does():
    for longest in range(2**25, 2**25 + 4000, 100):
        rows = [[longest, 0], [2**24, 1], [2**24, 3]]
        expected = reference.cosine_topk([[1, 1]], rows, metric="dot")
        assert_same(CosineIndex(rows, metric="dot").search([[1, 1]]), expected)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_dot_products_are_never_rescaled_and_never_overflow(convert):
    index = pickle.loads(pickle.dumps(CosineIndex(convert([[1e-35, 0], [0, 1e20]]), metric="dot")))
    assert index.search([1e10, 0], 1)[0] == pytest.approx([1e-25], abs=0)
    with pytest.raises(InputError, match="row 1 of queries could overflow"):
        index.search([[0, 0], [0, 1e20]])
    with pytest.raises(InputError, match=r"too large|infinity"):
        CosineIndex(convert([[1e300]]), metric="dot")
    with pytest.raises(InputError, match="metric must be one of 'cosine', 'dot'"):
        CosineIndex(convert([[1]]), metric="l2")
    assert CosineIndex(convert(np.zeros((0, 2))), metric="dot").search([[1, 2]])[1].shape == (1, 0)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", ["plain", "near-identical", "duplicates", "counts"])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_results_depend_on_neither_the_batch_nor_k_nor_the_threads(rng, monkeypatch, kind, convert, metric):
    rows, queries = awkward(kind, rng, 5000, 24), awkward(kind, rng, 100, 24)
    index = CosineIndex(convert(rows), metric=metric)
    scores, ids = reference.cosine_topk(queries, rows, 200, metric=metric)
    monkeypatch.setattr(thread_tasks, "THREAD_COST", 1)
    for task_cost, workers, count, k in [(1e9, 1, 100, 200), (1e9, 3, 100, 7), (1e9, 4, 1, 20), (2e3, 2, 9, 64)]:
        monkeypatch.setattr(thread_tasks, "TASK_COST", task_cost)
        expected = scores[:count, :k], ids[:count, :k]
        assert_same(index.search(queries[:count], k, workers=workers), expected)
        assert_same(top_k(build_index(convert(rows), metric), queries[:count], k, None, workers), expected)


def test_many_threads_can_query_one_index(rng):
    rows = awkward("plain", rng, 3000, 20)
    index = CosineIndex(rows)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda row: index.search(rows[row], 1)[1][0], range(200))) == list(range(200))


def test_any_type_stride_or_memory_map(rng, tmp_path):
    rows = rng.integers(-9, 10, size=(200, 12))
    expected = reference.cosine_topk(rows[:5], rows)
    np.save(tmp_path / "rows.npy", rows.astype(np.float32))
    forms = [rows.astype(kind) for kind in (np.float16, ">f4", np.float64, np.longdouble, np.int8)]
    forms += [np.asfortranarray(rows, np.float32), np.repeat(rows, 2, axis=1)[:, ::2], rows.tolist()]
    forms += [np.load(tmp_path / "rows.npy", mmap_mode="r"), rows * 2.0**900, rows * 2.0**-900]
    forms += [sparse.csr_array(rows * 2.0**900), sparse.csr_array(rows * 2.0**-900)]
    for form in forms:
        assert_same(cosine_topk(form[:5], form), expected)
        assert_same(cosine_topk(form[:5], rows), expected)


def test_an_index_is_a_snapshot_and_can_be_pickled():
    rows = np.eye(3, dtype=np.float32)
    index = CosineIndex(rows)
    rows[:] = rows[::-1].copy()
    for each in (index, pickle.loads(pickle.dumps(index))):
        assert each.search([1, 0, 0], 1)[1].tolist() == [0]


def test_result_shapes():
    rows = np.eye(4)
    assert cosine_topk(rows[0], rows, 99)[1].tolist() == [0, 1, 2, 3]
    assert cosine_topk(rows[0], rows, 99, exclude=[0, 2, 2])[1].tolist() == [1, 3]
    assert cosine_topk(rows[:2], rows, 99, exclude=[[0, 1], []])[1].tolist() == [[2, 3], [1, 0]]
    assert cosine_topk(rows[:0], rows, 2)[1].shape == cosine_topk([], rows, 2)[1].shape == (0, 2)
    assert cosine_topk(rows, rows[:0])[1].shape == (4, 0)


def test_sparse_rows_with_billions_of_columns_and_repeated_entries():
    rows = sparse.coo_array(([1, 1, 1, 2], ([0, 0, 1, 1], [5, 5, 5, 2 * 10**9])), shape=(2, 2**31 - 1))
    queries = sparse.coo_array(([3, 4], ([0, 0], [5, 77])), shape=(1, 2**31 - 1))
    np.testing.assert_allclose(cosine_topk(queries, rows)[0], [[0.6, 0.6 / 5**0.5]], rtol=1e-6)


@pytest.mark.usefixtures("isa")
def test_no_score_matrix_is_held(rng):
    rows = awkward("plain", rng, 20_000, 8)
    tracemalloc.start()
    cosine_topk(rows[:2000], rows, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 20_000 * 4 / 20


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("queries", [1, 20])
def test_values_that_are_not_finite_are_refused_with_their_row(convert, bad, queries):
    good, broken = np.ones((100, 5)), np.ones((100, 5))
    broken[70, 3] = bad
    with pytest.raises(InputError, match="Row 70 of vectors"):
        cosine_topk(good[:queries], convert(broken))
    with pytest.raises(InputError, match=f"Row {queries - 1} of queries"):
        cosine_topk(broken[71 - queries : 71], convert(good))
    with pytest.raises(InputError, match="Row 70 of y"):
        cosine_similarity(good, convert(broken))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 0}, "k must be at least 1"),
        ({"k": 2.5}, "whole number"),
        ({"queries": np.ones((2, 4))}, "4 for the queries, 3 for the vectors"),
        ({"queries": [[1, 2, 3], [1]]}, "differ in length"),
        ({"queries": [["a", "b", "c"]]}, "real numbers"),
        ({"queries": None}, "real numbers"),
        ({"vectors": np.eye(3) * 1j}, "real numbers"),
        ({"vectors": np.ones(3)}, "matrix"),
        ({"vectors": np.ones((3, 0))}, "at least one column"),
        ({"exclude": [[0]]}, "1 lists for 3 queries"),
        ({"exclude": [[0], [3], []]}, "from 0 to 2"),
        ({"exclude": [[0], [-1], []]}, "from 0 to 2"),
        ({"exclude": [0, 1, 2]}, "one list"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        cosine_topk(**{"queries": np.eye(3), "vectors": np.eye(3)} | change)


@pytest.mark.parametrize("kind", KINDS)
def test_cosine_similarity_matches_the_reference(rng, kind):
    x, y = awkward(kind, rng, 6, 9), awkward(kind, rng, 7, 9)
    expected = reference.cosine_similarity(x, y)
    for left, right in [(x, y), (sparse.csr_array(x), y), (x, sparse.csr_array(y)), map(sparse.csr_matrix, (x, y))]:
        np.testing.assert_allclose(cosine_similarity(left, right), expected, atol=1e-6)
    np.testing.assert_allclose(cosine_similarity(x[0], y), expected[0], atol=1e-6)
    assert cosine_similarity(x[0], y[1]) == pytest.approx(expected[0, 1], abs=1e-6)


def test_a_matrix_of_cosines_too_large_for_memory_is_refused():
    with pytest.raises(TooLargeError, match="cosine_topk"):
        cosine_similarity(np.ones((3_000_000, 1), np.float32))


def like_text(rng, count, width, is_signed):
    """A few columns are in most rows and weigh little, as in TF-IDF."""
    shares = np.minimum(6 / np.arange(1, width + 1), 1)
    rows = (rng.random((count, width)) < shares) * rng.integers(1, 4, size=(count, width)) * np.log1p(1 / shares)
    return (rows * (rng.choice([-1, 1], size=rows.shape) if is_signed else 1)).astype(np.float32)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("signs", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("common_weight", [0.1, 1, 3])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_leaving_out_common_terms_changes_no_bit(rng, monkeypatch, signs, common_weight, metric):
    rows, queries = like_text(rng, 6000, 150, signs[0]), like_text(rng, 12, 150, signs[1])
    rows[100:400], queries[0] = rows[5], rows[5]
    rows[:, :30] *= common_weight
    queries[:, :30] *= common_weight
    exclude = [[5, 100]] * len(queries)
    expected = reference.cosine_topk(queries, rows, 9, exclude, metric)
    index = CosineIndex(sparse.csr_array(rows), metric=metric)
    assert_same(index.search(queries, 9, exclude=exclude), expected)
    monkeypatch.setattr(thread_tasks, "THREAD_COST", 1)
    assert_same(index.search(queries[:1], 9, exclude=exclude[:1], workers=2), [part[:1] for part in expected])


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", ["plain", "near-identical", "one huge coordinate", "extreme magnitudes", "zero rows"])
def test_cosmul_through_the_screen_finds_the_best_scores(rng, monkeypatch, kind):
    monkeypatch.setattr(dense_index, "MIN_BOUNDED_VALUES", 0)
    rows = awkward(kind, rng, 1000, 21)
    wv = KeyedVectors.from_matrix(range(len(rows)), rows)
    for terms in rng.permutation(900)[:40].reshape(-1, 4).tolist():
        shifted = (1 + reference.cosine_similarity(rows[terms], rows[:900]).astype(float)) / 2
        expected = shifted[:2].prod(axis=0) / (shifted[2:].prod(axis=0) + 1e-6)
        expected[terms] = -1
        ids, scores = zip(*wv.most_similar_cosmul(terms[:2], terms[2:], 7, restrict_vocab=900), strict=True)
        tolerance = 0.3 if kind == "one huge coordinate" else 1e-4  # There, cosines near -1 leave few digits.
        np.testing.assert_allclose(scores, np.sort(expected)[:-8:-1], rtol=tolerance)
        np.testing.assert_allclose(scores, expected[list(ids)], rtol=tolerance)


FORMS = {"dense": np.asarray, "sparse": sparse.csr_array}


def random_search(kind, form, seed):
    """Rows, queries, a metric, and their index. The index may have its codes already."""
    rng = np.random.default_rng(seed)
    count, width = rng.choice([1, 5, 65, 300, 3000]), rng.choice([1, 3, 16, 33, 100])
    rows, queries = awkward(kind, rng, count, width), awkward(kind, rng, rng.choice([1, 3, 20]), width)
    if form == "sparse":
        rows *= rng.random(rows.shape) < rng.choice([0.02, 0.5])
    metric = "cosine" if "magnitudes" in kind else str(rng.choice(["cosine", "dot"]))
    index = build_index(FORMS[form](rows), metric)
    if form == "dense" and rng.random() < 0.5:
        index.prepare(1)
    return rng, rows, queries, metric, index


def vary_the_plan(patch, rng):
    patch.setattr(subsets, "MAX_GATHERED_SHARE", rng.choice([-1, 1]))
    patch.setattr(subsets, "MIN_SPARSE_COST", 0)
    patch.setattr(thread_tasks, "THREAD_COST", rng.choice([1, 1e6]))
    patch.setattr(thread_tasks, "MAX_TASK_PAIRS", rng.choice([5000, 10**7]))


def assert_same_pairs(actual, expected):
    if len(actual) == 4:
        actual = np.repeat(np.arange(actual.shape[0]), np.diff(actual.indptr)), actual.indices, actual.data
    for found, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("form", FORMS)
@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.sampled_from([0, 0.01, 0.2, 0.9, 1]))
def test_only_allowed_rows_are_found(form, kind, seed, share):
    rng, rows, queries, metric, index = random_search(kind, form, seed)
    allowed, k = rng.random(len(rows)) < share, rng.choice([1, 5, 50])
    exclude = rng.integers(len(rows), size=(len(queries), 2)) if seed % 2 else None
    limit = rng.integers(1, len(rows) + 1) if seed % 3 == 0 else len(rows)
    expected = reference.cosine_topk(queries, rows, k, exclude, metric, allowed & (np.arange(len(rows)) < limit))
    with pytest.MonkeyPatch.context() as patch:
        vary_the_plan(patch, rng)
        assert_same(top_k(index, queries, k, exclude, 2, limit, allowed), expected)


@pytest.mark.usefixtures("isa")
def test_rows_that_are_not_allowed_set_no_threshold(rng):
    rows = awkward("plain", rng, 3000, 16)
    rows[:1000] = rows[0]
    allowed, index = np.arange(3000) >= 1000, build_index(rows)
    index.prepare(1)
    expected = reference.cosine_topk(rows[:1], rows, 3, allowed=allowed)
    assert_same(top_k(index, rows[:1], 3, None, 1, allowed=allowed), expected)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("form", FORMS)
@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.sampled_from([None, None, 0, 0.03, 0.7]))
def test_scores_above_a_threshold_equal_the_reference(form, kind, seed, share):
    rng, rows, queries, metric, index = random_search(kind, form, seed)
    allowed = None if share is None else rng.random(len(rows)) < share
    scores = np.sort(scores_above(queries, rows, -1e300, metric)[2]).astype(float)
    met = scores[int(len(scores) * rng.choice([0.5, 0.99]))]
    for least in (-1e300, 0, met, np.nextafter(met, np.inf), 1e300):
        with pytest.MonkeyPatch.context() as patch:
            vary_the_plan(patch, rng)
            found = threshold.above(index, queries, least, 2, allowed)
        assert found.shape == (len(queries), len(rows))
        assert_same_pairs(found, scores_above(queries, rows, least, metric, allowed))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("least", [0.05, 0.3, 0.9])
def test_a_threshold_with_common_terms_left_out_finds_each_pair_once(rng, least):
    rows = like_text(rng, 6000, 150, False)
    found = threshold.above(build_index(sparse.csr_array(rows)), rows[:30], least, 1)
    assert_same_pairs(found, scores_above(rows[:30], rows, least))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("form", FORMS)
@given(st.sampled_from(KINDS), st.integers(0, 10**6), st.sampled_from([0, 1, 2, 70, 400, 800]))
def test_a_matrix_against_itself_equals_the_reference(form, kind, seed, count):
    rng = np.random.default_rng(seed)
    rows, k = awkward(kind, rng, count or 1, rng.choice([2, 16, 70]))[:count], rng.choice([1, 4, 30])
    metric = "cosine" if "magnitudes" in kind else str(rng.choice(["cosine", "dot"]))
    allowed = rng.random(count) < 0.2 if seed % 4 == 0 else None
    options = {"metric": metric, "allowed": allowed, "workers": 3}
    expected = reference.cosine_topk(rows, rows, k, np.arange(count)[:, None], metric, allowed)
    least = float(np.median(expected[0])) if expected[0].size else 0
    first, second, scores = scores_above(rows, rows, least, metric, allowed)
    is_pair = (first < second) & (True if allowed is None else allowed[first])
    with pytest.MonkeyPatch.context() as patch:
        vary_the_plan(patch, rng)
        patch.setattr(mutual, "BLOCK_ROWS", 64)
        patch.setattr(mutual, "MIN_ROWS_PER_RESULT", 2)
        assert_same(neighbours(FORMS[form](rows), k, **options), expected)
        found = pairs_above(FORMS[form](rows), least, **options)
    assert_same_pairs(found, (first[is_pair], second[is_pair], scores[is_pair]))


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("kind", ["plain", "near-identical", "duplicates", "zero rows", "rising"])
def test_neighbours_among_many_rows_equal_a_search_for_each(rng, kind):
    rows = awkward(kind, rng, 3000, 12)
    assert_same(neighbours(rows, 5, workers=2), cosine_topk(rows, rows, 5, exclude=np.arange(3000)[:, None]))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("least", [-1, 0])
def test_too_many_pairs_are_refused_before_the_search(rng, monkeypatch, form, least):
    monkeypatch.setattr(machine, "memory", lambda: 16e9)
    rows = FORMS[form](awkward("plain", rng, 100_000, 4))
    tracemalloc.start()
    with pytest.raises(TooLargeError, match="Raise the threshold"):
        pairs_above(rows, least)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_too_many_pairs_that_the_sample_missed_are_refused_as_they_come(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 1e5)
    with pytest.raises(TooLargeError, match="Raise the threshold"):
        threshold.above(build_index(np.ones((5000, 2))), np.ones((2, 2)), 0.5, 1)


@pytest.mark.parametrize("search", [lambda *a, **b: neighbours(*a, 1, **b), lambda *a, **b: pairs_above(*a, 1, **b)])
def test_bad_arguments_for_a_matrix_against_itself(search):
    rows = np.ones((500, 3))
    for allowed, message in [([500], "0 to 499"), ([-1], "0 to 499"), ([True], "mask of 1"), ([0.5], "row ids")]:
        with pytest.raises(InputError, match=message):
            search(rows, allowed=allowed)
    rows[70, 1] = np.nan
    for allowed in (None, {3, 70}):
        with pytest.raises(InputError, match="Row 70 of vectors"):
            search(rows, allowed=allowed)


@pytest.mark.usefixtures("isa")
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_float16_rows_score_as_the_same_values_in_float32(rng, metric):
    halves = (rng.normal(size=(1000, 37)) * rng.choice([1e-7, 1, 1e4], size=(1000, 1))).astype(np.float16)
    rows = halves.astype(np.float32)
    for count, k in [(1, 5), (30, 5), (3, 900), (1000, 2)]:
        expected = reference.cosine_topk(rows[:count], rows, k, metric=metric)
        assert_same(top_k(build_index(halves, metric), halves[:count], k, None, 2), expected)
    assert_same(neighbours(halves, 2, metric=metric), neighbours(rows, 2, metric=metric))
    assert_same_pairs(pairs_above(halves, 0.4, metric=metric), pairs_above(rows, 0.4, metric=metric))
    halves[70, 3] = np.inf
    with pytest.raises(InputError, match="Row 70 of vectors"):
        top_k(build_index(halves, metric), rows[0], 1, None, 1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_memory_mapped_rows_are_not_copied(rng, tmp_path, dtype):
    np.save(tmp_path / "rows.npy", rng.random((200_000, 64), np.float32).astype(dtype))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    tracemalloc.start()
    ids = cosine_topk(rows[:20], rows, 1, workers=1)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ids[:, 0].tolist() == list(range(20))
    assert peak < 1.8 * rows.size


def like_embeddings(rng, count, width, decay):
    """Most of their length lies along a few axes, which are not the coordinates'."""
    axes = np.linalg.qr(rng.normal(size=(width, width)))[0]
    return ((rng.normal(size=(count, width)) * decay ** np.arange(width)) @ axes).astype(np.float32)


@pytest.mark.usefixtures("isa")
@settings(max_examples=30)
@given(st.sampled_from([*KINDS, *["embeddings"] * 4]), st.integers(0, 10**6))
def test_any_rotation_leaves_the_results_as_they_are(kind, seed):
    rng = np.random.default_rng(seed)
    width, k, count = rng.choice([8, 37, 130]), rng.choice([1, 7]), rng.choice([1, 5, 20])
    both = like_embeddings(rng, 720, width, 0.9) if kind == "embeddings" else awkward(kind, rng, 720, width)
    rows, queries = both[:700], both[700 : 700 + count]
    metric = "cosine" if "magnitudes" in kind else str(rng.choice(["cosine", "dot"]))
    axes = np.linalg.svd(rows.astype(float), full_matrices=False)[2].T if seed % 3 else np.eye(width)
    choice, rate = (axes.astype(np.float32), rng.integers(1, width)), rng.choice([0.02, 1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rotation, "is_repaid", lambda *_: True)
        patch.setattr(rotation, "choose", lambda *_: choice)
        patch.setattr(rotation, "max_pass_rate", lambda *_: rate)
        patch.setattr(rotation, "may_serve", lambda *_: True)
        patch.setattr(dense_index, "UNROTATED_ROWS", 64)
        patch.setattr(mutual, "MIN_ROWS_PER_RESULT", 2)
        expected = reference.cosine_topk(queries, rows, k, metric=metric)
        assert_same(CosineIndex(rows, metric=metric).search(queries, k), expected)
        expected = reference.cosine_topk(rows, rows, k, np.arange(700)[:, None], metric)
        assert_same(neighbours(rows, k, metric=metric), expected)
        least = float(np.median(expected[0]))
        found = threshold.above(build_index(rows, metric), both[600:], least, 1)
    assert_same_pairs(found, scores_above(both[600:], rows, least, metric))


def test_rows_are_rotated_only_where_that_gains(rng):
    rows = like_embeddings(rng, 20_000, 128, 0.9)
    axes, leading = rotation.choose(rows, inverse_norms("rows", rows), 10, None)
    assert leading <= 64
    np.testing.assert_allclose(axes.T.astype(float) @ axes, np.eye(128), atol=2e-7)
    rows = awkward("plain", rng, 20_000, 128)
    assert rotation.choose(rows, inverse_norms("rows", rows), 10, None) is None
