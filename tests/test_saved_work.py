"""Saved work is never mixed, lost or locked out."""

import dataclasses
import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import NNLM, Corpus, InputError, KeyedVectors, NgramModel, Word2Vec
from fastvec.cli import main
from fastvec.runtime import storage

SAVED = Path(__file__).parent / "saved/1"
FOLDERS = sorted(path.parent.name for path in SAVED.glob("*/fastvec.json"))


def numbered(number):
    return KeyedVectors.from_matrix([f"a{number}", f"b{number}"], np.full((2, 3), number))


def is_whole(wv):
    return wv.index_to_key[0] == f"a{int(wv.vectors[0, 0])}"


def flip(path, at=-2):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.mark.parametrize("nth", range(4))
def test_a_save_in_the_midst_of_a_load_leaves_one_whole_model(path, monkeypatch, nth):
    numbered(1).save(path)
    loads, calls = json.loads, iter(range(nth, -99, -1))

    def interrupted(*arguments, **options):
        if next(calls) == 0:
            numbered(2).save(path)
        return loads(*arguments, **options)

    monkeypatch.setattr(json, "loads", interrupted)
    assert is_whole(fastvec.load(path))


SAVER = """
import sys
import numpy as np
from fastvec import KeyedVectors
from fastvec.runtime.storage import swapping
if sys.argv[2] == "False":
    swapping.exchange = lambda *_: False
for number in range(60):
    KeyedVectors.from_matrix([f"a{number}", f"b{number}"], np.full((2, 3), number)).save(sys.argv[1])
"""


@pytest.mark.parametrize("can_exchange", [True, False])
def test_loads_and_saves_of_several_processes_all_succeed(path, can_exchange):
    numbered(1).save(path)
    command = [sys.executable, "-c", SAVER, path, str(can_exchange)]
    with subprocess.Popen(command) as one, subprocess.Popen(command) as other:
        while one.poll() is None or other.poll() is None:
            assert is_whole(fastvec.load(path))
    assert (one.returncode, other.returncode, os.listdir(path.parent)) == (0, 0, ["model"])


def test_a_kill_between_two_renames_leaves_the_earlier_model_in_reach(path):
    numbered(1).save(path)
    killed = "import os, pathlib\npathlib.Path.rename = lambda *paths: (os.rename(*paths), os._exit(9))" + SAVER
    assert subprocess.run([sys.executable, "-c", killed, path, "False"]).returncode == 9
    assert not path.exists()
    assert fastvec.load(path).index_to_key == ["a1", "b1"]
    numbered(2).save(path)
    shutil.rmtree(path)
    with pytest.raises(FileNotFoundError):
        fastvec.load(path)


@pytest.mark.parametrize("name", FOLDERS)
def test_only_a_folder_of_the_same_kind_is_replaced(path, name):
    shutil.copytree(SAVED / name, path)
    own = fastvec.load(path)
    for other in (fastvec.load(SAVED / folder) for folder in FOLDERS):
        if type(other) is not type(own):
            with pytest.raises(InputError, match=f"holds a {type(own).__name__}"):
                other.save(path)
    own.save(path)


def test_no_command_replaces_a_model_with_something_else(path, write, capsys):
    shutil.copytree(SAVED / "word2vec", path)
    assert run("tokenize", "unread.txt", "-o", path) == run("convert", path, path, "--force") == 1
    assert capsys.readouterr().err.count("holds a Word2Vec") == 2
    Corpus.from_texts(["a b"] * 9).save(tokens := path.with_name("tokens"))
    assert run("train", tokens, "-o", tokens) == run("train", "unread.txt", "-o", tokens) == 1
    assert capsys.readouterr().err.count("holds a Corpus") == 2
    assert (type(fastvec.load(path)), type(fastvec.load(tokens))) == (Word2Vec, Corpus)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_flipped_bit_in_any_file_is_reported(path, name):
    shutil.copytree(SAVED / name, path)
    for file in path.iterdir():
        flip(file, at := -3 if file.suffix == ".json" and file.stat().st_size > 2 else -2)
        with pytest.raises(InputError, match=f"damaged: {file.name}"):
            fastvec.load(path)
        flip(file, at)


def test_a_changed_setting_is_reported(path):
    shutil.copytree(SAVED / "word2vec", path)
    manifest = json.loads((path / "fastvec.json").read_text())
    manifest["settings"]["options"]["window"] += 1
    (path / "fastvec.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"damaged: fastvec\.json"):
        fastvec.load(path)


class TestLargeArrays:
    @pytest.fixture(autouse=True)
    def every_array_is_large(self, monkeypatch, tmp_path):
        monkeypatch.setattr("fastvec.runtime.storage.saved.SMALL_BYTES", 0)
        monkeypatch.chdir(tmp_path)

    @pytest.mark.parametrize(
        "use",
        [
            lambda wv: wv.vectors,
            lambda wv: wv[wv.index_to_key],
            lambda wv: wv.most_similar("a1"),
            lambda wv: wv.add_vector("c", [1, 2, 3]),
            lambda wv: wv.save("copy"),
            lambda wv: wv.save_word2vec_format("copy.bin", binary=True),
            lambda _: KeyedVectors.load("model", limit=1),
            lambda _: KeyedVectors.load("model", mmap=None),
            pickle.dumps,
        ],
    )
    def test_vectors_are_checked_when_all_are_read_and_not_before(self, path, use):
        numbered(1).save(path)
        flip(path / "vectors.npy")
        wv = fastvec.load(path)
        assert wv["a1"].tolist() == [1, 1, 1]
        for _ in range(2):
            with pytest.raises(InputError, match=r"model is damaged: vectors\.npy"):
                use(wv)

    @pytest.mark.parametrize(
        ("name", "file", "use"),
        [
            ("ngram", "logs2", lambda model: model.save_arpa("copy.arpa")),
            ("ngram", "logs1", lambda model: model.predict("we")),
            ("ngram", "weights1", lambda model: model.save("copy")),
            ("ngram", "weights1", pickle.dumps),
            ("word2vec", "nodes", lambda model: model.train([["we", "drink", "tea"]])),
            ("word2vec", "nodes", lambda model: model.score([["we", "drink", "tea"]])),
            ("word2vec", "nodes", lambda model: model.syn1),
            ("word2vec", "outputs", lambda model: model.syn1neg),
            ("word2vec", "outputs", lambda model: model.predict_output_word(["we"])),
            ("word2vec", "outputs", pickle.dumps),
            ("nnlm", "layer_hidden", lambda model: model.score("we drink")),
            ("nnlm", "layer_outputs", lambda model: model.predict("we")),
        ],
    )
    def test_so_are_the_weights_of_models(self, path, name, file, use):
        shutil.copytree(SAVED / name, path)
        flip(path / f"{file}.npy")
        model = fastvec.load(path)
        with pytest.raises(InputError, match=f"damaged: {file}"):
            use(model)

    def test_info_reads_them_only_when_told_to_check(self, path, capsys):
        numbered(1).save(path)
        assert run("info", path, "--check") == 0
        flip(path / "vectors.npy")
        assert (run("info", path), run("info", path, "--check")) == (0, 1)
        assert "vectors.npy has changed" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["word2vec", "glove", "svd", "ngram", "nnlm"])
def test_a_setting_that_a_folder_lacks_has_its_default_and_an_unknown_one_is_passed_over(path, name):
    shutil.copytree(SAVED / name, path)
    manifest = json.loads((path / "fastvec.json").read_text())
    del manifest["settings"]["options"]["min_count"]
    manifest["settings"]["options"]["from_the_future"] = 1
    (path / "fastvec.json").write_text(json.dumps(manifest | {"checksum": storage.digest(manifest["settings"])}))
    assert fastvec.load(path).settings.min_count == (1 if name == "ngram" else 5)


def test_a_checkpoint_resumes_after_a_setting_is_added(drinks, path, monkeypatch):
    options = {"vector_size": 4, "hidden_size": 4, "epochs": 1, "checkpoint": path}
    first, epochs = NNLM(drinks[:99], **options), []
    monkeypatch.setattr(NNLM.SETTINGS, "as_dict", lambda self: dataclasses.asdict(self) | {"added": 1})
    assert NNLM(drinks[:99], callbacks=[epochs.append], **options).losses == first.losses
    assert not epochs


@pytest.mark.parametrize("error", [AttributeError, KeyError, TypeError, ValueError])
def test_a_programming_error_is_not_called_damage(monkeypatch, error):
    def broken(*_):
        raise error("a bug")

    monkeypatch.setattr(Word2Vec, "_restore", broken)
    with pytest.raises(error, match="a bug") as raised:
        fastvec.load(SAVED / "word2vec")
    assert type(raised.value) is error


def refusing(number):
    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    return refuse


@pytest.mark.parametrize(
    ("call", "number"),
    [
        ("os.fsync", errno.EINVAL),
        ("os.fsync", errno.ENOTSUP),
        ("os.chmod", errno.EPERM),
        ("fcntl.flock", errno.ENOLCK),
        ("fcntl.flock", errno.ENOSYS),
    ],
)
def test_saving_works_on_a_share_that_lacks_a_feature(drinks, path, tmp_path, monkeypatch, call, number):
    monkeypatch.setattr(call, refusing(number))
    for _ in range(2):
        model = Word2Vec(drinks, vector_size=4, epochs=1, checkpoint=tmp_path / "run")
        model.save(path)
        model.wv.save_word2vec_format(tmp_path / "vectors.txt")
    assert fastvec.load(path).wv.vectors.tolist() == fastvec.load(tmp_path / "vectors.txt").vectors.tolist()


def test_a_disk_that_fails_to_sync_is_an_error(path, monkeypatch):
    numbered(1).save(path)
    monkeypatch.setattr(os, "fsync", refusing(errno.EIO))
    with pytest.raises(OSError, match="Cannot save"):
        numbered(2).save(path)
    assert fastvec.load(path)["a1"][0] == 1


@pytest.mark.parametrize("name", ["._vectors.npy", "._.DS_Store", "Icon\r", ".nfs00000000012a", ".smbdeleteAAA1.4"])
def test_what_a_system_adds_to_a_folder_does_not_stop_a_save(path, name):
    numbered(1).save(path)
    (path / name).touch()
    numbered(2).save(path)
    assert "a2" in fastvec.load(path)


def test_a_users_hidden_file_does(path):
    NgramModel([["a"]]).save(path)
    (path / ".notes").touch()
    with pytest.raises(InputError, match=r"holds \.notes"):
        NgramModel([["a"]]).save(path)
