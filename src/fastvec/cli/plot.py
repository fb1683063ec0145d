from typing import Annotated

from typer import Argument, Option

from fastvec import loading
from fastvec.cli import options
from fastvec.errors import InputError
from fastvec.vectors.plots import plot_losses, plot_words


def plot(
    model: options.Model,
    target: Annotated[str, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    words: Annotated[list[str] | None, Argument(metavar="[WORD...]")] = None,
    neighbours: Annotated[int, Option("--neighbours", "-n", min=0, help="Nearest words to add for each.")] = 5,
    losses: Annotated[bool, Option("--losses", help="Draw the loss of each epoch instead.")] = False,
    force: options.Force = False,
    limit: options.Limit = None,
    encoding: options.Encoding = "utf-8-sig",
    unicode_errors: options.UnicodeErrors = "strict",
) -> None:
    """Draw words and their neighbours in two dimensions, or the loss curve."""
    if bool(words) == losses:
        raise InputError("Name the words to draw, or else pass --losses.")
    options.check_new_file(target, force)
    if words:
        vectors = options.open_vectors(model, limit, encoding, unicode_errors)
        plot_words(vectors, list(map(vectors.find_word, words)), target, neighbours=neighbours)
    else:
        plot_losses(loading.load(model), target)
