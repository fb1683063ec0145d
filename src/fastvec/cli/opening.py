"""How a command's vectors are opened."""

from dataclasses import dataclass

import click

from fastvec.cli import options
from fastvec.vectors.keyed_vectors import KeyedVectors


@dataclass(frozen=True)
class Opening:
    model: str
    encoding: str
    unicode_errors: str

    def vectors(self, limit: int | None) -> KeyedVectors:
        return KeyedVectors.load(self.model, limit=limit, encoding=self.encoding, unicode_errors=self.unicode_errors)


MODEL_HELP = "MODEL is a saved folder, or a word2vec, GloVe or fastText file."

limit = click.option("--limit", type=options.AT_LEAST_1, help="Use only the most frequent words: of a file, the first.")
opens_model = options.bundle(
    Opening,
    click.argument("model"),
    options.encoding,
    click.option("--unicode-errors", default="strict", help="For a file with broken words: strict, replace or ignore."),
)
