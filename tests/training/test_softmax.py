import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec import InputError, reference
from fastvec.training import network

pytestmark = pytest.mark.usefixtures("float_isa")
LAYOUTS = [np.asarray, np.asfortranarray, lambda rows: np.pad(rows, [(0, 0), (0, 5)], constant_values=np.nan)[:, :-5]]


def likeliest(rows, hidden, count):
    return network.OutputLayer(None, rows[:0], rows).likeliest(hidden, count)


@given(
    words=st.sampled_from([1, 7, 96, 97, 1500]),
    width=st.sampled_from([1, 3, 8, 17, 72]),
    count=st.sampled_from([0, 1, 10, 70, 2**62]),
    scale=st.sampled_from([0, 1 / 64, 1, 32]),
    layout=st.sampled_from(LAYOUTS),
)
def test_probabilities_are_right_to_rounding_and_ties_go_to_the_lower_id(words, width, count, scale, layout):
    rng = np.random.default_rng(words)
    rows = np.float32(rng.integers(-4, 5, (words, width)))  # Their products are exact.
    hidden = np.float32(rng.integers(-4, 5, width) * scale)
    scores = reference.search.dot_products([hidden], rows)[0].astype(float)
    weights, ids = np.exp(scores - scores.max()), np.argsort(-scores, kind="stable")[:count]
    best = likeliest(layout(rows), hidden, count)
    assert [row for row, _ in best] == ids.tolist()
    np.testing.assert_allclose([share for _, share in best], weights[ids] / weights.sum(), rtol=3e-7, atol=1e-44)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_weights_that_are_not_finite_are_refused(bad):
    rows = np.ones((500, 20), np.float32)
    rows[321, 4] = bad
    with pytest.raises(InputError, match="syn1neg"):
        likeliest(rows, rows[0], 3)
