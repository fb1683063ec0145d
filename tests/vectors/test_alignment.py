import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import linalg, sparse

from fastvec import InputError, KeyedVectors, Vocabulary, align, compare, plot_words


def test_align_is_the_procrustes_rotation_of_the_shared_words(rng):
    first, second = rng.normal(size=(2, 40, 6))
    aligned = align(
        KeyedVectors.from_matrix(range(40), first), KeyedVectors.from_matrix(map(str, range(10, 50)), second)
    )
    units = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (first[10:], second[:30]))
    np.testing.assert_allclose(aligned.vectors, first @ linalg.orthogonal_procrustes(*units)[0], atol=1e-4)


@pytest.mark.parametrize("has_counts", [True, False])
def test_compare_ranks_a_word_against_those_as_frequent(rng, has_counts):
    counts, start = 10**5 // np.arange(1, 2001), rng.normal(size=(2000, 30))
    moved = start + rng.normal(size=start.shape) * np.linspace(0.05, 1.5, 2000)[:, None]
    moved[[3, 40]] += rng.normal(size=(2, 30)) * 0.8  # Less than hundreds of rare words move.
    words = Vocabulary(range(2000), counts * has_counts)
    rotated = moved @ np.linalg.qr(rng.normal(size=(30, 30)))[0]
    first, second = KeyedVectors.from_matrix(words, start), KeyedVectors.from_matrix(words, rotated)
    rows = compare(first, second, topn=None, neighbours=2)
    assert {row.word for row in rows[:2]} == {3, 40}
    assert np.mean([row.distance > rows[0].distance for row in rows]) > 0.1
    assert rows[0].neighbours_b == [word for word, _ in second.most_similar(rows[0].word, topn=2)]
    assert abs(compare(first, first)[0].score) < 0.01


@pytest.mark.parametrize("function", [align, compare])
@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        ("abcd", np.ones((4, 3)), "widths differ"),
        ("abxy", np.ones((4, 2)), "share 2 words"),
        ("ab", sparse.eye(2), "Sparse"),
    ],
)
def test_what_cannot_be_aligned_is_refused(function, words, matrix, message):
    with pytest.raises(InputError, match=message):
        function(KeyedVectors.from_matrix(list("abcd"), np.ones((4, 2))), KeyedVectors.from_matrix(list(words), matrix))


def test_several_models_are_drawn_on_given_axes_with_labels_inside_the_frame(rng):
    words = [f"a rather long word number {number}" for number in range(30)]
    models = {
        name: KeyedVectors.from_matrix(words[skip:], rng.normal(size=(30 - skip, 4)))
        for skip, name in enumerate(["old", "new"])
    }
    figure = Figure((12, 4))
    axes = figure.subplots(1, 2)[1]
    assert plot_words(models, words[:2], ax=axes) is figure
    labels = [label for label in axes.texts if label.get_text()]
    assert [label.get_text()[-7:] for label in labels[:3]] == ["0 (old)", "1 (old)", "1 (new)"]
    figure.draw_without_rendering()
    for label in labels:
        assert all(axes.bbox.contains(*corner) for corner in Text.get_window_extent(label).corners())
