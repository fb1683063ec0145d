import os
from types import SimpleNamespace

import numpy as np
import pytest

import fastvec
from fastvec import Corpus, InputError, TooLargeError, Word2Vec
from fastvec.runtime import machine, spool
from fastvec.text import builder


@pytest.fixture
def text(write, drinks):
    return write("".join(f"{' '.join(sentence)}. Again {at}.\n" for at, sentence in enumerate(drinks)))


@pytest.mark.parametrize("limit", [0, 100, 5 * 10**6, 10**9, 10**17])
def test_values_come_back_whole_wherever_they_were_kept(limit):
    values, array = np.arange(10**6), spool.Spool(np.int64, limit, "It")
    for piece in np.array_split(values, 9):
        array.append(piece.astype(np.int32))
    np.testing.assert_array_equal(array.finish(), values, strict=True)


@pytest.mark.parametrize("tokenizer", ["words", "jieba", str.split])
def test_a_corpus_on_disk_is_the_same_and_leaves_no_file(text, monkeypatch, tokenizer):
    monkeypatch.setattr(fastvec.runtime.files, "BLOCK_BYTES", 1000)
    held = Corpus.from_files(text, tokenizer=tokenizer, split_sentences=True)
    fastvec.configure(memory="10KB")
    monkeypatch.setattr(builder, "THREAD_WORDS", 100)
    moved = Corpus.from_files(text, tokenizer=tokenizer, split_sentences=True, workers=3)
    assert (moved.fingerprint(), moved.vocabulary.words) == (held.fingerprint(), held.vocabulary.words)
    assert len({Word2Vec(corpus, workers=1).wv.vectors.tobytes() for corpus in (held, moved)}) == 1
    assert os.listdir(os.environ["FASTVEC_CACHE"]) == []


def test_a_full_disk_while_tokenising(text, full_disk):
    fastvec.configure(memory="10KB")
    with full_disk(1000), pytest.raises(TooLargeError, match=r"tokenised corpus.*FASTVEC_CACHE"):
        Corpus.from_files(text)


def test_the_default_cache_is_never_in_memory(text, tmp_path, monkeypatch):
    monkeypatch.delenv("FASTVEC_CACHE")
    mounts = [SimpleNamespace(mountpoint="/", fstype="tmpfs"), SimpleNamespace(mountpoint=tmp_path, fstype="ext4")]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name, appauthor: str(tmp_path / name))
    fastvec.configure(memory=100)
    Corpus.from_files(text)
    assert (tmp_path / "fastvec").is_dir()
    mounts.pop()
    with pytest.raises(InputError, match="held in memory"):
        Corpus.from_files(text)


def test_too_many_different_words_are_refused(text, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 100_000)
    with pytest.raises(TooLargeError, match="different words"):
        Corpus.from_files(text)


def test_a_source_that_changes_while_it_is_read(text):
    def appending(line):
        if not line.endswith("0."):
            return line.split()
        os.utime(text, (0, 0))
        return []

    with pytest.raises(InputError, match="changed while"):
        Corpus.from_files(text, tokenizer=appending)


def test_an_altered_corpus_folder_is_reported(text, tmp_path):
    Corpus.from_files(text).save(tmp_path / "corpus")
    np.load(tmp_path / "corpus/ids.npy", "r+")[5] ^= 1
    with pytest.raises(InputError, match=r"ids\.npy has changed"):
        Corpus.load(tmp_path / "corpus")


@pytest.mark.parametrize("size", ["lots", "0", -1, "1.5 XB"])
def test_bad_sizes(size):
    with pytest.raises(InputError, match="memory"):
        fastvec.configure(memory=size)


@pytest.mark.parametrize(("size", "expected"), [("4GB", 4 * 10**9), ("1.5 MiB", 3 * 2**19), ("2Gi", 2**31)])
def test_sizes(size, expected):
    fastvec.configure(memory=size)
    assert spool.budget() == expected
