import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec import InputError
from fastvec.runtime import files

texts = st.text("aé我 \n\r\x0b\x85\u2028", max_size=20)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"])


@given(texts, encodings, st.integers(4, 30))
def test_lines_are_those_of_pythons_text_files(write, text, encoding, block):
    path = write(text.encode(encoding))
    with pytest.MonkeyPatch.context() as patch, open(path, encoding=encoding) as stream:
        patch.setattr(files, "BLOCK_BYTES", block)
        assert list(files.text_lines(path, encoding)) == [line.removesuffix("\n") for line in stream]


@pytest.mark.parametrize("block", [1, 2, 3, 100])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("rest", "encoding", "message"),
    [
        (b"\xe9 \0", "utf-8", r"not valid UTF-8 \(byte 0xe9\)"),
        (b"\xe6\x88", "utf-8", r"not valid UTF-8 \(byte 0xe6\)"),
        (b"\0\n\xe9", "utf-8", "a NUL byte"),
        (b"\x81", "cp1252", r"not valid cp1252 \(byte 0x81\)"),
    ],
)
def test_the_first_bad_byte_is_reported_with_its_line(write, monkeypatch, block, ending, rest, encoding, message):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    with pytest.raises(InputError, match=rf"text\.txt, line 3: {message}"):
        list(files.text_lines(write((b"a" + ending) * 2 + rest), encoding))


def test_the_lines_of_stdin_come_as_they_arrive(monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # To wait for more would then fail the test, and not hang it.
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as sink, io.TextIOWrapper(source) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        batches = files.line_batches("-")
        sink.write(b"one\ntwo\nthr")
        assert next(batches) == ["one", "two"]
        sink.write(b"ee\n")
        assert next(batches) == ["three"]
