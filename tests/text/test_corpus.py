import bz2
import gzip
import io
import lzma
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, InputError, TooLargeError, UnknownWordError, Vocabulary
from fastvec._kernels.text import numbering
from fastvec.runtime import files

CLEAN = "Café au lait\n\nau café\n"
SENTENCES = [["café", "au", "lait"], [], ["au", "café"]]


def state(corpus):
    arrays = corpus.ids, corpus.offsets, corpus.document_offsets, corpus.vocabulary.counts
    return corpus.vocabulary.words, corpus.other_words, *(array.tolist() for array in arrays)


def test_example_a():
    corpus = Corpus.from_texts(["You say goodbye and I say hello."], tokenizer="words+punct", order="first-seen")
    assert corpus.vocabulary.words == ["you", "say", "goodbye", "and", "i", "hello", "."]
    assert corpus.ids.tolist() == [0, 1, 2, 3, 4, 1, 5, 6]


@pytest.mark.parametrize("tokenizer", ["words", lambda line: line.lower().split()])
@pytest.mark.parametrize(
    "content", [CLEAN, CLEAN[:-1], CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN]
)
@pytest.mark.parametrize("block", [3, 4, 5, 14, 1000])
def test_files_as_people_save_them_match_the_clean_file(write, monkeypatch, content, tokenizer, block):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    assert list(Corpus.from_files(write(content), tokenizer=tokenizer)) == SENTENCES


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-32"])
def test_a_named_encoding(write, encoding):
    assert list(Corpus.from_files(write(CLEAN.encode(encoding)), encoding=encoding)) == SENTENCES


@pytest.mark.parametrize(("module", "suffix"), [(gzip, "gz"), (bz2, "bz2"), (lzma, "xz")])
def test_archives_are_read_and_truncated_ones_refused(write, module, suffix):
    packed = module.compress(CLEAN.encode())
    assert list(Corpus.from_files(write(packed, f"a.txt.{suffix}"))) == SENTENCES
    for damaged in (packed[:-9], b"not an archive at all"):
        with pytest.raises(InputError, match=rf"b\.txt\.{suffix} is truncated or damaged"):
            Corpus.from_files(write(damaged, f"b.txt.{suffix}"))


def test_a_folder_is_read_in_order_without_its_clutter(write, tmp_path):
    for name, content in {"b": "two", "a": "one", "c/d": "three", ".DS_Store": b"\0\1", "Thumbs.db": b"\0"}.items():
        write(content, name)
    (tmp_path / "c/loop").symlink_to(tmp_path)
    Corpus.from_texts(["saved"]).save(tmp_path / "saved")
    assert list(Corpus.from_files(tmp_path)) == [["one"], ["two"], ["three"]]


def test_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert list(Corpus.from_files("-")) == SENTENCES


words = st.sampled_from(["a", "B", "cc.", "É", "e\u0301", "long" * 5, "long" * 5 + "er", "!"])


@given(st.lists(st.lists(words, max_size=30).map(" ".join), max_size=12), st.integers(1, 60), st.booleans())
def test_blocks_and_threads_change_nothing(write, texts, block, split):
    texts = ["word", *texts]
    expected = state(Corpus.from_texts(texts, split_sentences=split, workers=1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK_BYTES", block)
        assert state(Corpus.from_texts(texts, split_sentences=split, workers=3)) == expected
        assert state(Corpus.from_files(write("\r\n".join([*texts, ""])), split_sentences=split, workers=4)) == expected


def test_many_words_are_counted_and_ordered(rng, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 20_000)
    tokens = [f"{'w' * (number % 23)}{number}" for number in rng.zipf(1.2, 100_000)]
    corpus = Corpus.from_texts([" ".join(tokens)], min_count=2, workers=3)
    expected = [pair for pair in Counter(tokens).most_common() if pair[1] >= 2]  # Ties stay in first-seen order.
    assert list(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True)) == expected
    assert list(corpus) == [tokens]


def test_a_given_vocabulary_keeps_its_order_and_other_words_get_later_ids():
    corpus = Corpus.from_tokens([["x", "b", "y", "b"]], vocabulary=["a", "b"])
    assert state(corpus) == (["a", "b"], ["x", "y"], [2, 1, 3, 1], [0, 4], [0, 1], [0, 2])


def test_integer_tokens_stay_integers_and_everything_is_saved(tmp_path):
    corpus = Corpus.from_tokens(iter([np.array([7, 3, 7]), ("7", np.int64(3), "a b\n"), []]), min_count=2)
    corpus.save(tmp_path / "corpus")
    loaded = fastvec.load(tmp_path / "corpus")
    assert state(loaded) == state(corpus)
    assert list(loaded) == [[7, 3, 7], ["7", 3, "a b\n"], []]
    assert type(loaded.vocabulary.words[0]) is int


def test_id_arrays_are_not_copied():
    ids = np.array([2, 0, 2], np.int32)
    corpus = Corpus.from_ids(ids, [0, 1, 3], words=["a", "b", "c"])
    assert np.shares_memory(corpus.ids, ids)
    assert list(corpus) == [["c"], ["a", "c"]]
    assert corpus.vocabulary.counts.tolist() == [1, 0, 2]
    assert list(Corpus.from_ids([[0, 1], [1, 3]])) == [[0, 1], [1, 3]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, -1],), r"ids\[1\] is -1"),
        (([0, 2**32],), "past the vocabulary"),
        (([0.5],), "integers"),
        (([0, 1], [0, 3]), "offsets"),
        (([0, 1], [0, 2, 1, 2]), "offsets"),
        (([0, 1], []), "offsets"),
    ],
)
def test_bad_ids(arguments, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_ids(*arguments)


def test_ids_past_the_words_or_the_memory(monkeypatch):
    with pytest.raises(InputError, match=r"ids\[1\] is 2, past the vocabulary"):
        Corpus.from_ids([0, 2], words=["a", "b"])
    monkeypatch.setattr("fastvec.runtime.machine.memory", lambda: 10**9)
    with pytest.raises(TooLargeError, match="from_tokens"):
        Corpus.from_ids([0, 2 * 10**9])


@pytest.mark.parametrize("tokenizer", ["words", str.split])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", r"no words in .*text\.txt"),
        (b" \n\n", "no words"),
        (b"ok\r\n" * 30 + b"caf\xe9\n", r"text\.txt, line 31: not valid UTF-8 \(byte 0xe9\).*encoding="),
        (b"ok\n\xed\xa0\x80", "line 2: not valid UTF-8"),
        (b"ok \xc0\x80", "line 1: not valid UTF-8"),
        (b"ok \xe6\x88", "line 1: not valid UTF-8"),
        ("ok".encode("utf-16"), 'encoding="utf-16"'),
        (b"ELF\1\0\0", "binary file"),
    ],
)
def test_bad_files(write, monkeypatch, content, message, tokenizer):
    monkeypatch.setattr(files, "BLOCK_BYTES", 16)
    with pytest.raises(InputError, match=message):
        Corpus.from_files(write(content), tokenizer=tokenizer)


def test_errors_name_the_right_file_and_line(write, tmp_path):
    with pytest.raises(InputError, match=r"b\.txt, line 2"):
        Corpus.from_files([write("a\nb\nc", "a.txt"), write(b"a\n\xff", "b.txt")])
    with pytest.raises(InputError, match="line 3: not valid cp1252"):
        Corpus.from_files(write(b"a\nb\n\x81"), encoding="cp1252")
    with pytest.raises(InputError, match="Unknown encoding"):
        Corpus.from_files(write("a"), encoding="klingon")
    with pytest.raises(FileNotFoundError, match="missing"):
        Corpus.from_files(tmp_path / "missing")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Corpus.from_tokens(["a sentence"]), r"Corpus\.from_texts"),
        (lambda: Corpus.from_tokens("text.txt"), r"Corpus\.from_files"),
        (lambda: Corpus.from_tokens([["a", None]]), "string or an integer"),
        (lambda: Corpus.from_tokens([[["a"]]]), "string or an integer"),
        (lambda: Corpus.from_texts("one string"), "not one string"),
        (lambda: Corpus.from_texts(["a", float("nan")]), "Text 1 is nan"),
        (lambda: Corpus.from_texts([["a"]]), r"Corpus\.from_tokens"),
        (lambda: Corpus.from_texts(["a", "\ud800"]), "Text 1"),
        (lambda: Corpus.from_texts(["a b"], min_count=2), "min_count=2"),
        (lambda: Corpus.from_texts(["a"], tokenizer="bpe"), "tokenizer must be"),
        (lambda: Corpus.from_texts(["a"], vocabulary=["a", "a"]), "twice"),
        (lambda: Corpus.from_texts(["a"], workers=0), "workers"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_vocabulary_look_ups():
    vocabulary = Vocabulary({"france": 1, "spain": 0})
    assert (vocabulary["france"], vocabulary.words[0]) == (1, "spain")
    assert vocabulary.ids(["france", "peru"]).tolist() == [1, -1]
    with pytest.raises(UnknownWordError, match="Close spellings: 'france'"):
        vocabulary["Frnace"]


def test_rows_of_ids_that_differ_in_length_name_the_way_out():
    with pytest.raises(InputError, match="from_tokens"):
        Corpus.from_ids([[0, 1], [2]])


@pytest.mark.parametrize(
    ("text", "options"), [("我爱北京天安门", {"tokenizer": "whitespace"}), ("tea", {"vocabulary": ["Tea"]})]
)
def test_warnings_point_at_the_callers_line(write, text, options):
    with pytest.warns(UserWarning, match="jieba|never match") as of_texts:
        Corpus.from_texts([text], **options)
    with pytest.warns(UserWarning, match="jieba|never match") as of_files:
        Corpus.from_files(write(text), **options)
    assert of_texts[0].filename == of_files[0].filename == __file__


def test_words_that_are_respelled_alike_become_one_and_those_left_out_stay_out():
    corpus = Corpus.from_tokens([["a", "A", "x"], ["X", "a"]], vocabulary=["A", "a"])
    assert corpus.id_counts().tolist() == [1, 2, 1, 1]
    assert corpus.respelled(corpus.all_words, 1) is corpus
    lowered = corpus.respelled([word.lower() for word in corpus.all_words], 1)
    assert state(lowered) == (["a"], ["x"], [0, 0, 1, 1, 0], [0, 3, 5], [0, 1, 2], [3])


@given(st.lists(st.text("a\0é愛😀", max_size=14) | st.integers(0, 3), max_size=200), st.sampled_from([1, 3, 1000]))
def test_the_table_of_recent_tokens_changes_no_id(tokens, slots):
    tokens = [
        *tokens,
        "a\0",
        "\u0061",
        "aa",
        "\u6161",
        "aaaaaaaaabaa",
        "aaaaaaaabaaa",
        "aaaabaaaaaaa",
        "aaaaaaabaaaa",
    ] * 2
    expected = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    ids = numbering.number_tokens(tokens, numbers := {}, np.zeros((slots, 2), np.uint64))
    assert (ids.tolist(), numbers) == ([expected[token] for token in tokens], expected)


def test_every_byte_of_a_short_token_tells_it_apart():
    tokens = ["a" * at + "b" + "a" * (size - at - 1) for size in range(1, 15) for at in range(size)]
    tokens = [each for token in tokens for each in (token, "a" * len(token))]
    ids = numbering.number_tokens(tokens, numbers := {}, np.zeros((1, 2), np.uint64))
    assert ids.tolist() == [numbers.get(token) for token in tokens]
