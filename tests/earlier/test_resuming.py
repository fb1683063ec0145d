"""A checkpoint of an earlier release resumes, whatever the rules for reading text have become."""

import math
import shutil
from pathlib import Path

import pytest

import fastvec
from fastvec import InputError, Tokenizer
from tests.earlier import runs, unfinished

STORED = Path(__file__).parent / "0.1.0" / "runs"


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs.write_texts()
    return lambda name: shutil.copytree(STORED / name, tmp_path / "checkpoint")


def resumptions(caplog):
    return [record.args[1] for record in caplog.records if record.msg.startswith("resuming")]


@pytest.mark.parametrize("name", runs.COMMANDS)
def test_the_same_command_resumes_also_after_another_stop(stored, name, caplog):
    caplog.set_level("INFO", "fastvec")
    checkpoint = stored(name)
    with runs.stopped_after(2):
        runs.command(name, checkpoint)
    runs.command(name, checkpoint)
    assert resumptions(caplog) == [1, 2]
    assert fastvec.load("model").wv.tokenizer.edition == 1


def test_a_corpus_of_the_callers_gets_the_way_to_resume(stored, caplog):
    caplog.set_level("INFO", "fastvec")
    checkpoint = stored("own-corpus")
    with pytest.raises(InputError, match=r'0\.1\.0 began that run.*Tokenizer.create\("words", edition=1\)'):
        runs.own_corpus(checkpoint)
    runs.own_corpus(checkpoint, tokenizer=Tokenizer.create("words", edition=1))
    assert resumptions(caplog) == [1]


def test_training_on_resumes_without_the_phrases_that_it_had_missed(stored, caplog):
    caplog.set_level("INFO", "fastvec")
    runs.training_on(stored("more"), STORED / "first", update=False)
    assert resumptions(caplog) == [1]


def test_an_update_resumes_with_its_doubled_ids_and_at_its_halved_rate(stored, caplog):
    caplog.set_level("INFO", "fastvec")
    given = stored("update"), STORED / "first", True
    with pytest.raises(InputError, match="edition=1 if you call build_vocab"):
        runs.training_on(*given)
    with runs.stopped_after(2):
        runs.training_on(*given, edition=1)
    assert runs.training_on(*given, edition=1).alpha == 0.025
    assert resumptions(caplog) == [1, 2]


@pytest.mark.parametrize("name", unfinished.RUNS)
def test_a_run_that_stopped_within_an_epoch_goes_on_to_train_each_pair_once(stored, name, caplog):
    caplog.set_level("INFO", "fastvec")
    model = unfinished.train(name, stored(name))
    assert resumptions(caplog) == [0]
    assert model.get_latest_training_loss() == pytest.approx(2 * (4 * unfinished.TOKENS - 6) * math.log(2))
