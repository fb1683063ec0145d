"""Where the commands on vectors send their output, and what they say when they cannot."""

import json
import os
import subprocess
import sys

import pytest

from fastvec.cli import main

VECTORS = "2 2\na 1 0.5\nb 0.25 2\n"


@pytest.fixture(autouse=True)
def _in_a_folder_with_vectors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.vec").write_text(VECTORS)


def test_a_dash_converts_to_stdout(capfd):
    with pytest.raises(SystemExit, match="0"):
        main(["convert", "in.vec", "-"])
    assert capfd.readouterr().out == VECTORS
    assert os.listdir() == ["in.vec"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("- --to native", "needs a local folder"),
        ("- --to projector", "needs a local folder"),
        ("out.csv", "with --to"),
        ("./in.vec/below", "Cannot save to ./in.vec/below"),
        ("unheard://of.txt", "Cannot open unheard://of.txt"),
        ("out.txt.xz", "pip install"),
    ],
)
def test_an_unusable_target_is_one_line_and_leaves_nothing(capsys, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "lzma", None)
    with pytest.raises(SystemExit, match="1"):
        main(["convert", "in.vec", *arguments.split()])
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert os.listdir() == ["in.vec"]


def test_a_closed_pipe_is_silent(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "fastvec", "info", "in.vec"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_piped_output_is_utf8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "in.vec").write_text(VECTORS.replace("b", "học"), "utf-8")
    output = subprocess.check_output([sys.executable, "-m", "fastvec", "similar", "in.vec", "a", "--json"])
    assert json.loads(output)["neighbours"][0]["word"] == "học"
