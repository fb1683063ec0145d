from pathlib import Path

import click

import fastvec
from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command

PLOTTED_WORDS = 5


@model_command("So is OTHER.")
@click.argument("other")
@click.option("--neighbours", type=options.AT_LEAST_0, default=5, help="Nearest words to list on each side.")
@click.option("--plot", metavar="FILE", help="Draw the first five in a .png, .svg or .pdf file.")
@options.topn
@options.limit
@options.force
@options.as_csv
@options.as_json
def compare(
    model: ModelInput, other: str, plot: str | None, force: bool, as_csv: bool, as_json: bool, **sizes: int
) -> None:
    """List the words that are used most differently in two models, with their neighbours in each."""
    output.check_format(as_json, as_csv)
    options.check_new_files([plot] if plot else [], force)
    first, second = model.vectors(), model._replace(path=other).vectors()
    changes = fastvec.compare(first, second, **sizes)
    output.print_results(changes, as_json, as_csv)
    if plot:
        names = [Path(path).name for path in (model.path, other)]
        aligned = dict(zip(names if names[0] != names[1] else "AB", (first, fastvec.align(second, first)), strict=True))
        fastvec.plot_words(aligned, [change.word for change in changes[:PLOTTED_WORDS]], plot, neighbours=3)
