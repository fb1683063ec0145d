import click

import fastvec
from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.counts.collocates import NAMES


@text_command
@click.option("--word", "-w", required=True, help="The word whose company to list.")
@click.option("--window", type=options.AT_LEAST_1, default=5, help="Words of context on each side.")
@click.option("--measure", type=click.Choice(NAMES), default="logdice", help="How a pair is scored.")
@click.option("--min-count", type=options.AT_LEAST_1, default=3, help="Leave out pairs that are rarer.")
@click.option("--examples", type=options.AT_LEAST_0, default=2, help="Lines of text for each pair.")
@options.topn
@options.as_csv
def collocates(text: TextInput, as_json: bool, as_csv: bool, **asked: options.Value) -> None:
    """List the words that go with a word, with lines of text that show each pair."""
    output.check_format(as_json, as_csv)
    output.print_results(fastvec.collocates(text.corpus(), **asked), as_json, as_csv)
