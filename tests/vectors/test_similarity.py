import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fastvec import InputError, cosine_similarity, reference
from fastvec.vectors.search import similarity

pytestmark = pytest.mark.usefixtures("float_isa")
COUNTS = st.sampled_from([0, 1, 5, 12, 33, 96, 97, 250, 790])


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(similarity, "THREAD_PRODUCTS", 1)
    monkeypatch.setattr(similarity, "TASK_PRODUCTS", 1 << 19)
    monkeypatch.setattr(similarity, "SPARSE_TASK_COSINES", 5000)
    monkeypatch.setattr("fastvec.vectors.matrices.BLOCK_VALUES", 1000)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@given(height=COUNTS, count=COUNTS, width=st.sampled_from([1, 3, 17, 32, 72]), workers=st.integers(1, 3))
def test_blocks_of_any_shape_match_the_reference(convert, height, count, width, workers):
    rng = np.random.default_rng(height + count)
    x, y = (np.float32(rng.normal(size=(n, width)) * (rng.random((n, width)) < 0.4)) for n in (height, count))
    cosines = cosine_similarity(convert(x), convert(y), workers=workers)
    assert cosines.dtype == np.float32
    np.testing.assert_allclose(cosines, reference.cosine_similarity(x, y), atol=1e-6)


@pytest.mark.parametrize(("count", "width"), [(1, 4), (97, 9), (800, 30), (1300, 8), (400, 300), (100, 800)])
def test_one_triangle_gives_the_whole_matrix(rng, count, width):
    x = rng.normal(size=(count, width)).astype(np.float32)
    cosines = cosine_similarity(x, workers=1)
    np.testing.assert_allclose(cosines, reference.cosine_similarity(x, x), atol=2e-6)
    np.testing.assert_array_equal(cosines, cosines.T)


def test_threads_change_no_bit(rng):
    x = rng.normal(size=(900, 20))
    np.testing.assert_array_equal(cosine_similarity(x, workers=1), cosine_similarity(x, x.copy(), workers=3))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [30, 800])
def test_cosines_stay_within_one(rng, convert, width):
    x = rng.normal(size=(50, width))
    cosines = cosine_similarity(convert(x), convert(np.vstack([x, -x])))
    assert (cosines.min(), cosines.max()) == (-1, 1)


def test_bad_workers_are_refused():
    with pytest.raises(InputError, match="workers"):
        cosine_similarity(np.eye(2), workers=0)
