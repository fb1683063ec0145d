"""Single files (plain, compressed, remote or stdin): reading them in blocks or lines, and replacing them safely."""

import codecs
import errno
import io
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from fastvec.runtime.errors import InputError, InputTypeError, MissingExtraError

PathLike = str | os.PathLike[str]

BLOCK_BYTES = 1 << 20
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".lz4")
# How network shares and other file systems say that they cannot sync, lock or set permissions at all.
UNSUPPORTED = {errno.EINVAL, errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}


def path_name(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"Expected a path, not {type(path).__name__}.")
    if not os.fspath(path):
        raise InputError("The path is empty.")
    return os.path.expanduser(path)


def display_name(name: str) -> str:
    return "stdin" if name == "-" else name


def is_local(name: str) -> bool:
    return name != "-" and "://" not in name


def open_binary(name: str, mode: str) -> AbstractContextManager[IO[bytes]]:
    if name == "-":
        return nullcontext(sys.stdin.buffer if mode == "rb" else sys.stdout.buffer)
    if is_local(name) and not name.lower().endswith(COMPRESSED):
        return open(name, mode)  # Importing smart_open takes longer than reading most plain files.
    import smart_open

    try:
        return smart_open.open(name, mode)
    except ImportError as error:
        if error.name is None:  # For a remote store, smart_open's own message has the command.
            raise MissingExtraError(str(error)) from error
        suffix = Path(name).suffix.lower()
        raise MissingExtraError(f'A {suffix} file needs a package: pip install "smart_open[{suffix[1:]}]"') from error
    except NotImplementedError as error:
        raise InputError(f"Cannot open {name}: {str(error).partition('.')[0]}.") from error


@contextmanager
def byte_blocks(path: PathLike, *, eager: bool = False) -> Iterator[Iterator[bytes]]:
    """Open a file and yield its unpacked content in blocks. With ``eager``, stdin's come as soon as they arrive."""
    name = path_name(path)

    def blocks(stream: IO[bytes]) -> Iterator[bytes]:
        try:
            read = getattr(stream, "read1", stream.read) if eager and name == "-" else stream.read
            while block := read(BLOCK_BYTES):
                yield block
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has error types of its own.
            raise InputError(f"{display_name(name)} is truncated or damaged: {error}") from error

    with open_binary(name, "rb") as stream:
        yield blocks(stream)


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def bad_byte(name: str, line: int, byte: int, encoding: str = "UTF-8") -> InputError:
    where = f"{display_name(name)}, line {line}"
    if byte == 0:
        return InputError(f'{where}: a NUL byte, so this is a binary file. If it is UTF-16 text: encoding="utf-16".')
    example = "utf-16" if byte >= 0xFE and line == 1 else "cp1252"
    return InputError(
        f"{where}: not valid {encoding} (byte {byte:#04x}). "
        f'If the file is text in another encoding, name it: encoding="{example}".'
    )


def is_utf8(encoding: str) -> bool:
    try:
        "".encode(encoding)  # Refuses codecs such as "hex" too.
        return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    except (LookupError, TypeError):
        raise InputError(f"Unknown encoding {encoding!r}.") from None


def _decoded(blocks: Iterator[bytes], name: str, encoding: str, errors: str) -> Iterator[str]:
    """Yield the text of each block, without a BOM, and with LF for CRLF and CR.

    These are the two decoders inside ``io.TextIOWrapper``, which itself cannot give just the text that has arrived.
    """
    codec, label = ("utf-8", "UTF-8") if is_utf8(encoding) else (encoding, encoding)
    characters, newlines = codecs.getincrementaldecoder(codec)(errors), io.IncrementalNewlineDecoder(None, True)
    line = 1
    for number, block in enumerate(itertools.chain(blocks, [b""])):
        try:
            text, byte = characters.decode(block, final=not block), 0
        except UnicodeDecodeError as error:  # A NUL stands for the bad byte, so that the first of either is reported.
            text = error.object[: error.start].decode(error.encoding, "ignore")
            text, byte = text + "\0", 0 if "\0" in text else error.object[error.start]
        except UnicodeError as error:
            raise InputError(f"{display_name(name)} is not valid {encoding}: {error}. Check encoding=.") from None
        text, is_bad, _ = newlines.decode(text, final=not block).partition("\0")
        line += text.count("\n")
        if is_bad:
            raise bad_byte(name, line, byte, label)
        yield text if number else text.removeprefix("\ufeff")


def line_batches(path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict") -> Iterator[list[str]]:
    """Yield the lines of a text file, as many at a time as have arrived. LF, CRLF and CR end one, and nothing else."""
    unfinished: list[str] = []
    with byte_blocks(path, eager=True) as blocks:
        for text in _decoded(blocks, path_name(path), encoding, errors):
            *lines, rest = text.split("\n")
            if lines:
                lines[0], unfinished = "".join([*unfinished, lines[0]]), []
                yield lines
            unfinished.append(rest)
    if last := "".join(unfinished):
        yield [last]


def text_lines(path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict") -> Iterator[str]:
    return itertools.chain.from_iterable(line_batches(path, encoding, errors))


def utf8_blocks(
    blocks: Iterator[bytes], name: str, encoding: str, errors: str = "strict", *, whole_lines: bool = True
) -> Iterator[bytes]:
    """Yield a file's text for a kernel: as UTF-8, still unchecked, without its BOM and with a final line break.

    Each block ends at a line break or, unless ``whole_lines``, at a space within a long line. UTF-8 is not decoded
    on the way, since that would make tokenising 6 to 86 % slower.
    """
    if not is_utf8(encoding):
        blocks = (text.encode(errors="surrogatepass") for text in _decoded(blocks, name, encoding, errors))
    held: list[bytes] = []
    line_is_open = False
    for number, block in enumerate(blocks):
        if number == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
        if not block:
            continue
        line_is_open = not block.endswith((b"\n", b"\r"))
        # A CR in the last place may be half of a CRLF. A NUL makes the reader refuse the file, best early.
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1 or block.find(b"\0") + 1
        if not cut and not whole_lines:
            cut = block.rfind(b" ") + 1
        if cut:
            yield b"".join([*held, memoryview(block)[:cut]])
            held.clear()
        held.append(block[cut:])
    if rest := b"".join(held) + b"\n" * line_is_open:
        yield rest


@contextmanager
def _where_supported(*other_refusals: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in UNSUPPORTED and error.errno not in other_refusals:
            raise


def flush_to_disk(path: Path) -> None:
    # A folder may be writable and not readable, and some systems sync only what is open for writing.
    with _where_supported(errno.EACCES, errno.EBADF):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def copy_mode(old: Path, new: Path) -> None:
    """What replaces a private file or folder is private too. A share may fix all permissions when it is mounted."""
    with _where_supported(errno.ENOENT, errno.EPERM):
        shutil.copymode(old, new)


@contextmanager
def _through_sibling(name: str, compress: bool) -> Iterator[IO[bytes]]:
    target = Path(name).resolve()
    with tempfile.TemporaryDirectory(prefix=".fastvec-new-", dir=target.parent, ignore_cleanup_errors=True) as folder:
        new = Path(folder, Path(name).name)  # The name chooses the compression, and gzip records it.
        new.touch()
        if target.exists():
            os.close(os.open(target, os.O_WRONLY))  # A rename would get around write protection.
            copy_mode(target, new)
        with open_binary(str(new), "wb") if compress else new.open("wb") as stream:
            yield stream
        flush_to_disk(new)
        new.replace(target)


@contextmanager
def replacing(path: PathLike, *, compress: bool = True) -> Iterator[IO[bytes]]:
    """Open a file for writing, compressed as its suffix says. An old file stays until the new one is complete."""
    name = path_name(path)
    is_stream = not is_local(name) or (os.path.exists(name) and not os.path.isfile(name))
    try:
        with open_binary(name, "wb") if is_stream else _through_sibling(name, compress) as stream:
            yield stream
    except OSError as error:
        raise OSError(error.errno, f"Cannot write: {error.strerror or error}", name) from error
