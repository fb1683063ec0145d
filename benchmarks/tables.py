"""Reading tables and data frames, beside the same text from a plain file."""

import json

import fastvec
from benchmarks.harness import Result, best_time, heading, installed, report


def _timed(read):
    seconds, corpus = best_time(read, 3)
    return Result(seconds, None, f"ids {corpus.fingerprint()[:8]}")


def reading(inputs):
    """From each kind of table, and from an Arrow column, to a corpus. Then training from a column of lists."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    heading("Tables")
    texts, folder, options = inputs.lines(raw=True), inputs.folder, {"tokenizer": "words", "workers": inputs.workers}
    table = pa.table({"number": range(len(texts)), "text": texts})
    (folder / "rows.txt").write_text("".join(f"{text}\n" for text in texts), "utf-8")
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in table.to_pylist()), "utf-8")
    csv.write_csv(table, folder / "rows.csv")
    parquet.write_table(table, folder / "rows.parquet")
    results = {
        f"fastvec, .{suffix}": _timed(
            lambda suffix=suffix: fastvec.Corpus.from_files(folder / f"rows.{suffix}", **options)
        )
        for suffix in ("txt", "parquet", "csv", "jsonl")
    }
    results["fastvec, Arrow column"] = _timed(lambda: fastvec.Corpus.from_texts(table["text"], **options))
    if installed("polars"):
        import polars

        series = polars.Series(texts)
        results["fastvec, Polars column"] = _timed(lambda: fastvec.Corpus.from_texts(series, **options))
    report("tokenising", results)

    lists = pa.array(line.split() for line in inputs.lines())
    sources = {"file": {"corpus_file": inputs.tokens}, "column of lists": {"sentences": lists}}
    training = {"workers": inputs.workers, "epochs": inputs.epochs}
    times = {
        name: best_time(lambda given=given: fastvec.Word2Vec(**given, **training))[0] for name, given in sources.items()
    }
    report("CBOW", {f"fastvec, {name}": Result(seconds) for name, seconds in times.items()})
