import click

from fastvec.cli import options, output
from fastvec.cli.opening import MODEL_HELP, Opening, limit, opens_model


@click.command(epilog=MODEL_HELP)
@opens_model
@click.argument("a")
@click.argument("b")
@click.argument("c")
@click.option("--cosmul", is_flag=True, help="Multiply the cosines instead of adding them.")
@options.topn
@limit
@options.as_json
def analogy(
    opening: Opening, a: str, b: str, c: str, cosmul: bool, topn: int, limit: int | None, as_json: bool
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    vectors = opening.vectors(limit)
    first, second, third = map(vectors.find_word, (a, b, c))
    search = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    output.print_neighbours(f"{second} - {first} + {third}", search([second, third], [first], topn), as_json)
