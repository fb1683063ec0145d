"""Evaluation takes the columns and the words that a file means."""

import json

import numpy as np
import pytest
from scipy import stats

from fastvec import InputError, KeyedVectors
from fastvec.cli import main

PAIRS = [("tea", "milk"), ("tea", "car"), ("score", "mean"), ("car", "milk")]
SCORES, OTHERS = [9, 1.5, 4, 2], [3, 8, 1, 5]


@pytest.fixture
def wv(rng):
    return KeyedVectors.from_matrix(["tea", "milk", "car", "score", "mean"], rng.normal(size=(5, 4)))


def table(header, row, scores=SCORES):
    cells = enumerate(zip(PAIRS, scores, OTHERS, strict=True))
    return header + "".join(row.format(n=n, a=a, b=b, score=score, x=x) + "\n" for n, ((a, b), score, x) in cells)


def pearson(wv, scores):
    return pytest.approx(stats.pearsonr(scores, [wv.similarity(*pair) for pair in PAIRS])[0], abs=1e-5)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Word 1,Word 2,Human (mean),1,2,3\n", "{a},{b},{score},{x},{x},{x}"),
        ("Word 1\tWord 2\t1\t2\tMean\n", "{a}\t{b}\t{x}\t{x}\t{score}"),
        ("word1\tword2\tPOS\tSimLex999\tconc(w1)\tSD(SimLex)\n", "{a}\t{b}\tN\t{score}\t{x}\t{x}"),
        ("Word1\tWord2\tPOS\tSim1\tSim2\tSTD\n", "{a}\t{b}\tN\t{score}\t{x}\t{x}"),
        ("word1,word2,sd,similarity\n", "{a},{b},{x},{score}"),
        ("score,left,right\n", "{score},{a},{b}"),
        ("set,word_1,pos,word_2,rating\n", "dev,{a},N,{b},{score}"),
        ("id;từ 1;từ 2;điểm\n", "{n};{a};{b};{score}"),
        ("a b score\n", "{a} {b} {score}"),
        ('"a","b","judged"\n', '"{n}","{a}","{b}",{score}'),
        ("Exported,by,Anna\nword1,word2,raters,score\n", "{a},{b},{x},{score}"),
        ("# Word 1\tWord 2\tSD\tHuman (mean)\n", "{a}\t{b}\t{x}\t{score}"),
        ('a,b,"Human\n(mean)",note\n', '{a},{b},{score},"one, two\nthree,four,{x}\n"'),
        ("", "{a}\t{b}\t{score}\t{x}"),
        ("", ",{a},,{b},,{score}"),
    ],
)
def test_the_score_comes_from_the_column_that_the_header_names(wv, write, capsys, tmp_path, header, row):
    result = wv.evaluate_word_pairs(path := write(table(header, row)))
    assert (result.pearson[0], result.total) == (pearson(wv, SCORES), 4)
    wv.save(tmp_path / "wv")
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", str(tmp_path / "wv"), str(path), "--json"])
    assert json.loads(capsys.readouterr().out)["pearson"] == pearson(wv, SCORES)


@pytest.mark.parametrize("names", [("Anna", "Bob"), ("similarity", "relatedness"), ("1", "2")])
def test_a_doubt_is_refused_with_the_choices(wv, write, names):
    path = write(table("Word 1,Word 2,{},{}\n".format(*names), "{a},{b},{score},{x}"))
    with pytest.raises(InputError, match="'{}', '{}'.*score_column=".format(*names)):
        wv.evaluate_word_pairs(path)
    for column, scores in [(names[0], SCORES), (names[1], OTHERS), (3, SCORES), ("4", OTHERS)]:
        assert wv.evaluate_word_pairs(path, score_column=column).pearson[0] == pearson(wv, scores)
    with pytest.raises(InputError, match="no columns named 'Eve'"):
        wv.evaluate_word_pairs(path, score_column="Eve")


@pytest.mark.parametrize("gap", ["", "NaN", "NA", "-", "about 6.5"])
@pytest.mark.parametrize("header", ["", "a,b,score,sd\n"])
@pytest.mark.parametrize("gaps", [1, 3])
def test_a_missing_score_never_moves_the_column(wv, write, header, gap, gaps):
    path = write(table(header, "{a},{b},{score},{x}", [gap] * gaps + SCORES[gaps:]))
    with pytest.raises(InputError, match=f"line {1 + bool(header)}: .* column 3"):
        wv.evaluate_word_pairs(path)


def test_an_open_quote_swallows_no_rows(wv, write):
    with pytest.raises(InputError, match=r"line 3: .*quotes"):
        wv.evaluate_word_pairs(write('tea,milk,9\ntea,car,1\ncar,milk,2,"note\nscore,mean,4\n'))


def test_analogies_are_taken_from_the_columns_that_the_header_names(write):
    wv = KeyedVectors.from_matrix(["man", "king", "woman", "queen"], [[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1]])
    result = wv.evaluate_word_analogies(write("topic,word1,word2,word3,word4\nroyal,man,king,woman,queen\n"))
    assert (result.accuracy, result.total) == (1, 1)


@pytest.mark.parametrize(
    ("words", "typed"),
    [
        (["sinir", "sınır"], ["Sinir", "Sınır"]),
        (["masse", "maße"], ["Masse", "Maße"]),
        (["iki", "ırak"], ["İki", "Irak"]),
        (["İki", "οδος"], ["iki", "ΟΔΟΣ"]),
    ],
)
def test_only_case_is_folded(write, words, typed):
    wv = KeyedVectors.from_matrix([*words, "x"], np.array([[1, 0], [0, 1], [1, 0.1]]))
    result = wv.evaluate_word_pairs(write("{} x 9\n{} x 1\n".format(*typed)))
    assert (result.pearson[0], result.skipped) == (pytest.approx(1), 0)
