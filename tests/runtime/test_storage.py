import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import Corpus, InputError, KeyedVectors, Word2Vec
from fastvec.runtime.storage import saved, saving, swapping


def vectors(value=1.0):
    return KeyedVectors.from_matrix(["a", "b"], np.full((2, 3), value))


def test_saving_replaces_its_own_folder_even_while_that_is_mapped(tmp_path):
    path = tmp_path / "new/model"
    vectors(1).save(path)
    path.chmod(0o700)
    (path / ".DS_Store").touch()
    old = fastvec.load(path)
    old.save(path)
    vectors(2).save(path)
    assert (old["a"][0], fastvec.load(path)["a"][0]) == (1, 2)
    assert os.listdir(path.parent) == ["model"]
    assert path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("can_exchange", [True, False])
def test_the_path_is_never_empty_where_folders_can_be_exchanged(tmp_path, monkeypatch, can_exchange):
    path, rename, gaps = tmp_path / "model", Path.rename, []

    def watched_rename(source, target):
        rename(source, target)
        gaps.append(not path.exists())

    vectors(1).save(path)
    if not can_exchange:
        monkeypatch.setattr(swapping, "exchange", lambda *_: False)
    elif not swapping.exchange(path, path):
        pytest.skip("This file system cannot exchange folders.")
    monkeypatch.setattr(Path, "rename", watched_rename)
    vectors(2).save(path)
    assert any(gaps) != can_exchange
    assert fastvec.load(path)["a"][0] == 2
    assert os.listdir(tmp_path) == ["model"]


def test_saving_never_touches_what_others_wrote(tmp_path, write):
    vectors().save(tmp_path / "model")
    kept = [write("mine", name) for name in ("file", "folder/notes.txt", "model/notes.txt")]
    for name in ("file", "folder", "model", "file/below"):
        with pytest.raises(InputError, match="Cannot save"):
            vectors().save(tmp_path / name)
    assert [path.read_text() for path in kept] == ["mine"] * 3


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_folder(tmp_path, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    vectors(1).save(tmp_path / "model")
    monkeypatch.setattr(saving, "flush_to_disk", fail)
    with pytest.raises(type(failure)):
        vectors(2).save(tmp_path / "model")
    assert fastvec.load(tmp_path / "model")["a"][0] == 1
    assert os.listdir(tmp_path) == ["model"]


def test_any_truncated_or_missing_file_is_reported(tmp_path, drinks):
    Word2Vec(drinks, hs=1, epochs=1).save(tmp_path / "model")
    for path in list((tmp_path / "model").iterdir()):
        content = path.read_bytes()
        for damaged in (content[:-4], b"", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged|has no fastvec\.json"):
                fastvec.load(tmp_path / "model")
        path.write_bytes(content)


def test_a_pickled_array_is_never_opened(tmp_path):
    vectors().save(tmp_path / "model")
    np.save(tmp_path / "model/vectors.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        fastvec.load(tmp_path / "model")


def test_a_newer_format_or_another_kind_is_refused(tmp_path):
    Corpus.from_texts(["a"]).save(tmp_path / "corpus")
    with pytest.raises(InputError, match="holds a Corpus, not word vectors"):
        KeyedVectors.load(tmp_path / "corpus")
    manifest = tmp_path / "corpus" / saved.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": saved.FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade fastvec"):
        fastvec.load(tmp_path / "corpus")


@pytest.mark.parametrize("header", [b"{'shape': (", b"{'descr': '<f4', 'fortran_order': False, 'shape': (9**99,)}"])
def test_an_array_with_a_damaged_header_is_named(tmp_path, header):
    vectors().save(tmp_path / "model")
    (tmp_path / "model/vectors.npy").write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
    with pytest.raises(fastvec.InputError, match=r"damaged: vectors\.npy"):
        fastvec.load(tmp_path / "model")
