"""Times fastvec beside each peer that is installed. Without --corpus it makes up a text of a million words."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import fastvec
from benchmarks import (
    counts,
    doc2vec,
    documents,
    drop_in,
    fasttext_files,
    harness,
    inputs,
    language,
    meanings,
    methods,
    plumbing,
    ranking,
    scale,
    search,
    subwords,
    sweep,
    tables,
    threads,
    word2vec,
)
from fastvec.runtime import machine

SUITES = {
    "reading": word2vec.reading,
    "word2vec": word2vec.training,
    "search": search.dense,
    "sparse": search.sparse,
    "vectors": search.keyed_vectors,
    "cooccurrence": counts.cooccurrence,
    "factors": counts.factors,
    "documents": documents.vectorisers,
    "phrases": documents.phrases,
    "ngrams": language.ngrams,
    "nnlm": language.nnlm,
}
LONG_SUITES = {
    "sweep": sweep.everything,
    "methods": methods.commands,
    "subwords": subwords.training,
    "tables": tables.reading,
    "senses": meanings.senses,
    "changes": meanings.changes,
    "doc2vec": doc2vec.reviews,
    "bm25": ranking.bm25,
    "hashing": ranking.hashing,
    "shapes": word2vec.shapes,
    "large": word2vec.large,
    "many-threads": word2vec.many_threads,
    "threads": threads.quality,
    "small": threads.speed,
    "rounds": word2vec.rounds,
    "ray": word2vec.ray,
    "graphs": drop_in.graphs,
    "training-on": drop_in.training_on,
    "grid": search.grid,
    "embeddings": search.embeddings,
    "pairs": search.pairs,
    "fasttext-bin": fasttext_files.first_vector,
    "treebank": language.treebank,
    "growth": scale.growth,
    "huge": scale.huge,
    "kills": scale.kills,
    "plumbing": plumbing.libraries,
}


def main():
    suites = SUITES | LONG_SUITES
    listing = "\n".join(f"  {name:14}{suite.__doc__}" for name, suite in suites.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", None, __doc__, f"suites:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*", help=f"by default {', '.join(SUITES)}")
    parser.add_argument("--corpus", help="a text file, plain or compressed")
    parser.add_argument("--tokenizer", default="words", help="one of fastvec's, or a-z for lower-cased runs of a to z")
    parser.add_argument("--evaluate", action="append", default=[], metavar="FILE", help="analogies or word pairs")
    parser.add_argument("--workers", type=int, default=machine.cores())
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX", help="run only the jobs whose names match")
    parser.add_argument("--treebank", metavar="PATTERN", help="the Penn Treebank's files, such as ptb.{}.txt")
    parser.add_argument("--embeddings", metavar="FOLDER", help="where sentence embeddings are kept between runs")
    parser.add_argument("--chart", metavar="FILE", help="draw the ratios; of the sweep, those on the whole corpus")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suites):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if os.environ.get("OPENBLAS_CORETYPE"):
        print("OPENBLAS_CORETYPE is set, which may slow the peers.", file=sys.stderr)
    print(f"fastvec {fastvec.__version__} on {fastvec.instruction_set()}, {options.workers} threads")
    with tempfile.TemporaryDirectory() as folder:
        settings = {"workers": options.workers, "epochs": options.epochs, "only": options.only}
        settings |= {"treebank": options.treebank, "embeddings": options.embeddings}
        prepared = inputs.prepare(
            Path(folder), options.corpus, options.tokenizer, sets=(*options.evaluate,), **settings
        )
        for name in options.suites or SUITES:
            suites[name](prepared)
    if harness.RATIOS:
        harness.print_ratios()
        if options.chart:
            harness.draw_ratios(options.chart, ", whole$" if "sweep" in options.suites else "$")


if __name__ == "__main__":
    main()
