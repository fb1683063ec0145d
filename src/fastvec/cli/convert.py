from pathlib import Path

import click

from fastvec.cli import options
from fastvec.cli.opening import MODEL_HELP, Opening, limit, opens_model
from fastvec.formats.vector_writing import PROJECTOR_FILES
from fastvec.runtime import files, storage
from fastvec.runtime.errors import InputError

FORMATS = ("native", "text", "binary", "glove", "projector")
SUFFIXES = {".txt": "text", ".vec": "text", ".bin": "binary"}
# Whoever names one of these expects a file of that kind, and not a native folder.
UNWRITTEN_SUFFIXES = {".csv", ".tsv", ".json", ".npy", ".npz", ".pkl", ".parquet"}


@click.command(epilog=f"{MODEL_HELP} A final .gz, .bz2 or .xz compresses OUTPUT, and - is stdout.")
@opens_model
@click.argument("target", metavar="OUTPUT")
@click.option("--to", type=click.Choice(FORMATS), help="By default .txt and .vec are text, .bin binary, others native.")
@options.force
@limit
def convert(opening: Opening, target: str, to: str | None, force: bool, limit: int | None) -> None:
    """Write vectors in another format. These are native, word2vec text or binary, GloVe text, and TensorBoard's."""
    suffixes = [suffix.lower() for suffix in Path(target).suffixes]
    compressed = bool(suffixes) and suffixes[-1] in files.COMPRESSED
    suffix = "".join(suffixes[: len(suffixes) - compressed][-1:])
    if to is None and suffix in UNWRITTEN_SUFFIXES:
        raise InputError(f"No format belongs to the suffix {suffix}. Choose one for {target} with --to.")
    to = to or SUFFIXES.get(suffix, "text" if target == "-" else "native")
    if to == "native" and compressed:
        raise InputError(
            f"The native format is a folder, and cannot be compressed. Choose a format for {target} with --to."
        )
    if to == "native":
        storage.check_target(target, "KeyedVectors")
        if not force and storage.is_saved_folder(target):
            raise InputError(f"{target} exists. To replace it, add --force.")
    else:
        for path in [f"{target}/{name}" for name in PROJECTOR_FILES] if to == "projector" else [target]:
            options.check_new_file(path, force)
    vectors = opening.vectors(limit)
    if to == "native":
        vectors.save(target)
    elif to == "projector":
        vectors.save_projector(target)
    else:
        vectors.save_word2vec_format(target, binary=to == "binary", write_header=to != "glove")
