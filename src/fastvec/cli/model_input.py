"""The input of the commands that open a model or a vector file."""

from typing import NamedTuple

import click

from fastvec.cli import options
from fastvec.vectors.keyed_vectors import KeyedVectors


class ModelInput(NamedTuple):
    path: str
    encoding: str
    unicode_errors: str
    limit: int | None = None

    def vectors(self, *, check: bool = False) -> KeyedVectors:
        return KeyedVectors.load(mmap=None if check else "r", **self._asdict())


def model_command(more_help: str = "") -> options.Decorator:
    epilog = f"MODEL is a saved folder, or a file of word2vec, GloVe, fastText or gensim. {more_help}"
    advice = "For a file with broken words: strict, replace, ignore or backslashreplace."
    errors = click.option("--unicode-errors", default="strict", help=advice)
    return options.command(ModelInput, epilog, click.argument("path", metavar="MODEL"), options.encoding, errors)
