"""fastText's model files: the same vectors as in other tools, and a clear error for a bad one."""

import contextlib
import gzip
import struct
import tracemalloc

import numpy as np
import pytest

import fastvec
from fastvec import FastvecError, InputError, KeyedVectors, TruncatedFileError, load_facebook_vectors, reference
from fastvec.cli import main
from fastvec.formats.fasttext import MAGIC, Settings

WORDS = ["tea", "</s>", "drink", "北京"]
UNSEEN = ["teas", "北京大学", "ночь", "x", "😀é", "landlady"]


def inputs(rows, width=3):
    return np.random.default_rng(0).standard_normal((rows, width), np.float32)


def model_bytes(words=WORDS, labels=(), has_version=True, version=12, pruned=-1, quantised=False, **changes):
    """Laid out by hand, so that it does not depend on the writer."""
    settings = Settings(3, bucket=11)._replace(**changes)
    entries = [word.encode(errors="surrogateescape") + struct.pack("<xqb", 9, 0) for word in words]
    entries += [label + struct.pack("<xqb", 9, 1) for label in labels]
    parts = [struct.pack("<12id3iq", *settings, len(entries), len(words), len(labels), 99)]
    parts = [MAGIC, struct.pack("<i", version), *parts, struct.pack("<q", pruned)] if has_version else parts
    parts += entries
    for rows in len(words) + 11, len(words):
        parts += [bytes([quantised]) * has_version, struct.pack("<2q", rows, 3), inputs(rows).tobytes()]
    return b"".join(parts)


def use_or_refuse(path):
    with contextlib.suppress(FastvecError):
        wv = fastvec.load(path)
        assert np.isfinite(wv[[word for word in [*wv, *UNSEEN] if word in wv]]).all()
        wv.most_similar("teas")


@pytest.fixture(params=["model.bin", "model.bin.gz"])
def stored(request, write, monkeypatch):
    monkeypatch.setattr("fastvec.runtime.files.BLOCK_BYTES", 61)
    return lambda content: write(gzip.compress(content) if request.param.endswith("gz") else content, request.param)


@pytest.mark.parametrize("layout", [{}, {"has_version": False}, {"version": 11}, {"labels": [b"__label__a"]}])
def test_every_layout_gives_the_reference_s_vectors(stored, layout):
    wv, rows = fastvec.load(stored(model_bytes(**layout))), inputs(15)
    assert (list(wv), wv.get_vecattr("tea", "count"), wv.min_n, wv.max_n, wv.bucket) == (WORDS, 9, 3, 6, 11)
    own = dict(zip(WORDS, rows, strict=False))
    expected = [reference.character_ngrams.composed(word, own.get(word), rows[4:], 3, 6) for word in WORDS + UNSEEN]
    np.testing.assert_allclose(wv[WORDS + UNSEEN], expected, atol=1e-6)
    np.testing.assert_allclose(wv.vectors, expected[:4], atol=1e-6)


def test_a_dictionary_may_be_longer_than_what_is_parsed_at_once(stored, monkeypatch):
    monkeypatch.setattr("fastvec.formats.fasttext.MAX_WORD_BYTES", 32)
    words = [f"word{number}" for number in range(99)]
    assert list(load_facebook_vectors(stored(model_bytes(words)))) == words
    with pytest.raises(InputError, match="not a word with its count"):
        load_facebook_vectors(stored(model_bytes(["a" * 40])))


def test_words_beyond_the_limit_are_unseen(stored):
    wv = KeyedVectors.load(stored(model_bytes()), limit=2)
    assert (list(wv), wv.vectors.shape, "drink" in wv) == (WORDS[:2], (2, 3), True)


def test_a_lookup_takes_no_memory_for_the_matrices(tmp_path):
    words, rows = [f"w{number}" for number in range(500)], inputs(1000, 2000)
    settings, path = Settings(2000, bucket=500), tmp_path / "wide.bin"
    fastvec.formats.fasttext.write_model(path, settings, words, np.ones(500, np.int64), 500, [rows], [rows[:500]])
    tracemalloc.start()
    try:
        assert load_facebook_vectors(path)[["w1", "unseen"]].all()
        assert tracemalloc.get_traced_memory()[1] < rows.nbytes / 4
    finally:
        tracemalloc.stop()


def test_a_file_that_is_cut_anywhere_is_refused(stored):
    whole = model_bytes()
    for size in range(4, len(whole), 3):
        with pytest.raises(TruncatedFileError, match=r"model.bin.* is truncated"):
            load_facebook_vectors(stored(whole[:size]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a fastText model"),
        (b"1 2\na 1 2\n", "not a fastText model"),
        (model_bytes(model=3), "supervised"),
        (model_bytes(quantised=True), "quantised"),
        (model_bytes(pruned=5), "quantised"),
        (model_bytes(version=13), "version 13"),
        (model_bytes(min_n=7), "min_n=7 is above its max_n=6"),
        (model_bytes(bucket=-1), "impossible settings"),
        (model_bytes(bucket=12), r"shape \(15, 3\), and its header promises \(16, 3\)"),
        (model_bytes(bucket=2**31 - 1, vector_size=2**31 - 1), "only .* are left|would take"),
        (model_bytes(["a", "a"]), "'a' twice"),
        (model_bytes() + b"\0", "goes on after"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(stored, content, message):
    with pytest.raises(FastvecError, match=message):
        load_facebook_vectors(stored(content))


def test_a_broken_word_is_escaped_unless_that_is_refused(stored):
    path = stored(model_bytes(["a", "b\udce9"]))
    assert list(load_facebook_vectors(path)) == ["a", "b\\xe9"]
    with pytest.raises(UnicodeDecodeError, match="word 2 is not valid"):
        KeyedVectors.load(path, unicode_errors="strict")


def test_a_row_that_is_not_finite_never_reaches_a_vector(stored):
    path = stored(model_bytes().replace(inputs(1).tobytes(), np.float32([1, np.nan, 1]).tobytes()))
    for use in lambda: fastvec.load(path)["tea"], lambda: KeyedVectors.load(path, mmap=None):
        with pytest.raises(InputError, match=r"damaged.*NaN"):
            use()


@pytest.mark.parametrize("has_version", [True, False])
def test_a_mutated_file_works_or_is_refused(stored, rng, has_version):
    for _ in range(200):
        content = bytearray(model_bytes(has_version=has_version))
        for at in rng.integers(len(content) * 2 // 3, size=rng.integers(1, 4)):
            content[at] = rng.choice([0, 1, 127, 128, 255, rng.integers(256)])
        use_or_refuse(stored(bytes(content)))


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("similar model.bin teas", "drink"),
        ("analogy model.bin teas drinks tea", "drink"),
        ("plot model.bin teas tea -n 0 -o words.svg", ""),
        ("info model.bin --check", "bucket"),
        ("convert model.bin -", "4 3"),
    ],
)
def test_the_commands_open_it_and_take_unseen_words(write, monkeypatch, capfd, arguments, shown):
    if arguments.startswith("plot"):
        pytest.importorskip("matplotlib")
    monkeypatch.chdir(write(model_bytes(), "model.bin").parent)
    with pytest.raises(SystemExit, match="0"):
        main(arguments.split())
    assert shown in capfd.readouterr().out


def test_it_converts_to_a_folder_that_keeps_the_ngrams(write, tmp_path):
    path = write(model_bytes(), "model.bin")
    for _ in range(2):
        with pytest.raises(SystemExit, match="0"):
            main(["convert", str(path), str(tmp_path / "folder"), "--force"])
    np.testing.assert_array_equal(fastvec.load(tmp_path / "folder")[UNSEEN], fastvec.load(path)[UNSEEN])


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("lee_fasttext", "utf-8"),
        ("lee_fasttext_new", "utf-8"),
        ("non_ascii_fasttext", "utf-8"),
        ("cp852_fasttext", "cp852"),
        ("cp852_fasttext", "utf-8"),
        ("crime-and-punishment", "utf-8"),
        ("toy-model", "utf-8"),
        ("toy-model-pretrained", "utf-8"),
    ],
)
def test_gensim_s_files_give_gensim_s_vectors(name, encoding):
    path = pytest.importorskip("gensim.test.utils").datapath(f"{name}.bin")
    theirs = pytest.importorskip("gensim.models.fasttext").load_facebook_vectors(path, encoding)
    ours = load_facebook_vectors(path, encoding)
    assert ours.index_to_key == theirs.index_to_key
    words = [word for word in [*ours, *UNSEEN] if word != "</s>"]  # gensim gives it n-grams, and fastText does not.
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-6, rtol=0)
