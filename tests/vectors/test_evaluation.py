import unicodedata

import numpy as np
import pytest
from scipy import sparse, stats

from fastvec import InputError, KeyedVectors
from fastvec.formats import analogy_files

VECTORS = {
    "man": [1, 0, 0, 0],
    "woman": [0, 1, 0, 0],
    "king": [1, 0, 1, 0],
    "King": [0, 1, 0.7, 0],
    "queen": [0, 1, 1, 0.2],
    "café": [0.1, 0, 0, 1],
}
ANALOGIES = ": royal\nman king woman Queen\nman king woman café\n: other\nman king woman absent\n"
PAIRS = "man\tking\t9.5\nman\tcafé\t2\nWoman\tqueen\t8\nman\tabsent\t5\n"


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def wv(request):
    return KeyedVectors.from_matrix(list(VECTORS), request.param(np.array(list(VECTORS.values()))))


def test_analogies_pass_over_other_spellings_of_their_own_words(wv, write):
    result = wv.evaluate_word_analogies(write(ANALOGIES))
    accuracy, sections = result
    assert (accuracy, result.total, result.skipped) == (0.5, 3, 1)
    assert [(s["section"], len(s["correct"]), len(s["incorrect"]), s["skipped"]) for s in sections] == [
        ("royal", 1, 1, 0),
        ("other", 0, 0, 1),
        ("Total accuracy", 1, 1, 1),
    ]
    assert sections[0]["correct"] == [("MAN", "KING", "WOMAN", "QUEEN")]
    assert wv.evaluate_word_analogies(write(ANALOGIES), dummy4unknown=True).accuracy == 1 / 3
    assert wv.evaluate_word_analogies(write(ANALOGIES), restrict_vocab=5)[0] == 1
    assert wv.evaluate_word_analogies(write(ANALOGIES), case_insensitive=False).skipped == 2


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# comment\r\n" + ANALOGIES.replace("\n", "\r\n\r\n"),
        "a b c d\n" + ANALOGIES,
        "My questions\n" + ANALOGIES,
        ANALOGIES.removeprefix(": royal\n"),
        ANALOGIES.replace(" ", "\t"),
        ANALOGIES.replace(" ", ",").replace(":,", ": "),
        "".join(line + " note\n" for line in ANALOGIES.splitlines() if line[0] != ":"),
        unicodedata.normalize("NFD", ANALOGIES),
    ],
)
def test_forms_of_analogy_files(wv, write, text):
    result = wv.evaluate_word_analogies(write(text))
    assert (result.accuracy, result.total, analogy_files.holds_pairs(write(text), "utf-8")) == (0.5, 3, False)


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        PAIRS.replace("\t", " "),
        PAIRS.replace("\t", ", "),
        "My ratings\t\t\na\tb\tscore\n" + PAIRS,
        "Ratings by my class\na b score\n" + PAIRS.replace("\t", " "),
        PAIRS.replace("\t", ";").replace(".", ","),
        PAIRS.replace("\t", " ").replace(".", ","),
        '"' + PAIRS.replace("\t", '","').replace("\n", '"\n"')[:-1],
        "\ufeff# comment\r\nWord 1\tWord 2\tHuman (mean)\r\n" + PAIRS.replace("\n", "\r\n") + "\t\t\r\n",
        "".join("{}\t{}\tN\t{}\t0.1\n".format(*line.split()) for line in PAIRS.splitlines()),
        ",a,b,score\n" + "".join(f"{n},{','.join(line.split())}\n" for n, line in enumerate(PAIRS.splitlines())),
        unicodedata.normalize("NFD", PAIRS),
    ],
)
def test_forms_of_pair_files(wv, write, text):
    result = wv.evaluate_word_pairs(write(text))
    cosines = [wv.similarity(*pair) for pair in [("man", "king"), ("man", "café"), ("woman", "queen")]]
    assert result.pearson[0] == pytest.approx(stats.pearsonr([9.5, 2, 8], cosines)[0], abs=1e-6)
    assert (result.spearman[0], result[2], result.skipped, result.total) == (pytest.approx(1), 25, 1, 4)
    assert analogy_files.holds_pairs(write(text), "utf-8")


@pytest.mark.parametrize(
    ("method", "text", "message"),
    [
        ("evaluate_word_pairs", PAIRS + "man\tking\n", "line 5"),
        ("evaluate_word_pairs", PAIRS + "man\tking\tnan\n", "line 5"),
        ("evaluate_word_pairs", "man\tking\tNA\n" + PAIRS, "line 1"),
        ("evaluate_word_pairs", "a\tb\tscore\nman\tking\tabout 5\n" + PAIRS, "line 2"),
        *(("evaluate_word_pairs", f"man\tking{end}\n{PAIRS}", "line 1") for end in ("", "\t#DIV/0!", "\t8.5*")),
        ("evaluate_word_pairs", PAIRS.replace("\t", ",").replace(".", ","), "line 1.*decimal comma"),
        ("evaluate_word_analogies", ANALOGIES + "new york king man queen\n", "line 6"),
        ("evaluate_word_pairs", "", "no lines"),
        ("evaluate_word_pairs", "x y 1\ny z 2\n", "Only 0 of the 2"),
        ("evaluate_word_analogies", ANALOGIES + "man king\n", "line 6"),
        ("evaluate_word_analogies", "", "no analogies"),
        ("evaluate_word_analogies", "a b c d\n", "not in the vocabulary"),
    ],
)
def test_bad_sets(wv, write, method, text, message):
    with pytest.raises(InputError, match=message):
        getattr(wv, method)(write(text))


@pytest.mark.parametrize("size", [2, 3, 50])
def test_correlations_and_their_p_values_are_scipys(rng, write, size):
    wv, ratings = KeyedVectors.from_matrix(range(size + 1), rng.normal(size=(size + 1, 4))), np.arange(size) % 7
    result = wv.evaluate_word_pairs(write("".join(f"{size}\t{at}\t{score}\n" for at, score in enumerate(ratings))))
    cosines = [wv.similarity(size, at) for at in range(size)]
    assert result.pearson == pytest.approx(tuple(stats.pearsonr(ratings, cosines)), abs=1e-5)
    assert result.spearman.correlation == pytest.approx(stats.spearmanr(ratings, cosines)[0])
    if size > 2:
        assert result.spearman.pvalue == pytest.approx(stats.spearmanr(ratings, cosines)[1])
