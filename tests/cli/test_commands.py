import io
import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import fastvec
from fastvec.cli import COMMANDS, main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    def run(line, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        return err if status else out

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def text(write, drinks):
    return write("".join(f"{' '.join(sentence).capitalize()}.\n" for sentence in drinks))


@pytest.fixture
def model(run, text):
    run("train text.txt -o model --sample 0 --vector-size 16 --workers 1")


@pytest.mark.usefixtures("model")
class TestWithAModel:
    def test_similar_spells_the_word_as_the_model_does(self, run):
        assert run("similar model DRINK -n 1").split()[::2] == ["drink", "guzzle"]

    def test_similar_reads_words_from_stdin(self, run):
        lines = map(json.loads, run("similar model --json", "\ufeffdrink\r\n\r\n steer ").splitlines())
        assert [(line["query"], line["neighbours"][0]["word"]) for line in lines] == [
            ("drink", "guzzle"),
            ("steer", "drive"),
        ]

    def test_an_unknown_word_fails_with_suggestions(self, run):
        assert "Close spellings: 'drink'" in run("similar model beer drnik", status=1)

    @pytest.mark.parametrize("flag", ["", "--cosmul"])
    def test_analogy(self, run, flag):
        rows = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [2, -1, 2], [0, 1, 1]]
        fastvec.KeyedVectors.from_matrix(["man", "king", "woman", "prince", "queen"], rows).save("wv")
        answer = json.loads(run(f"analogy wv man king woman --json {flag}"))
        assert answer["neighbours"][0]["word"] == "queen"

    def test_evaluate_tells_the_two_kinds_of_set_apart(self, run, write):
        write("drink guzzle 9\ndrink cars 1\nx y 2\n", "pairs")
        write(": verbs\ndrive steer drink guzzle\n", "analogies")
        pairs, analogies = map(json.loads, run("evaluate model pairs analogies --json").splitlines())
        assert (pairs["spearman"], pairs["skipped"], analogies["accuracy"]) == (pytest.approx(1), 1, 1)
        assert "1 of 3 skipped" in run("evaluate model pairs")

    def test_info(self, run):
        facts = json.loads(run("info model --json"))
        assert [facts[name] for name in ("kind", "sg", "hs", "negative", "tokens")] == ["Word2Vec", 1, 1, 0, 12000]
        assert "vector_size" in run("info model")

    @pytest.mark.parametrize("target", ["v.vec", "v.bin", "v.bin.gz", "v --to glove", "copy"])
    def test_every_command_reads_what_convert_writes(self, run, target):
        run(f"convert model {target}")
        name = target.split()[0]
        assert run(f"similar {name} drink") == run("similar model drink")
        assert json.loads(run(f"info {name} --json"))["vector_size"] == 16
        assert "--force" in run(f"convert model {target}", status=1)
        run(f"convert model {target} --force --limit 3")
        assert len(fastvec.load(name)) == 3

    def test_a_diverging_run_keeps_the_old_model(self, run):
        before = run("similar model drink")
        assert "--alpha 50" in run("train text.txt -o model --alpha 50", status=1)
        assert run("similar model drink") == before


def test_train_from_stdin_with_options(run, text):
    report = json.loads(run("train - -o m --method cbow --negative 3 --keep-case --epochs 2 --json", text.read_text()))
    model = fastvec.load("m")
    assert (model.sg, model.hs, model.negative, model.alpha, "We" in model.wv) == (0, 0, 3, 0.14, True)
    assert report["losses"] == model.losses


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train missing.txt -o m", "missing.txt: No such file"),
        ("train missing.txt -o .", "Cannot save"),
        ("train missing.txt -o text.txt/m", "Cannot save"),
        ("train latin.txt -o m", "--encoding cp1252"),
        ("train text.txt -o m --min-count 99999", "--min-count 99999"),
        ("train text.txt -o m --vector-size 0", "at least 1"),
        ("train text.txt -o m --loss hs --negative 2", "--negative"),
        ("similar missing word", "No such file"),
        ("similar text.txt word", "line 1"),
        ("info .", "not a folder that fastvec saved"),
    ],
)
def test_a_mistake_is_one_line(run, text, write, line, message):
    write(b"caf\xe9", "latin.txt")
    error = run(line, status=1)
    assert message in error
    assert error.count("\n") == 1


def test_a_usage_mistake_is_one_line(run):
    assert run("train text.txt", status=2).count("\n") == 1
    assert run("analogy model man king", status=2) == "Missing argument 'C'.\n"


def test_words_cannot_steer_the_terminal_and_integers_are_found(run):
    fastvec.KeyedVectors.from_matrix([7, "\x1b[2J\n"], np.ones((2, 2))).save("wv")
    assert run("similar wv 7") == "7\n   1.000  \\x1b[2J\\n\n"


def test_the_demo_runs_from_the_module():
    out = subprocess.run([sys.executable, "-m", "fastvec", "demo"], capture_output=True, text=True, check=True).stdout
    month = next(line.split() for line in out.splitlines() if line.startswith("  month"))
    assert {"day", "year"} & set(month)


def test_on_wikipedia_the_neighbours_of_france_are_countries(run, data):
    run(f"train {data / 'en-wiki.txt.xz'} -o wiki --epochs 2")
    countries = {"spain", "italy", "portugal", "belgium", "germany", "netherlands", "britain", "austria", "switzerland"}
    assert len(countries & set(run("similar wiki france").split())) >= 5


@pytest.mark.usefixtures("text")
class TestOtherMethods:
    @pytest.mark.parametrize("method", ["glove", "svd --smoothing 0.8", "nnlm --loss softmax --valid text.txt"])
    def test_vectors(self, run, method):
        run(f"train text.txt -o model --vector-size 12 --method {method}")
        assert run("similar model drink -n 1").split()[2] == "guzzle"
        assert json.loads(run("info model --json"))["vector_size"] == 12

    def test_scores_line_up_with_the_lines(self, run):
        run("train text.txt -o model --method ngram --order 2")
        expected = fastvec.load("model").score_batch(["we drink", "", "zebra"])
        np.testing.assert_allclose(
            list(map(float, run("score model", "We drink.\r\n\nzebra").split())), expected, atol=1e-4
        )
        assert json.loads(run("score model --json", "we drink"))["score"] == pytest.approx(expected[0], abs=1e-4)
        assert float(run("score model --perplexity", "we drink")) == pytest.approx(np.exp(-expected[0] / 3), abs=1e-3)
        assert "not word vectors" in run("similar model we", status=1)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ("--method svd --epochs 3", "--epochs does not go"),
            ("--loss softmax", "--loss"),
            ("--method glove --window 0", "window"),
            ("--method ngram --smoothing none", "kneser-ney"),
            ("--method nnlm --dropout 1", "dropout"),
            ("--backend abacus", "backend"),
            ("--checkpoint-interval -1", "interval"),
            ("--checkpoint text.txt", "is a file"),
            ("--checkpoint model/saved", "of their own"),
        ],
    )
    def test_options_are_refused_before_reading(self, run, options, message):
        assert message in run(f"train missing.txt -o model {options}", status=1)

    def test_a_tokenised_corpus_with_phrases_stands_in_for_text(self, run):
        run("tokenize text.txt -o corpus --phrases --phrase-threshold 0.05 --memory 10KB --cache .cache")
        run("train corpus -o model")
        assert fastvec.load("model").wv.tokenizer.phrases[0].pairs

    def test_cooccur(self, run):
        corpus = fastvec.Corpus.from_files("text.txt")
        expected = fastvec.cooccurrence(corpus, 2, symmetric=False).toarray()
        for target in ("counts.npz", "glove"):
            run(f"cooccur text.txt -o {target} --window 2 --left-only")
            assert "--force" in run(f"cooccur text.txt -o {target}", status=1)
        np.testing.assert_array_equal(sparse.load_npz("counts.npz").toarray(), expected)
        with np.load("counts.npz") as saved:
            assert saved["words"].tobytes().decode().split("\n") == corpus.vocabulary.words
        records = np.fromfile("glove/cooccurrence.bin", "<i4,<i4,<f8")
        np.testing.assert_array_equal(
            sparse.coo_array((records["f2"], (records["f1"] - 1, records["f0"] - 1))).toarray(), expected
        )

    def test_keywords_stay_text_in_a_spreadsheet(self, run):
        assert run("keywords - --tokenizer whitespace --csv -n 1", "=cmd a\n\na b\n").splitlines()[1:] == [
            "1,'=cmd,1.38629",
            "3,b,1.38629",
        ]
        assert run("keywords - -n 1", "tea a\n\na b\n") == "1\ttea\n2\n3\tb\n"
        assert json.loads(run("keywords - --query B --json", "tea a\n\na b\n"))["neighbours"][0]["document"] == 3

    def test_plots(self, run, model, tmp_path):
        run("plot model Drink -o words.png")
        run("plot model --losses -o losses.pdf")
        run("convert model board --to projector")
        assert all((tmp_path / name).stat().st_size for name in ("words.png", "losses.pdf", "board/vectors.tsv"))

    def test_npmi_joins_frequent_words_that_the_default_score_leaves_apart(self, run, write):
        write("".join(f"hoc sinh w{number % 9} v{number % 7}\n" for number in range(200)), "school.txt")
        for scoring, is_joined in (("default", False), ("npmi", True)):
            run(f"tokenize school.txt -o corpus --phrases --phrase-scoring {scoring}")
            assert ("hoc_sinh" in fastvec.load("corpus").vocabulary) == is_joined
        assert "needs --phrases" in run("tokenize school.txt -o corpus --phrase-scoring npmi", status=1)

    @pytest.mark.parametrize("line", ["cooccur text.txt -o c.npz --phrases", "train text.txt -o m --method glove"])
    def test_counting_does_not_wait_for_scipy(self, run, line):
        command = [sys.executable, "-X", "importtime", "-m", "fastvec", *line.split()]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert ("numpy" in imports, "scipy" in imports) == (True, False)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command):
    assert run(f"{command} --help").startswith(f"Usage: fastvec {command} ")
    assert command in run("--help")


def test_fasttext_answers_for_a_word_that_it_never_saw(run, text):
    run("train text.txt -o model --method fasttext --max-n 4 --sample 0 --vector-size 16 --workers 1")
    assert run("similar model guzzled -n 1").split()[2] in ("guzzle", "drink")
    facts = json.loads(run("info model --json"))
    assert [facts[name] for name in ("kind", "sg", "max_n")] == ["FastText", 1, 4]
    assert "min_n=7 is above" in run("train missing.txt -o other --method fasttext --min-n 7", status=1)
    assert "does not go with" in run("train text.txt -o other --min-n 2", status=1)
