import csv
import functools
import sys

import click

from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.documents.search import DocumentIndex
from fastvec.formats.delimited import spreadsheet_text
from fastvec.runtime.errors import InputError


@text_command
@options.topn
@options.id_column
@click.option("--query", multiple=True, help="List the documents nearest to this text instead.")
@click.option("--ngrams", type=options.AT_LEAST_1, default=1, help="The most words in a keyword.")
@click.option("--min-df", type=options.AT_LEAST_1, default=1, help="Leave out terms that fewer documents have.")
@click.option("--max-df", type=click.FloatRange(0, 1), default=1.0, help="Leave out terms that a greater share have.")
@click.option("--stop-words", metavar="FILE", help="Words to leave out.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, a keyword on each row.")
def keywords(
    text: TextInput, topn: int, query: tuple[str, ...], as_csv: bool, as_json: bool, **terms: options.Value
) -> None:
    """List each line's keywords, or the lines nearest to a query. Both go by TF-IDF.

    Lines are numbered from 1, unless --id-column names them.
    """
    if as_csv and (as_json or query):
        raise InputError("--csv does not go with --json or --query.")
    corpus = text.corpus()
    stop_words = text.word_list(terms["stop_words"], corpus.tokenizer) if terms["stop_words"] else None
    terms |= {"ngrams": (1, terms["ngrams"]), "stop_words": stop_words}
    index = DocumentIndex(corpus, workers=text.workers, **terms)
    names = corpus.document_ids or range(1, len(corpus.document_offsets))
    if query:
        for asked, found in zip(query, index.search_batch(query, topn), strict=True):
            output.print_neighbours(asked, [(names[document], score) for document, score in found], as_json, "document")
        return
    cell = functools.cache(spreadsheet_text if as_csv else lambda term: output.inert(spreadsheet_text(term)))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if as_csv:
        writer.writerow(["document", "term", "weight"])
    for name, best in zip(names, index.keywords(topn), strict=True):
        label = str(name) if isinstance(name, int) else output.inert(spreadsheet_text(name))
        if as_json:
            listed = [{"term": term, "weight": weight} for term, weight in best]
            output.print_json({"document": name, "keywords": listed})
        elif as_csv:
            writer.writerows([label, cell(term), f"{weight:.6g}"] for term, weight in best)
        else:
            sys.stdout.write("\t".join([label, *[cell(term) for term, _ in best]]) + "\n")
