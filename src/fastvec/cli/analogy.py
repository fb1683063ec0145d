import click

from fastvec.cli import options, output
from fastvec.cli.opening import MODEL_HELP, Opening, limit, opens_model


@click.command(epilog=MODEL_HELP)
@opens_model
@click.argument("words", nargs=3, metavar="A B C")
@click.option("--cosmul", is_flag=True, help="Multiply the cosines instead of adding them.")
@options.topn
@limit
@options.as_json
def analogy(
    opening: Opening, words: tuple[str, ...], cosmul: bool, topn: int, limit: int | None, as_json: bool
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    vectors = opening.vectors(limit)
    first, second, third = map(vectors.find_word, words)
    search = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    output.print_neighbours(f"{second} - {first} + {third}", search([second, third], [first], topn), as_json)
