"""Draws words in two dimensions, and a model's losses."""

import contextlib
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from fastvec.runtime import checks, files
from fastvec.runtime.errors import InputError, import_extra
from fastvec.text.vocabulary import Word, plain_words
from fastvec.vectors.keyed_vectors import KeyedVectors
from fastvec.vectors.matrices import Doubles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation

MAX_WORDS = 2000
LABEL_LENGTH = 40
PREFERRED_FONTS = ("DejaVu Sans", "Noto Sans CJK", "Noto Sans", "PingFang", "Microsoft YaHei", "Source Han Sans")
# Where a label may stand, in points from its dot, in the order in which they are tried.
OFFSETS = [(side * reach, rise) for reach in (5, 18, 32) for rise in (0, 9, -9, 18, -18, 27, -27) for side in (1, -1)]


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
    """Move a label to the first spot where it covers no other."""
    box, scale = label.get_window_extent(), axes.figure.dpi / 72
    (x, y), others = axes.transData.transform(label.xy), np.array(taken).reshape(-1, 4)
    choices = []
    for across, up in OFFSETS:
        left, bottom = x + across * scale - box.width * (across < 0), y + up * scale - box.height / 2
        spot = np.array([left, bottom, left + box.width, bottom + box.height])
        choices.append((((others[:, :2] < spot[2:]) & (others[:, 2:] > spot[:2])).all(axis=1).sum(), across, up, spot))
        if not choices[-1][0]:
            break
    _, across, up, spot = min(choices, key=lambda choice: choice[0])
    label.set(position=(across, up), horizontalalignment="left" if across > 0 else "right")
    if label.arrow_patch:
        label.arrow_patch.set_visible(abs(across) + abs(up) > 14)
    taken.append(spot)


def plot_words(
    model: object, words: Iterable[Word], path: files.PathLike | None = None, *, neighbours: int = 5
) -> "Figure":
    """Draw some words and their nearest ones on the first two principal components of their unit vectors.

    This needs the extra `plot`, and an installed font that has the words' characters.

    Parameters
    ----------
    model : KeyedVectors, or a model that has them as `wv`
        The word vectors.
    words : list of str or int
        The words to draw. With their neighbours there can be at most 2,000.
    path : str or path, optional
        Where to save the picture. The suffix must be `.png`, `.svg` or `.pdf`.
    neighbours : int
        How many nearest words to draw with each word, in its colour.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> wv = fastvec.KeyedVectors.from_matrix(["tea", "coffee", "rock"], [[4, 3], [3, 4], [-3, 4]])
    >>> figure = fastvec.plot_words(wv, ["tea"], "tea.png", neighbours=2)
    """
    vectors, chosen = cast(KeyedVectors, getattr(model, "wv", model)), list(dict.fromkeys(plain_words(words)))
    checks.integer("The number of words", len(chosen), 1, MAX_WORDS)
    groups = {word: group for group, word in enumerate(chosen)}
    for group, found in enumerate(vectors.most_similar_batch(chosen, checks.integer("neighbours", neighbours, 0))):
        groups |= {word: group for word, _ in found if word not in groups}
    checks.integer("The number of words with their neighbours", len(groups), 1, MAX_WORDS)
    units = np.stack([vectors.get_vector(word, norm=True) for word in groups]).astype(np.float64)
    units -= units.mean(axis=0)
    variances, directions = np.linalg.eigh(units @ units.T)
    points = np.pad(directions * np.sqrt(variances.clip(0)), ((0, 0), (1, 0)))[:, :-3:-1]

    figure, axes = _figure((10, 7.5))
    colours, labels = [f"C{group}" for group in groups.values()], list(map(_label, groups))
    style = {"family": _fonts_for(labels), "parse_math": False, "usetex": False, "verticalalignment": "center"}
    axes.scatter(points[:, 0], points[:, 1], c=colours, s=np.where(np.arange(len(points)) < len(chosen), 45, 14))
    axes.margins(0.1)
    axes.set(xticks=[], yticks=[], xlim=axes.get_xlim(), ylim=axes.get_ylim())
    taken = [np.concatenate([dot - 5, dot + 5]) for dot in axes.transData.transform(points)]
    for at, (text, point, colour) in enumerate(zip(labels, points, colours, strict=True)):
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "shrinkA": 0}
        label = axes.annotate(text, point, (0, 0), textcoords="offset points", arrowprops=line)
        label.set(size=13 if at < len(chosen) else 9, color="black" if at < len(chosen) else colour, **style)
        _place(label, axes, taken)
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
