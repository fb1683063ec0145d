import click

from fastvec import loading
from fastvec.cli import options
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.runtime.errors import InputError
from fastvec.vectors.plots import plot_losses, plot_words


@model_command()
@options.output("FILE", "A .png, .svg or .pdf file.")
@click.argument("words", nargs=-1, metavar="[WORD...]")
@click.option("--neighbours", "-n", type=options.AT_LEAST_0, default=5, help="Nearest words to add for each.")
@click.option("--losses", is_flag=True, help="Draw the loss of each epoch instead.")
@options.force
@options.limit
def plot(model: ModelInput, target: str, words: tuple[str, ...], neighbours: int, losses: bool, force: bool) -> None:
    """Draw words and their neighbours, or the loss curve."""
    if bool(words) == losses:
        raise InputError("Name the words to draw, or else pass --losses.")
    options.check_new_files([target], force)
    if words:
        vectors = model.vectors()
        plot_words(vectors, list(map(vectors.find_word, words)), target, neighbours=neighbours)
    else:
        plot_losses(loading.load(model.path), target)
