import csv
import functools
import sys

import click

from fastvec.cli import options, output
from fastvec.cli.reading import FILES_HELP, Reading, reads_text
from fastvec.documents.search import DocumentIndex, Keywords
from fastvec.formats.vector_writing import spreadsheet_text
from fastvec.runtime.errors import InputError


@click.command(epilog=FILES_HELP)
@options.topn
@click.option("--query", multiple=True, help="List the documents nearest to this text instead.")
@click.option("--ngrams", type=options.AT_LEAST_1, default=1, help="The most words in a keyword.")
@click.option("--min-df", type=options.AT_LEAST_1, default=1, help="Leave out terms that fewer documents have.")
@click.option("--max-df", type=click.FloatRange(0, 1), default=1.0, help="Leave out terms that a greater share have.")
@click.option("--stop-words", metavar="FILE", help="Words to leave out.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a keyword on each row.")
@reads_text
@options.as_json
def keywords(
    reading: Reading,
    topn: int,
    query: tuple[str, ...],
    ngrams: int,
    min_df: int,
    max_df: float,
    stop_words: str | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List each line's keywords, or the lines nearest to a query. Both go by TF-IDF, and number lines from 1."""
    if as_csv and (as_json or query):
        raise InputError("--csv does not go with --json or --query.")
    corpus = reading.corpus()
    unwanted = reading.word_list(stop_words, corpus.tokenizer) if stop_words else None
    index = DocumentIndex(
        corpus, ngrams=(1, ngrams), min_df=min_df, max_df=max_df, stop_words=unwanted, workers=reading.workers
    )
    if query:
        for text, found in zip(query, index.search_batch(query, topn), strict=True):
            output.print_neighbours(text, [(document + 1, score) for document, score in found], as_json, "document")
    elif as_json:
        for number, terms in enumerate(index.keywords(topn), 1):
            listed = [{"term": term, "weight": weight} for term, weight in terms]
            output.print_json({"document": number, "keywords": listed})
    else:
        _print_cells(index.keywords(topn), as_csv)


def _print_cells(documents: list[Keywords], as_csv: bool) -> None:
    cell = functools.cache(spreadsheet_text if as_csv else lambda term: output.inert(spreadsheet_text(term)))
    if as_csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(["document", "term", "weight"])
        for number, terms in enumerate(documents, 1):
            writer.writerows([number, cell(term), f"{weight:.6g}"] for term, weight in terms)
    else:
        for number, terms in enumerate(documents, 1):
            sys.stdout.write("\t".join([str(number), *[cell(term) for term, _ in terms]]) + "\n")
