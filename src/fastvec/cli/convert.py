from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fastvec import files, storage
from fastvec.cli import options
from fastvec.errors import InputError
from fastvec.vectors.writing import PROJECTOR_FILES


class Format(str, Enum):
    native = "native"
    text = "text"
    binary = "binary"
    glove = "glove"
    projector = "projector"


SUFFIXES = {".txt": Format.text, ".vec": Format.text, ".bin": Format.binary}
# Whoever names one of these expects a file of that kind, and not a native folder.
UNWRITTEN_SUFFIXES = {".csv", ".tsv", ".json", ".npy", ".npz", ".pkl", ".parquet"}


def convert(
    model: options.Model,
    target: Annotated[str, Argument(metavar="OUTPUT", help="A final .gz, .bz2 or .xz compresses it; - is stdout.")],
    to: Annotated[
        Format | None, Option(help="By default text for .txt and .vec, binary for .bin, and otherwise native.")
    ] = None,
    force: options.Force = False,
    limit: options.Limit = None,
    encoding: options.Encoding = "utf-8-sig",
    unicode_errors: options.UnicodeErrors = "strict",
) -> None:
    """Write vectors in another format: native, word2vec text or binary, GloVe text, or TensorBoard's projector."""
    suffixes = [suffix.lower() for suffix in Path(target).suffixes]
    compressed = bool(suffixes) and suffixes[-1] in files.COMPRESSED
    suffix = "".join(suffixes[: len(suffixes) - compressed][-1:])
    if to is None and suffix in UNWRITTEN_SUFFIXES:
        raise InputError(f"No format belongs to the suffix {suffix}. Choose one for {target} with --to.")
    to = to or SUFFIXES.get(suffix, Format.text if target == "-" else Format.native)
    if to is Format.native and compressed:
        raise InputError(
            f"The native format is a folder, and cannot be compressed. Choose a format for {target} with --to."
        )
    if to is Format.native:
        if not force and storage.is_saved_folder(target):
            raise InputError(f"{target} exists. To replace it, add --force.")
        storage.check_target(target)
    else:
        for path in [f"{target}/{name}" for name in PROJECTOR_FILES] if to is Format.projector else [target]:
            options.check_new_file(path, force)
    vectors = options.open_vectors(model, limit, encoding, unicode_errors)
    if to is Format.native:
        vectors.save(target)
    elif to is Format.projector:
        vectors.save_projector(target)
    else:
        vectors.save_word2vec_format(target, binary=to is Format.binary, write_header=to is not Format.glove)
