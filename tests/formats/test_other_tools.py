"""Files that other tools write or read, and what the command says about them."""

import bz2
import gzip
import json
import lzma
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import NNLM, Corpus, InputError, KeyedVectors, NgramModel, Word2Vec
from fastvec.cli import main
from fastvec.runtime import files
from fastvec.text.vocabulary import Vocabulary

SPACED = [
    "new york",
    "a b",
    "tea",
    "los foo",
    "rio de janeiro",
    "học sinh",
    "route 66",
    "two  spaces",
    "x 1",
    "the end",
]


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return err if status else out

    monkeypatch.chdir(tmp_path)
    return run


def binary(words, rows, ending):
    body = (word.encode() + b" " + row.tobytes() + ending for word, row in zip(words, rows, strict=True))
    return b"%d %d\n" % rows.shape + b"".join(body)


@pytest.mark.parametrize("ending", [b"", b"\n"])
@pytest.mark.parametrize("width", [10, 100])
@pytest.mark.parametrize("kind", [np.float32, np.float16, np.int8])
def test_binary_words_may_hold_spaces(write, rng, monkeypatch, ending, width, kind):
    monkeypatch.setattr(files, "BLOCK_BYTES", 3000)
    words = [f"{word}{'s' * (number % 5)}{number or ''}" for number in range(60) for word in SPACED]
    rows = rng.normal(size=(len(words), width)).astype(kind).astype(np.float32)
    wv = KeyedVectors.load_word2vec_format(write(binary(words, rows, ending)))
    assert (wv.index_to_key, wv.vectors.tobytes()) == (words, rows.tobytes())
    assert KeyedVectors.load(write(binary(words, rows, ending)), limit=2).index_to_key == SPACED[:2]


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_vector_whose_bytes_spell_text_is_no_part_of_its_word(write, ending):
    rows = np.frombuffer(b"ab ?cd ?" * 8, np.float32).reshape(2, 8)
    wv = KeyedVectors.load_word2vec_format(write(binary(["new", "yorkshire"], rows, ending)), binary=True)
    assert (wv.index_to_key, wv.vectors.tobytes()) == (["new", "yorkshire"], rows.tobytes())


def test_a_float_that_holds_a_line_break_does_not_end_a_row(write):
    rows = np.frombuffer(b"a\nc?" * 16, np.float32).reshape(2, 8)
    assert KeyedVectors.load(write(binary(["route 66", "tea"], rows, b"")), binary=True).index_to_key[0] == "route 66"


def test_binary_rows_of_another_width_are_refused(write):
    with pytest.raises(InputError, match="NUL byte"):
        fastvec.load(write(binary("abc", np.ones((3, 2)), b"\n")))


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), ("", None)])
@pytest.mark.parametrize("content", [b"9 2\n" + b"a 0.125 0.25\n" * 5, binary("abc", np.ones((3, 2), "f4"), b"")[:-1]])
def test_the_command_names_a_truncated_file(run, write, suffix, module, content):
    packed = module.compress(content) if module else content
    for cut in (packed, packed[:-14]):
        write(cut, f"vectors{suffix}")
        assert f"vectors{suffix} is truncated" in run("info", f"vectors{suffix}", status=1)


@pytest.mark.parametrize(("encoding", "bad"), [("utf-8", b"\xc3"), ("cp1252", b"\x81"), ("ascii", b"\xe9")])
@pytest.mark.parametrize(("errors", "word"), [("ignore", "caf"), ("replace", "caf\ufffd")])
@pytest.mark.parametrize("header", [b"", b"2 2\n"])
def test_unicode_errors_holds_for_text_files(write, encoding, bad, errors, word, header):
    path, counts = write(header + b"caf%b 1 2\nb 3 4\n" % bad), write(b"caf%b 7\nb 5\n" % bad, "counts")
    wv = KeyedVectors.load_word2vec_format(path, counts, encoding=encoding, unicode_errors=errors)
    assert (wv.index_to_key, wv.get_vecattr(word, "count")) == ([word, "b"], 7)


def test_a_gzip_file_records_its_own_name(tmp_path):
    KeyedVectors.from_matrix(["a"], [[1]]).save_word2vec_format(tmp_path / "vectors.txt.gz")
    assert (tmp_path / "vectors.txt.gz").read_bytes()[10:].startswith(b"vectors.txt\0")


@pytest.fixture
def unordered():
    return KeyedVectors.from_matrix(Vocabulary(list("abcd"), [1, 5, 9, 5]), [[1], [2], [3], [4]])


@pytest.mark.parametrize("is_binary", [False, True])
def test_vector_files_list_the_most_frequent_words_first(unordered, tmp_path, is_binary):
    unordered.save_word2vec_format(tmp_path / "v", tmp_path / "counts", is_binary)
    wv = KeyedVectors.load(tmp_path / "v", binary=is_binary)
    assert (wv.index_to_key, wv.vectors.ravel().tolist()) == (["c", "b", "d", "a"], [3, 2, 4, 1])
    assert (tmp_path / "counts").read_text() == "c 9\nb 5\nd 5\na 1\n"
    assert unordered.index_to_key == ["a", "b", "c", "d"]


@pytest.mark.parametrize("target", ["cut", "cut.txt"])
def test_a_limit_keeps_the_most_frequent_words(unordered, run, target):
    unordered.save("model")
    run("convert", "model", target, "--limit", "2")
    assert (fastvec.load(target).index_to_key, fastvec.load(target).vectors.tolist()) == (["c", "b"], [[3], [2]])


@pytest.mark.parametrize(
    "train", [NgramModel, lambda text: NNLM(text, min_count=1, vector_size=4, hidden_size=4, epochs=1, workers=1)]
)
def test_unk_in_capitals_is_the_unknown_word_as_in_kenlm(train):
    lines = ["we drink <UNK>", "we <unk> tea", "<UNK> drink tea"] * 3
    model, lowered = (train([line.split() for line in text]) for text in (lines, map(str.lower, lines)))
    assert model.vocabulary.words == lowered.vocabulary.words
    assert model.score("we drink <UNK>") == model.score(["we", "drink", "<UNK>"]) == lowered.score("we drink <unk>")


def test_an_older_model_with_both_spellings_is_not_written_for_kenlm_to_misread(tmp_path):
    model = NgramModel([["a"]])
    model.vocabulary = Vocabulary([*model.vocabulary.words[:-1], "<UNK>"])
    with pytest.raises(InputError, match="Train it again"):
        model.save_arpa(tmp_path / "model.arpa")


def test_gloves_vocabulary_has_only_words_that_glove_reads(run, write):
    write(f"<unk> <unk> <raw_unk> tea {'é' * 600}a {'é' * 600}b\n")
    run("cooccur", "text.txt", "-o", "glove", "--min-count", "1", "--tokenizer", "whitespace")
    lines = Path("glove/vocab.txt").read_text("utf-8").splitlines()
    assert lines[:3] == ["<raw_raw_unk> 2", "<raw_unk> 1", "tea 1"]
    assert len(set(lines)) == 5
    assert max(len(line.encode()) for line in lines) < 1000


@pytest.mark.parametrize("target", ["counts.npz", "glove"])
def test_info_describes_what_cooccur_wrote(run, write, target):
    write("a b a c\n")
    run("cooccur", "text.txt", "-o", target, "--min-count", "1", "--window", "1")
    facts = json.loads(run("info", target, "--json", "--check"))
    assert (facts["kind"], facts["first_words"], facts["cells"]) == ("co-occurrence counts", ["a", "b", "c"], 4)


def test_counts_are_not_called_an_archive_to_unpack(run, write):
    write("a b a c\n")
    run("cooccur", "text.txt", "-o", "counts.npz", "--min-count", "1")
    assert "not word vectors" in run("similar", "counts.npz", "a", status=1)
    write(Path("counts.npz").read_bytes()[:-30], "counts.npz")
    assert "truncated" in run("info", "counts.npz", status=1)


def test_info_describes_a_checkpoint(run, drinks):
    Word2Vec(Corpus.from_tokens(drinks), vector_size=4, epochs=2, checkpoint="run")
    facts = json.loads(run("info", "run", "--json", "--check"))
    assert (facts["kind"], facts["model"], facts["epochs_done"]) == ("Checkpoint", "Word2Vec", 2)


@pytest.mark.parametrize(
    ("file", "typed"),
    [
        ("alpha=0.5", "alpha=0.5"),
        ("runs/min_count=5/text.txt", "runs/min_count=5/text.txt"),
        ("my runs/with sample=0.txt", "my runs/with sample=0.txt"),
        ("texts/with limit=3.txt", "texts"),
        ("Anna's shift=1.txt", "Anna's shift=1.txt"),
    ],
)
def test_a_message_gives_a_path_as_it_is_and_advice_as_options(run, write, file, typed):
    write(b"caf\xe9", file)
    message = run("tokenize", typed, "-o", "tokens", status=1)
    assert message.startswith(f"fastvec: {file}, line 1")
    assert message.endswith("--encoding cp1252.\n")


def test_and_so_it_gives_a_word_or_a_line(run, write):
    write("1 1\na 1\n", "v.txt")
    write("a a 1\na a 2\nb alpha=3\n", "pairs")
    assert "'limit=2' is not" in run("analogy", "v.txt", "a", "a", "limit=2", status=1)
    assert "'b alpha=3'" in run("evaluate", "v.txt", "pairs", status=1)
