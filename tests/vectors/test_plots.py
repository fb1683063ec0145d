import numpy as np
import pytest

import fastvec
from fastvec import InputError, KeyedVectors, plot_losses, plot_words


def test_labels_are_literal_and_near_words_are_drawn_near(tmp_path):
    words = [r"$\notmath$", "<b>&", "tiếng_việt", "far"]
    vectors = KeyedVectors.from_matrix(words, [[1, 0, 0], [1, 0.1, 0], [1, 0, 0.2], [-1, 0, 0]])
    axes = plot_words(vectors, [words[0], "far"], tmp_path / "words.svg", neighbours=2).axes[0]
    places = {label.get_text(): np.array(label.xy) for label in axes.texts}
    assert places.keys() == set(words)
    assert np.linalg.norm(places["far"] - places["<b>&"]) > 5 * np.linalg.norm(places[words[0]] - places["<b>&"])
    assert "<b>" not in (tmp_path / "words.svg").read_text()


def test_one_word_alone(tmp_path):
    plot_words(KeyedVectors.from_matrix(["a"], [[1]]), ["a"], tmp_path / "word.png")
    assert (tmp_path / "word.png").read_bytes().startswith(b"\x89PNG")


def test_a_character_without_a_font_names_the_fonts_to_install():
    with pytest.raises(InputError, match=r"U\+10FFF0.*fonts-noto-cjk"):
        plot_words(KeyedVectors.from_matrix(["\U0010fff0"], [[1]]), ["\U0010fff0"])


def test_the_loss_curve(drinks):
    model = fastvec.Word2Vec(drinks)
    assert plot_losses(model).axes[0].lines[0].get_ydata().tolist() == model.losses
    with pytest.raises(InputError, match="no losses"):
        plot_losses(model.wv)


def test_the_projector_has_a_line_for_each_word_and_no_formula(tmp_path, rng):
    vectors = KeyedVectors.from_matrix(["=1+1", "a\tb\n", " ", 7], rng.normal(size=(4, 3)))
    vectors.save_projector(tmp_path)
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "vectors.tsv", np.float32, delimiter="\t"), vectors.vectors)
    assert (tmp_path / "metadata.tsv").read_text() == "word\tcount\n'=1+1\t0\na b\t0\n' '\t0\n7\t0\n"
