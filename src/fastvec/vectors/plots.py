"""Draws words in two dimensions, and a model's losses."""

import contextlib
import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from fastvec.runtime import checks, files
from fastvec.runtime.errors import InputError, import_extra
from fastvec.text.vocabulary import Word, plain_words
from fastvec.vectors.alignment import vectors_of
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Doubles, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation

MAX_WORDS = 2000
LABEL_LENGTH = 40
PREFERRED_FONTS = ("DejaVu Sans", "Noto Sans CJK", "Noto Sans", "PingFang", "Microsoft YaHei", "Source Han Sans")
# Where a label may stand, in points from its dot, in the order in which they are tried.
OFFSETS = [(side * reach, rise) for reach in (5, 18, 32) for rise in (0, 9, -9, 18, -18, 27, -27) for side in (1, -1)]


class Dot(NamedTuple):
    label: Word
    unit: Floats
    group: int  # Its colour.
    is_main: bool


def _label(word: Word) -> str:
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(word))
    return text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…"


def _fonts_for(labels: list[str]) -> list[str]:
    """Font families that together have every character."""
    from matplotlib import font_manager

    def installed() -> Iterable[font_manager.FontEntry]:
        manager = font_manager.fontManager
        listed = list(manager.ttflist)
        yield from sorted(listed, key=lambda font: [not font.name.startswith(name) for name in PREFERRED_FONTS])
        # Matplotlib's list does not have fonts that were installed after its first run.
        for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in listed}):
            with contextlib.suppress(OSError, RuntimeError, ValueError, NotImplementedError):
                manager.addfont(path)
        yield from manager.ttflist[len(listed) :]

    missing, families = set(map(ord, "".join(labels) + " ")), []
    for font in installed():
        is_regular = font.style == "normal" and font.weight in (400, "normal") and "Last Resort" not in font.name
        if is_regular and Path(font.fname).exists():
            path = font_manager.findfont(font_manager.FontProperties(family=[font.name]))
            if found := missing & set(font_manager.get_font(path).get_charmap()):
                families.append(font.name)
                missing -= found
        if not missing:
            return families
    raise InputError(
        f"No installed font has {chr(min(missing))!r} (U+{min(missing):04X}). For Chinese and Japanese install "
        "Noto Sans CJK (on Debian and Ubuntu: fonts-noto-cjk), and for other scripts Noto Sans (fonts-noto-core)."
    )


def _figure(size: tuple[float, float]) -> tuple["Figure", "Axes"]:
    import_extra("matplotlib", "plot")
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = FigureCanvasAgg(Figure(size, dpi=150)).figure
    return figure, figure.add_subplot()


def _save(figure: "Figure", path: files.PathLike | None) -> "Figure":
    if path is not None:
        kind = checks.choice("The plot's suffix", Path(files.path_name(path)).suffix.lower(), (".png", ".svg", ".pdf"))
        figure.savefig(picture := io.BytesIO(), format=kind[1:], bbox_inches="tight")
        with files.replacing(path) as stream:
            stream.write(picture.getvalue())
    return figure


def _place(label: "Annotation", axes: "Axes", taken: list[Doubles]) -> None:
    """Move a label to the first spot within the frame where it covers no other."""
    box, scale = label.get_window_extent(), axes.figure.dpi / 72
    (x, y), others = axes.transData.transform(label.xy), np.array(taken).reshape(-1, 4)
    size, choices = np.array(box.size), []
    for across, up in OFFSETS:
        left, bottom = x + across * scale - box.width * (across < 0), y + up * scale - box.height / 2
        corner = np.clip([left, bottom], np.add(axes.bbox.min, 1), axes.bbox.max - size - 1)
        spot = np.concatenate([corner, corner + size])
        choices.append((((others[:, :2] < spot[2:]) & (others[:, 2:] > spot[:2])).all(axis=1).sum(), across, up, spot))
        if not choices[-1][0]:
            break
    _, across, up, spot = min(choices, key=lambda choice: choice[0])
    label.set(position=((spot[:2] + size / 2 - (x, y)) / scale), horizontalalignment="center")
    if label.arrow_patch:
        label.arrow_patch.set_visible(abs(across) + abs(up) > 14)
    taken.append(spot)


def _named(model: object) -> dict[str, KeyedVectors]:
    """Each model's vectors, by what to put after a word's label."""
    if not isinstance(model, Mapping | list | tuple):
        return {"": vectors_of(model)}
    given = model.items() if isinstance(model, Mapping) else enumerate(model, 1)
    named = {f" ({name})": vectors_of(each) for name, each in given}
    if len({vectors.vector_size for vectors in named.values()}) != 1:
        raise InputError("There must be at least one model, and all must have the same width.")
    return named


def _dots(models: dict[str, KeyedVectors], words: list[Word], neighbours: int) -> list[Dot]:
    """A word is drawn for each model that has it, and a neighbour only for the first in which it is one."""
    main: list[Dot] = []
    others: dict[Word, Dot] = {}
    for suffix, vectors in models.items():
        groups = {
            word: group
            for group, word in enumerate(words)
            if word in vectors or all(word not in each for each in models.values())
        }
        for (word, group), found in zip(
            groups.items(), vectors.most_similar_batch(list(groups), neighbours), strict=True
        ):
            main.append(Dot(f"{word}{suffix}", vectors.get_vector(word, norm=True), group, True))
            new = (near for near, _ in found if near not in others and near not in groups)
            others |= {near: Dot(near, vectors.get_vector(near, norm=True), group, False) for near in new}
    return [*main, *others.values()]


def plot_words(
    model: object,
    words: Iterable[Word],
    path: files.PathLike | None = None,
    *,
    neighbours: int = 5,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw some words and their nearest ones on the first two principal components of their unit vectors.

    This needs the extra `plot`, and an installed font that has the words' characters.

    Parameters
    ----------
    model : KeyedVectors, or a model that has them as `wv`
        The word vectors. A list of them, or a dictionary that names them, draws each word once for each, with arrows
        from one to the next. Bring them into one space with `align` first.
    words : list of str or int
        The words to draw. With their neighbours there can be at most 2,000.
    path : str or path, optional
        Where to save the picture. The suffix must be `.png`, `.svg` or `.pdf`.
    neighbours : int
        How many nearest words to draw with each word, in its colour.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
    >>> figure = fastvec.plot_words(wv, ["tea"], "tea.png", neighbours=2)
    """
    chosen = list(dict.fromkeys(plain_words(words)))
    checks.integer("The number of words", len(chosen), 1, MAX_WORDS)
    dots = _dots(_named(model), chosen, checks.integer("neighbours", neighbours, 0))
    checks.integer("The number of words with their neighbours", len(dots), 1, MAX_WORDS)
    return draw_dots(dots, path, ax)


def draw_dots(dots: list[Dot], path: files.PathLike | None, ax: "Axes | None") -> "Figure":
    """An arrow leads from each main dot to the next of its colour."""
    units = np.stack([dot.unit for dot in dots]).astype(np.float64)
    units -= units.mean(axis=0)
    variances, directions = np.linalg.eigh(units @ units.T)
    points = np.pad(directions * np.sqrt(variances.clip(0)), ((0, 0), (1, 0)))[:, :-3:-1]

    figure, axes = _figure((10, 7.5)) if ax is None else (cast("Figure", ax.figure.figure), ax)
    colours, labels = [f"C{dot.group}" for dot in dots], [_label(dot.label) for dot in dots]
    style = {"family": _fonts_for(labels), "parse_math": False, "usetex": False, "verticalalignment": "center"}
    axes.scatter(points[:, 0], points[:, 1], c=colours, s=[45 if dot.is_main else 14 for dot in dots])
    axes.margins(0.1)
    axes.set(xticks=[], yticks=[], xlim=axes.get_xlim(), ylim=axes.get_ylim())
    taken = [np.concatenate([dot - 5, dot + 5]) for dot in axes.transData.transform(points)]
    previous: dict[int, tuple[float, float]] = {}
    for dot, text, point, colour in zip(dots, labels, points, colours, strict=True):
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "shrinkA": 0}
        label = axes.annotate(text, point, (0, 0), textcoords="offset points", arrowprops=line)
        label.set(size=13 if dot.is_main else 9, color="black" if dot.is_main else colour, **style)
        _place(label, axes, taken)
        if dot.is_main and (start := previous.get(dot.group)):
            axes.annotate("", point, start, arrowprops={"arrowstyle": "->", "color": colour, "alpha": 0.5})
        if dot.is_main:
            previous[dot.group] = tuple(point)
    return _save(figure, path)


def plot_losses(model: object, path: files.PathLike | None = None) -> "Figure":
    """Draw a model's mean loss in each epoch.

    This needs the extra `plot`.

    Parameters
    ----------
    model : Word2Vec, GloVe or NNLM
        A trained model. If an NNLM had validation text, the loss on that is drawn too.
    path : str or path, optional
        Where to save the picture. The suffix must be `.png`, `.svg` or `.pdf`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> model = fastvec.Word2Vec([["we", "drink", "tea"]] * 50, vector_size=8, epochs=3, sample=0)
    >>> figure = fastvec.plot_losses(model, "losses.png")
    """
    if not (losses := getattr(model, "losses", None)):
        raise InputError("There are no losses to draw: only word2vec, GloVe and the NNLM train in epochs.")
    figure, axes = _figure((7, 4.5))
    axes.plot(range(1, len(losses) + 1), losses, marker="o", label="training")
    if perplexities := getattr(model, "valid_perplexities", None):
        axes.plot(range(1, len(perplexities) + 1), np.log(perplexities), marker="o", label="validation")
        axes.legend()
    axes.set(xlabel="epoch", ylabel="mean loss")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    return _save(figure, path)
