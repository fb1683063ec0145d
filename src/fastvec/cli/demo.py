import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import click

from fastvec.cli import options, output
from fastvec.models.word2vec import Word2Vec
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus

# Many times quicker than parsing each module.
DOCSTRING = re.compile(r'^[ \t]*r?"""(.*?)"""', re.DOTALL | re.MULTILINE)
NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
WORDS = ("file", "socket", "integer", "error", "thread", "month", "read", "true")


def _docstrings(folder: Path) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py":
            yield from DOCSTRING.findall(path.read_text("utf-8", errors="replace"))
        elif path.is_dir() and path.name not in NOT_THE_LIBRARY:
            yield from _docstrings(path)


@click.command()
@options.workers
def demo(workers: int | None) -> None:
    """Train on Python's own docstrings, and show some neighbours."""
    started, folder = time.perf_counter(), Path(sysconfig.get_path("stdlib"))
    if not (texts := list(_docstrings(folder))):
        raise InputError(f"The demo reads Python's own source files, and {folder} has none.")
    corpus = Corpus.from_texts(texts, workers=workers)
    vectors = Word2Vec(corpus, sg=1, hs=1, negative=0, vector_size=64, min_count=10, epochs=20, workers=workers).wv
    seconds = time.perf_counter() - started
    print(f"Trained on {len(corpus.ids):,} words from {len(texts):,} of Python's docstrings in {seconds:.1f} s.\n")
    words = [word for word in WORDS if word in vectors]
    nearest = (" ".join(str(word) for word, _ in found) for found in vectors.most_similar_batch(words, 6))
    output.print_table(zip(words, nearest, strict=True), indent="  ")
    print("\nNow on your own text:  fastvec train FILE -o MODEL  and then  fastvec similar MODEL WORD")
