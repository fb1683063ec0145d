"""Sentence embeddings of a corpus, by small public models. They take minutes, so they are kept in a folder."""

import itertools
import re
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import installed

# Each model, and how many sentences it embeds.
MODELS = {"sentence-transformers/all-MiniLM-L6-v2": 50_000, "sentence-transformers/all-mpnet-base-v2": 20_000}
SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z](?:[^ .]+ ){5,13}[^ .]+\.")


def sentences(lines, count):
    """Distinct sentences of 6 to 14 words."""
    found = dict.fromkeys(itertools.chain.from_iterable(map(SENTENCE.findall, lines)))
    return list(found)[:count]


def each_matrix(inputs):
    """Yield each model's embeddings. They are made only if the folder lacks them, whatever corpus those came from."""
    for model, count in MODELS.items():
        path = Path(inputs.embeddings or inputs.folder) / f"{model.split('/')[-1]}.npy"
        if not path.exists():
            if not installed("sentence_transformers") or not (texts := sentences(inputs.lines(raw=True), count)):
                print(f"Making {path.name} needs sentence-transformers, and a --corpus in English.", file=sys.stderr)
                continue
            from sentence_transformers import SentenceTransformer

            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, SentenceTransformer(model, device="cpu").encode(texts, batch_size=64))
        yield np.load(path)
