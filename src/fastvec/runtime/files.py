"""Opens files (plain, compressed, remote or stdin) and reads them as UTF-8 in blocks or lines."""

import codecs
import ctypes
import errno
import itertools
import os
import shutil
import sys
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
AT_FDCWD, RENAME_EXCHANGE, RENAME_SWAP = -100, 2, 2  # The first two are Linux's, the last is macOS's.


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
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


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


def _transcoded(blocks: Iterator[bytes], name: str, encoding: str, errors: str) -> Iterator[bytes]:
    line = 1
    try:
        for text in codecs.iterdecode(blocks, encoding, errors):
            line += text.count("\n")
            yield text.encode()
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
        raise bad_byte(name, line, error.object[error.start], encoding) from None
    except UnicodeError as error:
        raise InputError(f"{display_name(name)} is not valid {encoding}: {error}. Check encoding=.") from None


def utf8_blocks(
    blocks: Iterator[bytes], name: str, encoding: str, errors: str = "strict", *, whole_lines: bool = True
) -> Iterator[bytes]:
    """Yield a file's text as UTF-8, still unchecked, without its BOM and with a final line break.

    Each block ends at a line break or, unless ``whole_lines``, at a space within a long line.
    """
    held: list[bytes] = []
    line_is_open = False
    for number, block in enumerate(blocks if is_utf8(encoding) else _transcoded(blocks, name, encoding, errors)):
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


def text_blocks(path: PathLike, encoding: str, errors: str = "strict", *, whole_lines: bool = True) -> Iterator[bytes]:
    with byte_blocks(path, eager=whole_lines) as blocks:
        yield from utf8_blocks(blocks, path_name(path), encoding, errors, whole_lines=whole_lines)


def line_batches(path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict") -> Iterator[list[str]]:
    """Yield the lines of a text file, as many at a time as have arrived. LF, CRLF and CR end one, and nothing else."""
    done = 0
    for block in text_blocks(path, encoding, errors):
        try:
            text = block.decode(errors=errors)
        except UnicodeDecodeError as error:
            place = min(error.start, block.find(0) % (len(block) + 1))
            raise bad_byte(path_name(path), done + count_lines(block[:place]) + 1, block[place]) from None
        if (place := block.find(0)) >= 0:
            raise bad_byte(path_name(path), done + count_lines(block[:place]) + 1, 0)
        lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")[:-1]
        done += len(lines)
        yield lines


def text_lines(path: PathLike, encoding: str = "utf-8-sig", errors: str = "strict") -> Iterator[str]:
    return itertools.chain.from_iterable(line_batches(path, encoding, errors))


def is_clutter(name: str) -> bool:
    """Whether a file manager or an editor, rather than the user, left this name in a folder."""
    return name.startswith(".") or name.endswith("~") or name in ("Thumbs.db", "desktop.ini", "__MACOSX")


def sibling(target: Path, purpose: str) -> Path:
    """An unused hidden name beside ``target``, so that a rename stays on one file system."""
    return target.with_name(f".fastvec-{purpose}-{os.urandom(6).hex()}")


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


def exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. Return whether that worked: some file systems, such as NFS, cannot."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return libc.renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_EXCHANGE) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, RENAME_SWAP) == 0


@contextmanager
def _through_sibling(name: str) -> Iterator[IO[bytes]]:
    target = Path(name).resolve()
    folder = sibling(target, "new")
    new = folder / Path(name).name  # The name chooses the compression, and gzip records it.
    try:
        folder.mkdir()
        new.touch()
        if target.exists():
            os.close(os.open(target, os.O_WRONLY))  # A rename would get around write protection.
            copy_mode(target, new)
        with open_binary(str(new), "wb") as stream:
            yield stream
        flush_to_disk(new)
        new.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for writing, compressed as its suffix says. An old file stays until the new one is complete."""
    name = path_name(path)
    is_stream = not is_local(name) or (os.path.exists(name) and not os.path.isfile(name))
    try:
        with open_binary(name, "wb") if is_stream else _through_sibling(name) as stream:
            yield stream
    except OSError as error:
        raise OSError(error.errno, f"Cannot write: {error.strerror or error}", name) from error
