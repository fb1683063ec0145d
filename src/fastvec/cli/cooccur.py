import os

import click

from fastvec.cli import options, output
from fastvec.cli.reading import FILES_HELP, Reading, reads_text
from fastvec.counts.cooccurrence import MAX_WINDOW, WEIGHTINGS, count_windows
from fastvec.formats import count_writing
from fastvec.runtime import checks
from fastvec.runtime.parallel import resolve_workers


@click.command(epilog=FILES_HELP)
@options.output("PATH", "A .npz file, or a folder for GloVe's vocab.txt and cooccurrence.bin.")
@click.option("--window", type=click.IntRange(1, MAX_WINDOW), default=5, help="Words of context on each side.")
@click.option("--weighting", default="count", help="count, harmonic (as GloVe does) or linear.")
@click.option("--symmetric/--left-only", default=True, help="Which sides of a word count.")
@click.option("--min-count", type=options.AT_LEAST_0, default=5, help="Leave out rarer words.")
@click.option("--close-gaps", is_flag=True, help="Take rarer words out before measuring distances, as GloVe does.")
@options.force
@reads_text
@options.as_json
def cooccur(
    reading: Reading,
    target: str,
    window: int,
    weighting: str,
    symmetric: bool,
    min_count: int,
    close_gaps: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Count how often words stand near each other."""
    checks.choice("--weighting", weighting, WEIGHTINGS)
    is_npz = target.lower().endswith(".npz")
    for path in [target] if is_npz else [os.path.join(target, name) for name in count_writing.GLOVE_FILES]:
        options.check_new_file(path, force)
    corpus = reading.corpus()
    vocabulary, new_ids = corpus.frequent_words(min_count)
    counting = window, weighting, symmetric, resolve_workers(reading.workers), reading.progress
    matrix = count_windows(corpus, new_ids, len(vocabulary), *counting, close_gaps=close_gaps)
    (count_writing.save_npz if is_npz else count_writing.save_glove)(target, matrix, vocabulary)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(vocabulary), "cells": matrix.nnz}, as_json)
