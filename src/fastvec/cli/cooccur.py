import os

import click

from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.counts.cooccurrence import MAX_WINDOW, WEIGHTINGS, count_windows
from fastvec.formats.cooccurrence_files import GLOVE_FILES, save_glove, save_npz
from fastvec.runtime import checks
from fastvec.runtime.parallel import resolve_workers


@text_command
@options.output("PATH", "A .npz file, or a folder for GloVe's vocab.txt and cooccurrence.bin.")
@click.option("--window", type=click.IntRange(1, MAX_WINDOW), default=5, help="Words of context on each side.")
@click.option("--weighting", default="count", help="count, harmonic (as GloVe does) or linear.")
@click.option("--symmetric/--left-only", default=True, help="Which sides of a word count.")
@click.option("--min-count", type=options.AT_LEAST_0, default=5, help="Leave out rarer words.")
@click.option("--close-gaps", is_flag=True, help="Take rarer words out before measuring distances, as GloVe does.")
@options.force
def cooccur(text: TextInput, target: str, min_count: int, force: bool, as_json: bool, **windows: options.Value) -> None:
    """Count how often words stand near each other."""
    checks.choice("--weighting", windows["weighting"], WEIGHTINGS)
    is_npz = target.lower().endswith(".npz")
    options.check_new_files([target] if is_npz else [os.path.join(target, name) for name in GLOVE_FILES], force)
    corpus, workers = text.corpus(), resolve_workers(text.workers)
    vocabulary, new_ids = corpus.frequent_words(min_count)
    matrix = count_windows(corpus, new_ids, len(vocabulary), workers=workers, progress=text.progress, **windows)
    (save_npz if is_npz else save_glove)(target, matrix, vocabulary)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(vocabulary), "cells": matrix.nnz}, as_json)
