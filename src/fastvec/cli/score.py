import math
import sys

import click

from fastvec import loading
from fastvec.cli import options, output
from fastvec.models.language import LanguageModel, perplexity_of
from fastvec.runtime import files
from fastvec.runtime.errors import InputError


def _json_line(score: float) -> str:
    return '{"score": null}\n' if math.isinf(score) else f'{{"score": {score:.4f}}}\n'


@click.command(epilog="MODEL is a saved n-gram model or NNLM. FILE is by default stdin.")
@click.argument("model")
@click.argument("text", default="-", metavar="[FILE]")
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of the whole text.")
@options.encoding
@options.workers
@options.as_json
def score(model: str, text: str, perplexity: bool, encoding: str, workers: int | None, as_json: bool) -> None:
    """Score lines with a language model. Each score is the natural logarithm of a line's probability."""
    if not isinstance(loaded := loading.load(model), LanguageModel):
        raise InputError(f"{model} is no language model. Train one with --method ngram or --method nnlm.")
    total, predictions = 0.0, 0
    for lines in files.line_batches(text, encoding):
        scores, count = loaded._scored(lines, workers)
        total, predictions = total + scores.sum(), predictions + count
        if not perplexity:
            sys.stdout.writelines(map(_json_line if as_json else "{:.4f}\n".format, scores.tolist()))
            sys.stdout.flush()
    if perplexity:
        value = perplexity_of(total, predictions)
        output.print_json({"perplexity": value, "predictions": predictions}) if as_json else print(f"{value:.3f}")
