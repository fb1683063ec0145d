"""Runs that stopped in the middle of an epoch. ``python -m tests.earlier.unfinished FOLDER`` stored them."""

import contextlib
import sys
from pathlib import Path
from unittest import mock

import numpy as np

import fastvec
from fastvec.runtime import storage

TOKENS = 16_384
RUNS = {"mid-epoch-threads": {"workers": 2}, "mid-epoch-rounds": {"deterministic": True}}
# With these, every decision loses ln 2, so the loss counts the pairs that were trained.
OPTIONS = {"sg": 1, "hs": 1, "negative": 0, "window": 2, "shrink_windows": False, "sample": 0}
OPTIONS |= {"alpha": 1e-12, "min_alpha": 0, "epochs": 2, "vector_size": 1, "checkpoint_interval": 0}


def train(name, checkpoint):
    return fastvec.Word2Vec(
        fastvec.Corpus.from_ids(np.arange(TOKENS) % 2), checkpoint=checkpoint, **OPTIONS, **RUNS[name]
    )


if __name__ == "__main__":
    save = storage.save

    def save_and_stop(path, kind, settings, parts):
        save(path, kind, settings, parts)
        if settings["progress"]["done"] > TOKENS // 3:
            raise InterruptedError

    for name in RUNS:
        with mock.patch.object(storage, "save", save_and_stop), contextlib.suppress(InterruptedError):
            train(name, Path(sys.argv[1]) / name)
