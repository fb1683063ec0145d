import os
from typing import Annotated

from typer import Option

from fastvec import checks
from fastvec.cli import options, output
from fastvec.counts import writing
from fastvec.counts.cooccurrence import MAX_WINDOW, WEIGHTINGS, count_windows
from fastvec.parallel import resolve_workers


def cooccur(
    files: options.Files,
    target: Annotated[
        str, Option("--output", "-o", help="A .npz file, or a folder for GloVe's vocab.txt and cooccurrence.bin.")
    ],
    window: Annotated[int, Option(min=1, max=MAX_WINDOW, help="Words of context on each side.")] = 5,
    weighting: Annotated[str, Option(help="count, harmonic (as GloVe does) or linear.")] = "count",
    symmetric: Annotated[bool, Option("--symmetric/--left-only", help="Which sides of a word count.")] = True,
    min_count: Annotated[int, Option(min=0, help="Leave out rarer words.")] = 5,
    force: options.Force = False,
    tokenizer: options.TokenizerName = None,
    lowercase: options.Lowercase = None,
    split_sentences: options.SplitSentences = False,
    phrases: options.PhrasePasses = 0,
    phrase_threshold: options.PhraseThreshold = None,
    encoding: options.Encoding = "utf-8-sig",
    memory: options.Memory = None,
    cache: options.Cache = None,
    workers: options.Workers = None,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Count how often words stand near each other."""
    reading, is_npz = options.Reading.create(locals()), target.lower().endswith(".npz")
    checks.choice("--weighting", weighting, WEIGHTINGS)
    for path in [target] if is_npz else [os.path.join(target, name) for name in writing.GLOVE_FILES]:
        options.check_new_file(path, force)
    corpus = reading.corpus(files)
    vocabulary, new_ids = corpus.frequent_words(min_count)
    counting = window, weighting, symmetric, resolve_workers(workers), reading.progress
    matrix = count_windows(corpus, new_ids, len(vocabulary), *counting)
    (writing.save_npz if is_npz else writing.save_glove)(target, matrix, vocabulary)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(vocabulary), "cells": matrix.nnz}, as_json)
