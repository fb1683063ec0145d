from typing import Annotated

from typer import Argument, Option

from fastvec.cli import options, output


def analogy(
    model: options.Model,
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    c: Annotated[str, Argument(metavar="C")],
    cosmul: Annotated[bool, Option("--cosmul", help="Multiply the cosines instead of adding them.")] = False,
    topn: options.Topn = 10,
    limit: options.Limit = None,
    encoding: options.Encoding = "utf-8-sig",
    unicode_errors: options.UnicodeErrors = "strict",
    as_json: options.Json = False,
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    vectors = options.open_vectors(model, limit, encoding, unicode_errors)
    first, second, third = map(vectors.find_word, (a, b, c))
    search = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    output.print_neighbours(f"{second} - {first} + {third}", search([second, third], [first], topn), as_json)
