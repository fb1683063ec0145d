import click

from fastvec import loading
from fastvec.cli import options
from fastvec.cli.opening import MODEL_HELP, Opening, limit, opens_model
from fastvec.runtime.errors import InputError
from fastvec.vectors.plots import plot_losses, plot_words


@click.command(epilog=MODEL_HELP)
@options.output("FILE", "A .png, .svg or .pdf file.")
@opens_model
@click.argument("words", nargs=-1, metavar="[WORD...]")
@click.option("--neighbours", "-n", type=options.AT_LEAST_0, default=5, help="Nearest words to add for each.")
@click.option("--losses", is_flag=True, help="Draw the loss of each epoch instead.")
@options.force
@limit
def plot(
    opening: Opening, target: str, words: tuple[str, ...], neighbours: int, losses: bool, force: bool, limit: int | None
) -> None:
    """Draw words and their neighbours, or the loss curve."""
    if bool(words) == losses:
        raise InputError("Name the words to draw, or else pass --losses.")
    options.check_new_file(target, force)
    if words:
        vectors = opening.vectors(limit)
        plot_words(vectors, list(map(vectors.find_word, words)), target, neighbours=neighbours)
    else:
        plot_losses(loading.load(opening.model), target)
