import click

from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command


@model_command()
@click.argument("a")
@click.argument("b")
@click.argument("c")
@click.option("--cosmul", is_flag=True, help="Multiply the cosines instead of adding them.")
@options.topn
@options.limit
@options.as_json
def analogy(model: ModelInput, a: str, b: str, c: str, cosmul: bool, topn: int, as_json: bool) -> None:
    """A is to B as C is to what? For example: man king woman."""
    vectors = model.vectors()
    first, second, third = map(vectors.find_word, (a, b, c))
    search = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    output.print_neighbours(f"{second} - {first} + {third}", search([second, third], [first], topn), as_json)
