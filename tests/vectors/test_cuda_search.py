import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fastvec import CosineIndex, InputError, SavedFolderError, TooLargeError, reference
from fastvec.vectors import matrices
from fastvec.vectors.search import cuda_rows
from tests.vectors.test_search import KINDS, assert_same, awkward

pytestmark = pytest.mark.usefixtures("cupy")


@pytest.mark.usefixtures("cuda_isa")
@pytest.mark.parametrize("kind", KINDS)
@given(
    count=st.sampled_from([1, 5, 63, 64, 65, 300, 3000]),
    width=st.sampled_from([1, 2, 3, 7, 32, 33, 64, 100, 300]),
    queries=st.sampled_from([1, 2, 20, 65, 130]),
    k=st.sampled_from([1, 3, 10, 50, 4000]),
    seed=st.integers(0, 10**6),
)
def test_results_equal_the_reference(kind, count, width, queries, k, seed):
    rng = np.random.default_rng(seed)
    rows, queries = awkward(kind, rng, count, width), awkward(kind, rng, queries, width)
    exclude = [rng.integers(count, size=rng.integers(4)).tolist() for _ in queries] if seed % 2 else None
    allowed = rng.random(count) < rng.choice([0.02, 0.5]) if seed % 3 == 1 else None
    expected = reference.cosine_topk(queries, rows, k, exclude, allowed=allowed)
    assert_same(CosineIndex(rows, backend="cuda").search(queries, k, exclude=exclude, allowed=allowed), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("metric", ["cosine", "dot"])
@pytest.mark.parametrize("kind", ["plain", "near-identical", "zero rows", "duplicates", "counts"])
def test_metrics_thresholds_and_float16(rng, monkeypatch, kind, metric, dtype):
    monkeypatch.setattr(cuda_rows, "BATCH_MAXIMA", 1)
    monkeypatch.setattr(cuda_rows, "BATCH_CANDIDATES", 20_000)
    rows, queries = awkward(kind, rng, 2000, 40).astype(dtype), awkward(kind, rng, 150, 40).astype(dtype)
    index, allowed = CosineIndex(rows, metric=metric, backend="cuda"), rng.random(2000) < 0.8
    scores, _ = expected = reference.cosine_topk(queries, rows, 7, metric=metric)
    assert_same(index.search(queries, 7), expected)
    for threshold in (float(np.sort(scores, axis=None)[-300]), 0, -1e30, 1e30):
        found = index.search_above(queries, threshold, allowed=allowed).tocoo()
        expected = reference.search.scores_above(queries, rows, threshold, metric, allowed)
        for actual, wanted in zip((found.row, found.col, found.data), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted)


def test_an_index_changes_and_is_saved_as_the_cpus(rng, tmp_path):
    rows, queries = awkward("zero rows", rng, 3000, 20), awkward("zero rows", rng, 30, 20)
    on_cpu, on_gpu = (CosineIndex(rows[:1000], backend=backend) for backend in ("cpu", "cuda"))
    for start, stop in [(1000, 1001), (1001, 1300), (1300, 3000)]:
        removed = rng.permutation(on_cpu.ids)[:400]
        for index in (on_cpu, on_gpu):
            index.add(rows[start:stop])
            index.remove(removed)
        assert_same(on_gpu.search(queries), on_cpu.search(queries))
    on_gpu.save(tmp_path / "index")
    opened = CosineIndex.load(tmp_path / "index", backend="cuda")
    assert_same(opened.search(queries), on_cpu.search(queries))
    assert all(part.on_gpu for index in (on_gpu, opened) for part in index._segments.dense_parts())
    CosineIndex(sparse.eye(3)).save(tmp_path / "sparse")
    with pytest.raises(SavedFolderError, match="dense vectors"):
        CosineIndex.load(tmp_path / "sparse", backend="cuda")


@pytest.mark.usefixtures("cuda_isa")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("width", [5, 768, 9000])
def test_the_screen_keeps_within_its_bound(cupy, rng, kind, width):
    rows, queries = awkward(kind, rng, 320, width), awkward(kind, rng, 70, width)
    index = cuda_rows.CudaRows(cupy.cuda.Device(), rows, matrices.inverse_norms("rows", rows), 0)
    encoded = index.encode(queries, matrices.inverse_norms("queries", queries))
    screened = (index.screen(encoded, cupy.full(20, 0xFFFF, np.uint16)).get() + 0.5) * 2 / cuda_rows.LEVELS - 1
    exact = reference.cosine_similarity(queries, rows).reshape(70, -1, cuda_rows.GROUP).max(axis=2)
    np.testing.assert_allclose(screened, exact, rtol=0, atol=cuda_rows.screen_error(width) + 1 / cuda_rows.LEVELS)


@pytest.mark.parametrize("kind", ["plain", "near-identical", "duplicates", "zero rows"])
def test_results_equal_the_cpus_whatever_the_batches(rng, monkeypatch, kind):
    rows, queries = awkward(kind, rng, 50_000, 24), awkward(kind, rng, 200, 24)
    exclude = CosineIndex(rows).search(queries, 30)[1][:, ::2]
    expected = CosineIndex(rows).search(queries, 20, exclude=exclude)
    assert_same(CosineIndex(rows, backend="cuda").search(queries, 20, exclude=exclude), expected)
    for name, size in [("BATCH_MAXIMA", 1), ("BATCH_CANDIDATES", 5000)]:
        monkeypatch.setattr(cuda_rows, name, size)
    assert_same(CosineIndex(rows, backend="cuda").search(queries, 20, exclude=exclude), expected)


def test_rows_that_all_point_away_from_the_query(rng):
    rows = rng.random((1001, 8), np.float32) + 0.125
    assert_same(CosineIndex(rows, backend="cuda").search(-rows[:9], 1), reference.cosine_topk(-rows[:9], rows, 1))


def test_an_index_is_a_snapshot_for_many_threads_and_can_be_pickled(rng):
    rows = awkward("plain", rng, 3000, 20)
    given = rows.copy()
    index = CosineIndex(given, backend="cuda")
    given[:] = 0
    for each in (index, pickle.loads(pickle.dumps(index))):
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda row, each=each: each.search(rows[row], 1)[1][0], range(50))
            assert list(found) == list(range(50))


def test_result_shapes_and_sparse_queries():
    rows = np.eye(4)
    index = CosineIndex(rows, backend="cuda")
    assert len(index) == 4
    assert index.search(rows[0], 99, exclude=[0, 2, 2])[1].tolist() == [1, 3]
    assert index.search(sparse.csr_array(rows), 1)[1].tolist() == [[0], [1], [2], [3]]
    assert index.search([], 2)[1].shape == (0, 2)
    assert CosineIndex(rows[:0], backend="cuda").search(rows)[1].shape == (4, 0)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused_with_their_row(monkeypatch, bad):
    monkeypatch.setattr(cuda_rows, "BATCH_MAXIMA", 1)
    good, broken = np.ones((100, 5)), np.ones((100, 5))
    broken[70, 3] = bad
    with pytest.raises(InputError, match="Row 70 of vectors"):
        CosineIndex(broken, backend="cuda")
    with pytest.raises(InputError, match="Row 70 of queries"):
        CosineIndex(good, backend="cuda").search(broken)


def test_vectors_too_large_for_the_device_are_refused(cupy):
    pool = cupy.cuda.MemoryPool()
    pool.set_limit(10**6)
    with cupy.cuda.using_allocator(pool.malloc), pytest.raises(TooLargeError, match="memory of the GPU"):
        CosineIndex(np.ones((10**4, 100), np.float32), backend="cuda")
