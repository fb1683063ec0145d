import sys

import click

from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.runtime import files
from fastvec.runtime.errors import InputError, UnknownWordError

SUGGESTED_WORDS = 5  # Looking for close spellings is slow.


@model_command()
@click.argument("words", nargs=-1, metavar="[WORD...]")
@options.topn
@options.limit
@options.as_json
def similar(model: ModelInput, words: tuple[str, ...], topn: int, as_json: bool) -> int:
    """List the nearest words to each word, or to each line of stdin."""
    from_stdin = not words or words == ("-",)
    if from_stdin and (model.path == "-" or (not words and sys.stdin.isatty())):
        raise InputError("Name at least one word, or pipe in one a line.")
    vectors = model.vectors()
    unknown = 0
    for batch in files.line_batches("-", model.encoding) if from_stdin else [list(words)]:
        found = []
        for word in filter(str.strip, batch) if from_stdin else batch:
            try:
                found.append(vectors.find_word(word))
            except UnknownWordError as error:
                unknown += 1
                output.complain(str(error if unknown <= SUGGESTED_WORDS else UnknownWordError(word)))
        for key, neighbours in zip(found, vectors.most_similar_batch(found, topn), strict=True):
            output.print_neighbours(key, neighbours, as_json)
        sys.stdout.flush()
    return min(unknown, 1)
