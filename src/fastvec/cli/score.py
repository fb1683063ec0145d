import itertools
import json
import math
import sys

import click

from fastvec import loading
from fastvec.cli import options, output
from fastvec.formats.delimited import spreadsheet_text
from fastvec.models.language import LanguageModel, perplexity_of
from fastvec.runtime.errors import InputError
from fastvec.text.sources import Files
from fastvec.text.vocabulary import Word


def _json_line(score: float, name: Word | None) -> str:
    start = "" if name is None else f'"document": {json.dumps(name, ensure_ascii=False)}, '
    return f'{{{start}"score": {"null" if math.isinf(score) else format(score, ".4f")}}}\n'


def _line(score: float, name: Word | None) -> str:
    return f"{score:.4f}\n" if name is None else f"{output.inert(spreadsheet_text(name))}\t{score:.4f}\n"


@click.command(epilog="MODEL is a saved n-gram model or NNLM. FILE is text or a table, and by default stdin.")
@click.argument("model")
@click.argument("text", default="-", metavar="[FILE]")
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of the whole text.")
@options.column
@options.as_text
@options.id_column
@options.encoding
@options.workers
@options.as_json
def score(
    model: str, text: str, perplexity: bool, workers: int | None, as_json: bool, **reading: options.Value
) -> None:
    """Score lines with a language model. Each score is the natural logarithm of a line's probability."""
    if not isinstance(loaded := loading.load(model), LanguageModel):
        raise InputError(f"{model} is no language model. Train one with --method ngram or --method nnlm.")
    source, total, predictions = Files(text, **reading), 0.0, 0
    for documents in source.document_batches(are_lists=source.holds_lists()):
        scores, count = loaded._scored(documents, workers)
        total, predictions = total + scores.sum(), predictions + count
        if not perplexity:
            ids = source.document_ids[-len(documents) :] if source.document_ids else itertools.repeat(None)
            sys.stdout.writelines(map(_json_line if as_json else _line, scores.tolist(), ids))
            sys.stdout.flush()
    if perplexity:
        value = perplexity_of(total, predictions)
        output.print_json({"perplexity": value, "predictions": predictions}) if as_json else print(f"{value:.3f}")
