"""Opening fastText's model files."""

import itertools

import numpy as np

import fastvec
from benchmarks import harness
from fastvec.formats import fasttext

# Two gigabytes, shaped like a model that fastText trains on a large text.
WORDS, BUCKETS, WIDTH = 250_000, 2_000_000, 200
UNSEEN = "unheardofness"


def _write(path, words, buckets):
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (words, 8), np.uint8).view("S8")[:, 0]
    spelled = list(dict.fromkeys(word.decode() for word in letters))

    def rows(count):
        spans = fasttext.row_spans(count, WIDTH)
        return (rng.random((stop - start, WIDTH), np.float32) for start, stop in spans)

    counts, settings = np.arange(len(spelled), 0, -1) + 4, fasttext.Settings(WIDTH, bucket=buckets)
    inputs = itertools.chain(rows(len(spelled)), rows(buckets))
    fasttext.write_model(path, settings, spelled, counts, int(counts.sum()), inputs, rows(len(spelled)))


def _first_vector(tool, path):
    if tool == "fastvec":
        load = fastvec.load_facebook_vectors
    elif tool == "gensim":
        from gensim.models.fasttext import load_facebook_vectors as load
    else:
        from fasttext import load_model as load
    with harness.measured() as result:
        vector = load(str(path))[UNSEEN]
    result.quality = f"sum {vector.sum():.3f}"
    return result


def first_vector(inputs, words=WORDS, buckets=BUCKETS):
    """From a fastText .bin of 2 GB in the page cache to an unseen word's vector."""
    harness.heading("Opening fastText's models")
    _write(path := inputs.folder / "model.bin", words, buckets)
    tools = filter(harness.installed, ("fastvec", "gensim", "fasttext"))
    job = f"first unseen word, {path.stat().st_size / 1e9:.1f} GB"
    harness.report(job, {tool: harness.isolated(_first_vector, tool, path) for tool in tools})
    path.unlink()
