import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fastvec import CosineIndex, reference
from fastvec.vectors.search import nearest, sparse_index, thread_tasks, threshold

pytestmark = pytest.mark.usefixtures("isa")


def rows_of(kind, rng, count):
    shares = np.minimum(4 / np.arange(1, 121), 1)
    rows = (rng.random((count, 120)) < shares) * rng.uniform(1, 3, (count, 120)) * np.log1p(1 / shares)
    if kind == "signed":
        rows *= rng.choice([-1, 1], rows.shape)
    elif kind == "heavy common terms":
        rows[:, :10] *= 4
    elif kind == "closer than the codes":
        rows[::20] = np.where(np.arange(120) % 3, 0, 1 + 1e-2 * rng.normal(size=rows[::20].shape))
    elif kind == "duplicates":
        rows = rows[rng.integers(min(count, 200), size=count)]
    elif kind == "magnitudes":
        rows *= 10.0 ** rng.integers(-15, 15, (count, 1))
    elif kind == "single terms":
        rows = np.eye(120)[rng.integers(2, size=count)] * rng.choice([-1, 0, 1], (count, 1))
    return rows.astype(np.float32)


@pytest.mark.parametrize(
    "kind",
    ["plain", "signed", "heavy common terms", "closer than the codes", "duplicates", "magnitudes", "single terms"],
)
@settings(max_examples=settings().max_examples // 2)
@given(
    count=st.sampled_from([1000, 1025, 4000]),
    k=st.sampled_from([1, 3, 7]),
    metric=st.sampled_from(["cosine", "dot"]),
    common_share=st.sampled_from([0, 1 / 16, 1]),
    sign=st.sampled_from([1, -1]),
)
def test_the_screen_changes_no_bit(kind, count, k, metric, common_share, sign):
    rows = rows_of(kind, np.random.default_rng(count + k), count)
    queries = sign * rows[-60::10]
    exclude = reference.cosine_topk(queries, rows, 2 * k, metric=metric)[1][:, k // 2 :]  # Most of the seeds.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse_index, "COMMON_SHARE", common_share)
        patch.setattr(thread_tasks, "THREAD_COST", 1)
        index = CosineIndex(sparse.csr_array(rows), metric=metric)
        for excluded, workers in [(None, 1), (exclude, 2)]:
            found = index.search(queries, k, exclude=excluded, workers=workers)
            np.testing.assert_equal(found, reference.cosine_topk(queries, rows, k, excluded, metric))


@pytest.mark.parametrize("floor", [-1e300, 0, 0.3, 0.7])
def test_a_floor_is_never_raised(rng, floor):
    rows = rows_of("signed", rng, 3000)
    scores = reference.cosine_similarity(rows[:6], rows).astype(float)
    found = threshold.above(nearest.build_index(sparse.csr_array(rows)), rows[:6], floor, 1)
    np.testing.assert_equal((found.indices, found.data), (np.nonzero(scores >= floor)[1], scores[scores >= floor]))


def test_rows_that_are_not_allowed_set_no_threshold(rng):
    rows, allowed = rows_of("plain", rng, 4000), rng.random(4000) < 0.6
    found = nearest.top_k(nearest.build_index(sparse.csr_array(rows)), rows[:9], 3, None, 1, allowed=allowed)
    np.testing.assert_equal(found, reference.cosine_topk(rows[:9], rows, 3, [np.flatnonzero(~allowed)] * 9))
