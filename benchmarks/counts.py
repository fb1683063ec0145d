"""Co-occurrence, GloVe and PPMI with SVD, beside Stanford's programs (if on PATH), SciPy and scikit-learn."""

import shutil
from dataclasses import replace

import numpy as np
from scipy import sparse

import fastvec
from benchmarks.harness import contest, heading, installed, programs

RECORD = "<i4,<i4,<f8"


def _cells(matrix):
    return f"{matrix.nnz:,} cells, {(matrix.data.nbytes + matrix.indices.nbytes) / 1e6:,.0f} MB"


def own_counts(inputs, window, min_count):
    options = {"weighting": "harmonic", "close_gaps": True, "workers": inputs.workers}  # As Stanford's counts.
    return lambda: fastvec.cooccurrence(inputs.corpus(min_count), window, **options), _cells


def _scipy_matrix(inputs, window, min_count, harmonic=True):
    """One sparse matrix for each distance, summed."""
    numbers, ids, lengths = {}, [], []
    with inputs.tokens.open(encoding="utf-8") as lines:
        for tokens in map(str.split, lines):
            ids += [numbers.setdefault(token, len(numbers)) for token in tokens]
            lengths.append(len(tokens))
    ids, lines = np.array(ids, np.int32), np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    counts = np.bincount(ids)
    order = np.argsort(-counts, kind="stable")
    size, is_kept = np.count_nonzero(counts >= min_count), (counts >= min_count)[ids]
    ids, lines = np.argsort(order).astype(np.int32)[ids[is_kept]], lines[is_kept]
    total = sparse.csr_array((size, size))
    for distance in range(1, window + 1):
        together = lines[distance:] == lines[:-distance]
        keys, often = np.unique(
            ids[distance:][together].astype(np.int64) << 32 | ids[:-distance][together], return_counts=True
        )
        offsets = np.searchsorted(keys, np.arange(size + 1) << 32).astype(np.int32)
        total += sparse.csr_array((often / (distance if harmonic else 1), keys.astype(np.int32), offsets), (size, size))
    return total + total.T, np.array(list(numbers), object)[order[:size]]


def scipy_counts(inputs, window, min_count):
    return lambda: _scipy_matrix(inputs, window, min_count)[0], _cells


def _stanford_counting(inputs, window, min_count, *options):
    vocabulary, records = inputs.folder / "vocab.txt", inputs.folder / "cooccurrence.bin"
    return [
        (["vocab_count", "-min-count", min_count], inputs.tokens, vocabulary),
        (
            ["cooccur", "-vocab-file", vocabulary, "-window-size", window, "-memory", 4, *options],
            inputs.tokens,
            records,
        ),
    ]


def stanford_counts(inputs, window, min_count):
    steps = _stanford_counting(inputs, window, min_count)
    return lambda: programs(*steps, folder=inputs.folder), lambda _: f"{steps[1][2].stat().st_size // 16:,} cells"


def counters():
    return {"fastvec": own_counts, "SciPy": scipy_counts, "Stanford": shutil.which("cooccur") and stanford_counts}


def _compare_cells(inputs, symmetric, harmonic):
    steps = _stanford_counting(inputs, 5, 5, "-symmetric", int(symmetric), "-distance-weighting", int(harmonic))
    programs(*steps, folder=inputs.folder)
    words = [line.split(" ")[0] for line in steps[0][2].read_text("utf-8").splitlines()]
    corpus, records = (
        fastvec.Corpus.from_files(inputs.tokens, tokenizer="whitespace", vocabulary=words),
        np.fromfile(steps[1][2], RECORD),
    )
    weighting = "harmonic" if harmonic else "count"
    own = fastvec.cooccurrence(corpus, 5, weighting=weighting, symmetric=symmetric, close_gaps=True)
    theirs = sparse.csr_array((records["f2"], (records["f1"] - 1, records["f0"] - 1)), own.shape)
    is_same = np.array_equal(own.indptr, theirs.indptr) and np.array_equal(own.indices, theirs.indices)
    verdict = f"the same cells, within {abs(own.data / theirs.data - 1).max():.0e}" if is_same else "DIFFERENT CELLS"
    print(f"\nAgainst Stanford's cooccur, {symmetric=}, {harmonic=}: {verdict}.")


def cooccurrence(inputs):
    """From the text file to the matrix, with harmonic weights."""
    heading("Co-occurrence")
    for window, min_count in [(2, 5), (5, 5), (15, 5), (5, 1)]:
        contest(inputs, f"window {window}, min_count {min_count}", counters(), window, min_count)
    (one_line := inputs.folder / "one-line.txt").write_bytes(inputs.tokens.read_bytes().replace(b"\n", b" "))
    contest(replace(inputs, tokens=one_line), "window 5, one long line", counters(), 5, 5)
    if shutil.which("cooccur") and inputs.wants("cells"):
        for symmetric, harmonic in [(True, True), (True, False), (False, True), (False, False)]:
            _compare_cells(inputs, symmetric, harmonic)


def _quality(inputs):
    return lambda model: inputs.quality(model.wv.index_to_key, model.wv.vectors)


def own_glove(inputs, size, window, epochs):
    options = {"vector_size": size, "window": window, "epochs": epochs, "workers": inputs.workers}
    return lambda: fastvec.GloVe(inputs.corpus(), **options), _quality(inputs)


def stanford_glove(inputs, size, window, epochs):
    steps, shuffled, saved = (
        _stanford_counting(inputs, window, 5),
        inputs.folder / "shuffled.bin",
        inputs.folder / "glove",
    )
    options = ["-vector-size", size, "-iter", epochs, "-x-max", 10, "-threads", inputs.workers, "-binary", 1]
    steps += [(["shuffle", "-memory", 4], steps[1][2], shuffled)]
    steps += [
        (["glove", "-input-file", shuffled, "-vocab-file", steps[0][2], "-save-file", saved, *options], None, None)
    ]

    def describe(_):
        words = [line.split(" ")[0] for line in steps[0][2].read_text("utf-8").splitlines()]
        return inputs.quality(words, np.fromfile(f"{saved}.bin").reshape(2, len(words), -1)[:, :, :size].sum(axis=0))

    return lambda: programs(*steps, folder=inputs.folder), describe


def own_svd(inputs, size, window):
    return lambda: fastvec.PpmiSvd(inputs.corpus(), vector_size=size, window=window, workers=inputs.workers), _quality(
        inputs
    )


def _scipy_ppmi(counts):
    contexts = counts.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        scales = np.repeat(contexts.sum() / counts.sum(axis=1), np.diff(counts.indptr)) / contexts[counts.indices]
    weights = sparse.csr_array(
        (np.log(counts.data * scales).clip(0).astype(np.float32), counts.indices.copy(), counts.indptr.copy()),
        counts.shape,
    )
    weights.eliminate_zeros()
    return weights


def scipy_svd(inputs, size, window):
    from sklearn.utils.extmath import randomized_svd

    def job():
        counts, words = _scipy_matrix(inputs, window, 5, harmonic=False)
        left, values, _ = randomized_svd(_scipy_ppmi(counts), size, n_iter=7, random_state=0)
        return words.tolist(), left * np.sqrt(values)

    return job, lambda result: inputs.quality(*result)


def own_ppmi(inputs):
    counts = fastvec.cooccurrence(inputs.corpus(5))
    return lambda: fastvec.ppmi(counts, workers=inputs.workers), _cells


def scipy_ppmi(inputs):
    counts = fastvec.cooccurrence(inputs.corpus(5))
    return lambda: _scipy_ppmi(counts), _cells


def glove_tools():
    return {"fastvec": own_glove, "Stanford": shutil.which("glove") and stanford_glove}


def svd_tools():
    return {"fastvec": own_svd, "SciPy and scikit-learn": installed("sklearn") and scipy_svd}


def factors(inputs):
    """GloVe and PpmiSvd, from the text file to the vectors."""
    heading("Vectors from counts: 100 dimensions")
    contest(inputs, f"GloVe, window 15, {inputs.epochs} epochs", glove_tools(), 100, 15, inputs.epochs)
    contest(inputs, "PpmiSvd, window 5", svd_tools(), 100, 5)
