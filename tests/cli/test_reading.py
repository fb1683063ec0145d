"""How the commands read text."""

import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    def run(line):
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        assert exit.value.code == 0
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_a_catalogue_trains_on_its_whole_ids(run, write, rng):
    ids = [f"SKU-{a}-{b}" for a in range(10, 14) for b in range(30, 35)]
    write("".join(" ".join(rng.choice(ids, 5)) + "\n" for _ in range(100)))
    assert "item ids" in run("train text.txt -o model --vector-size 4 --epochs 1").err
    assert sorted(fastvec.load("model").wv) == ids
    assert run("similar model SKU-12-34").out.startswith("SKU-12-34\n")


def test_phrases_join_common_syllables_but_no_function_word(run, write, rng):
    def filler(size):
        return [f"w{word}" for word in rng.integers(2000, size=size)]

    lines = [[word, *filler(9)] for word in ["học sinh"] * 40 + ["học", "sinh"] * 160]
    lines += [[word, *filler(9)] for word in ["các nước"] * 60 + ["các"] * 1000 + ["nước"] * 10]
    write("\n".join(map(" ".join, lines + [filler(30) for _ in range(300)])))
    run("tokenize text.txt -o corpus --phrases")
    corpus = fastvec.Corpus.from_files("text.txt")
    assert ("các", "nước") in fastvec.Phrases(corpus, scoring="npmi", threshold=0.25).scores
    assert {"học_sinh", "các_nước"} & set(fastvec.load("corpus").vocabulary) == {"học_sinh"}
    scores = fastvec.reference.counts.phrase_scores(list(corpus), 5, "lexical")
    assert fastvec.Phrases(corpus, scoring="lexical", threshold=-1).scores == pytest.approx(scores)


@pytest.mark.parametrize(("option", "words"), [("", {"法国"}), ("--keep-script", {"法国", "法國"})])
def test_chinese_scripts(run, write, option, words):
    write("法國\n法国\n")
    run(f"tokenize text.txt -o corpus --tokenizer jieba {option}")
    assert set(fastvec.load("corpus").vocabulary) == words


@pytest.mark.parametrize(("option", "count"), [("", 0), ("--close-gaps", 8)])
def test_cooccur_counts_the_distances_of_the_text(run, write, option, count):
    write("the cat the dog the hen the fox the")
    run(f"cooccur text.txt -o counts.npz --window 1 {option}")
    np.testing.assert_array_equal(sparse.load_npz("counts.npz").toarray(), [[count]])


def test_keywords_leave_out_contractions_of_stop_words(run, write):
    write("It’s tea\n")
    write("it\nis\n", "stop.txt")
    assert run("keywords text.txt --stop-words stop.txt").out == "1\ttea\n"


def test_commands_take_tables_and_carry_their_ids(run, write):
    write("id,title,text\n=7,x y,green tea\nB,z w,black tea\nC,u v,black cats\n", "rows.csv")
    table = "rows.csv --column text --id-column id"
    assert run(f"keywords {table} -n 1").out == "'=7\tgreen\nB\ttea\nC\tcats\n"
    run(f"tokenize {table} -o corpus")
    assert '"document": "C"' in run("keywords corpus --query cats --json").out
    run("train rows.csv --column text -o ngrams --method ngram --smoothing add-k")
    write("green tea\nblack tea\nblack cats\n")
    scores = run("score ngrams text.txt").out.split()
    assert run(f"score ngrams {table}").out.split() == ["'=7", scores[0], "B", scores[1], "C", scores[2]]
    run("train rows.csv --column text -o model --min-count 1 --sample 0")
    run("convert model vectors.parquet")
    assert set(fastvec.load("vectors.parquet")) == {"green", "tea", "black", "cats"}


def test_the_advice_for_a_table_names_the_commands_options(write, capsys):
    with pytest.raises(SystemExit):
        main(["keywords", str(write("my title,text\nx y,green tea\nfoo,black tea\n", "rows.csv"))])
    assert 'as in --column "my title". If it is no table, read it with --as-text.' in capsys.readouterr().err


def test_collocates_and_keywords_of_whole_files(run, write):
    write("the green tea\n" * 3, "a.txt")
    write("the black cat\nthe green cat\n" * 3, "b.txt")
    assert run("collocates a.txt b.txt -w Tea --window 1 --examples 1 --csv").out.splitlines()[1:] == [
        f"green,{14 + np.log2(6 / 9)},3,6,the green tea"
    ]
    assert run("keywords a.txt --against b.txt -n 1").out.split()[5::5] == ["tea", "cat"]
    assert [line[:9] for line in run("keywords a.txt b.txt --against b.txt -n 1 --csv").out.splitlines()] == [
        "file,word",
        "a.txt,tea",
        "a.txt,cat",
    ]
    assert run("keywords a.txt b.txt -n 1").out.splitlines()[2:4] == ["a.txt:3\ttea", "b.txt:1\tblack"]


def test_compare_lists_and_draws_the_word_that_moved(run, rng, tmp_path):
    wv = fastvec.KeyedVectors.from_matrix([f"w{number}" for number in range(99)], rng.normal(size=(99, 5)))
    wv.save("old")
    wv["w7"] = -wv["w7"]
    wv.save("new")
    assert run("compare old new --plot moved.png").out.splitlines()[1].startswith("w7 ")
    assert (tmp_path / "moved.png").read_bytes().startswith(b"\x89PNG")
