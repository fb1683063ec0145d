import sys
from typing import Annotated

from typer import Argument, Exit

from fastvec import files
from fastvec.cli import options, output
from fastvec.errors import InputError, UnknownWordError

SUGGESTED_WORDS = 5  # Looking for close spellings is slow.


def similar(
    model: options.Model,
    words: Annotated[list[str] | None, Argument(metavar="[WORD...]", help="By default, one a line from stdin.")] = None,
    topn: options.Topn = 10,
    limit: options.Limit = None,
    encoding: options.Encoding = "utf-8-sig",
    unicode_errors: options.UnicodeErrors = "strict",
    as_json: options.Json = False,
) -> None:
    """List the nearest words to each word."""
    from_stdin = not words or words == ["-"]
    if from_stdin and (model == "-" or (not words and sys.stdin.isatty())):
        raise InputError("Name at least one word, or pipe in one a line.")
    vectors = options.open_vectors(model, limit, encoding, unicode_errors)
    unknown = 0
    for batch in files.line_batches("-", encoding) if from_stdin else [words or []]:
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
    if unknown:
        raise Exit(1)
