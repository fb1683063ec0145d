import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import fastvec
from fastvec import NNLM, GloVe, InputError, Word2Vec
from fastvec.training import checkpoint as checkpoints


class Stop(Exception):
    pass


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "checkpoint"


def stop_after(patch, saves):
    save, calls = checkpoints._FolderCheckpoint.save, iter(range(saves - 1))

    def stopping(self):
        save(self)
        if next(calls, None) is None:
            raise Stop

    patch.setattr(checkpoints._FolderCheckpoint, "save", stopping)


@pytest.mark.parametrize(
    "train",
    [
        lambda text, **options: Word2Vec([*text, text[0][:3]], hs=1, deterministic=True, epochs=3, **options),
        lambda text, **options: Word2Vec(text * 3, workers=1, epochs=3, **options),
        lambda text, **options: GloVe(text, workers=1, epochs=20, **options),
        lambda text, **options: NNLM(text, valid=text[:9], vector_size=8, hidden_size=8, epochs=2, **options),
    ],
    ids=["rounds", "one thread", "glove", "nnlm"],
)
def test_a_run_that_is_stopped_again_and_again_ends_with_the_same_bits(drinks, short_rounds, folder, train):
    unbroken, stops = train(drinks), 0
    while True:
        with pytest.MonkeyPatch.context() as patch:
            stop_after(patch, 7)
            try:
                model = train(drinks, checkpoint=folder, checkpoint_interval=0)
                break
            except Stop:
                stops += 1
    assert stops >= 2
    assert (model.wv.vectors.tobytes(), model.losses) == (unbroken.wv.vectors.tobytes(), unbroken.losses)
    assert len(os.listdir(folder)) == 2


@pytest.mark.parametrize(
    ("change", "message"), [({"window": 4}, "window 5, not 4"), ({"sentences": [["a", "b"] * 99]}, "another corpus")]
)
def test_another_run_is_refused_by_its_difference(drinks, folder, change, message):
    Word2Vec(drinks, checkpoint=folder)
    with pytest.raises(InputError, match=message):
        Word2Vec(**{"sentences": drinks} | change, checkpoint=folder)
    with pytest.raises(InputError, match="model 'Word2Vec', not 'GloVe'"):
        GloVe(drinks, checkpoint=folder)


def test_two_runs_cannot_share_a_checkpoint(drinks, folder):
    with pytest.raises(InputError, match="Another run"):
        Word2Vec(drinks, checkpoint=folder, callbacks=[lambda model: Word2Vec(drinks, checkpoint=folder)])


def test_someone_elses_folder_is_refused(drinks, write, tmp_path):
    write("mine", "theirs/state-1/notes.txt")
    Word2Vec(drinks).save(tmp_path / "model")
    for name in ("theirs", "model"):
        with pytest.raises(InputError, match=name):
            Word2Vec(drinks, checkpoint=tmp_path / name)


def test_any_altered_file_is_reported(drinks, folder):
    Word2Vec(drinks, checkpoint=folder)
    for path in folder.glob("state-*/*"):
        content = path.read_bytes()
        altered = (
            content.replace(b'"epoch": 5', b'"epoch": 4') if path.suffix == ".json" else content[:-9] + b"\x77" * 9
        )
        for damaged in (altered, content[:-4]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                Word2Vec(drinks, checkpoint=folder)
        path.write_bytes(content)


def test_a_full_disk_leaves_the_last_good_checkpoint(drinks, folder, full_disk):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Stop):  # noqa: PT012
        stop_after(patch, 2)
        Word2Vec(drinks, workers=1, checkpoint=folder)
    with full_disk(1000), pytest.raises(OSError, match="Cannot save"):
        Word2Vec(drinks, workers=1, checkpoint=folder)
    epochs = []
    model = Word2Vec(drinks, workers=1, checkpoint=folder, callbacks=[lambda model: epochs.append(len(model.losses))])
    assert epochs == [3, 4, 5]
    np.testing.assert_array_equal(model.wv.vectors, Word2Vec(drinks, workers=1).wv.vectors)


KILLED = """
import itertools, os, sys
from fastvec.cli import main
from fastvec.training.windows import rounds
rounds.CHUNK_TOKENS = 64
run, calls = rounds.Partition.plan, itertools.count(1)
def signalled(*arguments):
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), int(sys.argv[1]))
    return run(*arguments)
rounds.Partition.plan = signalled
main(sys.argv[3:])
"""


def test_the_command_resumes_after_each_kind_of_signal(drinks, write, tmp_path, folder, monkeypatch):
    monkeypatch.setattr("fastvec.training.windows.rounds.CHUNK_TOKENS", 64)
    text = write("\n".join(map(" ".join, drinks)))
    command = ["train", text, "-o", tmp_path / "model", "--deterministic", "--checkpoint", folder]
    states = []
    for number, rounds, status in [
        (signal.SIGINT, 5, 130),
        (signal.SIGTERM, 5, -15),
        (signal.SIGKILL, 400, -9),
        (0, 0, 0),
    ]:
        ended = subprocess.run(
            [sys.executable, "-c", KILLED, str(int(number)), str(rounds), *command], capture_output=True
        )
        assert (ended.returncode, ended.stderr.strip()) == (status, b"")
        states.append(max(folder.glob("state-*")).name)
    assert states[:2] == ["state-1", "state-2"]
    unbroken = Word2Vec(drinks, sg=1, hs=1, negative=0, deterministic=True, epochs=6, alpha=0.05)
    np.testing.assert_array_equal(fastvec.load(tmp_path / "model").wv.vectors, unbroken.wv.vectors)
