import math
import sys

import click

from fastvec import loading
from fastvec.cli import options, output
from fastvec.models.language import LanguageModel, perplexity_of
from fastvec.runtime import files
from fastvec.runtime.errors import InputError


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
            shown = ("null" if math.isinf(value) else f"{value:.4f}" for value in scores.tolist())
            sys.stdout.writelines(
                map('{{"score": {}}}\n'.format, shown) if as_json else map("{:.4f}\n".format, scores.tolist())
            )
            sys.stdout.flush()
    if perplexity:
        value = perplexity_of(total, predictions)
        output.print_json({"perplexity": value, "predictions": predictions}) if as_json else print(f"{value:.3f}")
