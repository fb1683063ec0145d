from pathlib import Path

import click

from fastvec.cli import options
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.formats.projector import PROJECTOR_FILES
from fastvec.loading import load
from fastvec.models.facebook import save_facebook_model
from fastvec.models.fasttext import FastText
from fastvec.runtime import files, storage
from fastvec.runtime.errors import InputError
from fastvec.vectors.subwords import FastTextKeyedVectors

FORMATS = ("native", "text", "binary", "glove", "fasttext", "parquet", "projector")
SUFFIXES = {".txt": "text", ".vec": "text", ".bin": "binary", ".parquet": "parquet"}
# Whoever names one of these expects a file of that kind, and not a native folder.
UNWRITTEN_SUFFIXES = {".csv", ".tsv", ".json", ".npy", ".npz", ".pkl"}


def _format_of(target: str, asked: str | None) -> str:
    name = Path(target.lower())
    is_compressed = name.suffix in files.COMPRESSED
    suffix = Path(name.stem).suffix if is_compressed else name.suffix
    advice = f"for {target} with --to."
    if asked is None and suffix in UNWRITTEN_SUFFIXES:
        raise InputError(f"No format belongs to the suffix {suffix}. Choose one {advice}")
    chosen = asked or SUFFIXES.get(suffix, "text" if target == "-" else "native")
    if chosen == "native" and is_compressed:
        raise InputError(f"The native format is a folder, and cannot be compressed. Choose a format {advice}")
    return chosen


@model_command("A final .gz, .bz2 or .xz compresses OUTPUT, and - is stdout.")
@click.argument("target", metavar="OUTPUT")
@click.option("--to", type=click.Choice(FORMATS), help="By default the suffix decides: .txt, .vec, .bin, .parquet.")
@click.option("--float16", is_flag=True, help="Round the values to float16, which halves a native folder.")
@options.force
@options.limit
def convert(model: ModelInput, target: str, to: str | None, float16: bool, force: bool) -> None:
    """Write vectors in another format: native, word2vec's, GloVe's, fastText's, Parquet or TensorBoard's."""
    is_asked, to = to is not None, _format_of(target, to)
    if float16 and to != "native":
        raise InputError(f"--float16 needs the native format, and {target} would be {to}. Name a folder instead.")
    if to == "native":
        try:  # Which of the two kinds the vectors are is known only once they are open.
            storage.check_target(target, "FastTextKeyedVectors")
        except InputError:
            storage.check_target(target, "KeyedVectors")
        options.refuse_to_replace(target, storage.is_saved_folder(target), force)
        model.vectors().save(target, dtype="float16" if float16 else None)
    elif to == "projector":
        options.check_new_files([f"{target}/{name}" for name in PROJECTOR_FILES], force)
        model.vectors().save_projector(target)
    elif to == "parquet":
        options.check_new_files([target], force)
        model.vectors().save_parquet(target)
    elif to == "fasttext":
        options.check_new_files([target], force)
        if model.limit is not None or not isinstance(whole := load(model.path), FastText):
            raise InputError("--to fasttext needs a whole FastText model, without --limit.")
        save_facebook_model(whole, target)
    else:
        options.check_new_files([target], force)
        if isinstance(vectors := model.vectors(), FastTextKeyedVectors) and to == "binary" and not is_asked:
            raise InputError(f"For {target}, choose --to fasttext, which keeps the n-grams, or --to binary.")
        vectors.save_word2vec_format(target, binary=to == "binary", write_header=to != "glove")
