"""What the command gives with its defaults. Run as a program, this draws the manual's table of that as a chart."""

import re
import sys
from pathlib import Path

import fastvec
from benchmarks.harness import heading, measured, programs, report

DOCS = Path(__file__).parents[1] / "docs"
OPTIONS = [f"--method {method} --loss {loss}" for method in ("skipgram", "cbow", "fasttext") for loss in ("hs", "ns")]
OPTIONS += ["--method svd", "--method glove"]


def commands(inputs):
    """fastvec train with each method and loss, and no other option."""
    heading("The command's defaults")
    for number, options in enumerate(filter(inputs.wants, OPTIONS)):
        folder = inputs.folder / f"method{number}"
        command = [sys.executable, "-m", "fastvec", "train", inputs.tokens, "-o", folder, *options.split()]
        with measured() as result:
            finished = programs(([*command, "--tokenizer", "whitespace", "--workers", inputs.workers], None, None))
        wv = fastvec.load(folder).wv
        result.megabytes, result.quality = finished.megabytes, inputs.quality(wv.index_to_key, wv.vectors)
        report(options, {"fastvec": result})


def _table():
    """The tool, method, seconds, analogies and MEN of each row."""
    section = (DOCS / "benchmarks.md").read_text("utf-8").split("## Which method")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (\w+) \| (.+?) \| ([\d.]+) s \| ([\d.]+) % \| ([\d.]+) \|", section, re.MULTILINE)
    return [(tool, method, *map(float, figures)) for tool, method, *figures in rows]


def draw(path):
    from matplotlib.figure import Figure

    figure, rows = Figure(figsize=(11, 4), layout="constrained"), _table()
    for axes, column, label in zip(figure.subplots(1, 2), (4, 3), ("MEN", "Analogies, %"), strict=True):
        for tool in dict.fromkeys(row[0] for row in rows):
            own = [row for row in rows if row[0] == tool]
            axes.scatter([row[2] for row in own], [row[column] for row in own], label=tool)
        for row in rows:
            axes.annotate(row[1], (row[2], row[column]), (4, 3), textcoords="offset points", fontsize=8)
        axes.set(xscale="log", xlabel="Seconds on two cores", ylabel=label, xlim=(10, 300))
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    draw(DOCS / "methods.png")
