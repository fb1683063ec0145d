import csv
import dataclasses
import functools
import sys

import click

from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.counts.keyness import Keyword, keyness
from fastvec.documents.search import DocumentIndex
from fastvec.formats.delimited import spreadsheet_text
from fastvec.formats.results import ResultTable
from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.text.corpus import Corpus


def _marked(text: TextInput, against: str, topn: int, stop_words: str | None) -> ResultTable[tuple[object, ...]]:
    """For each file, the words that it has more of than the reference, and then those that it has less of."""
    marked, references = [], functools.cache(text.other_corpus)
    for name in text.files:
        corpus = dataclasses.replace(text, files=(name,)).corpus()
        reference = Corpus.load(against) if storage.is_saved_folder(against) else references(against, corpus.tokenizer)
        unwanted = set(text.word_list(stop_words, corpus.tokenizer) if stop_words else ())
        rows = [row for row in keyness(corpus, reference) if row.word not in unwanted]
        more = [row for row in rows[:topn] if row.log_likelihood > 0]
        less = [row for row in reversed(rows[-topn:]) if row.log_likelihood < 0]
        marked += [(name, *row) if len(text.files) > 1 else row for row in more + less]
    return ResultTable(marked, ["file"] * (len(text.files) > 1) + [*Keyword._fields])


@text_command
@options.topn
@options.id_column
@click.option("--query", multiple=True, help="List the documents nearest to this text instead.")
@click.option("--against", metavar="FILE", help="List the words that mark each whole FILE against this text instead.")
@click.option("--ngrams", type=options.AT_LEAST_1, default=1, help="The most words in a keyword.")
@click.option("--min-df", type=options.AT_LEAST_1, default=1, help="Leave out terms that fewer documents have.")
@click.option("--max-df", type=click.FloatRange(0, 1), default=1.0, help="Leave out terms that a greater share have.")
@click.option("--stop-words", metavar="FILE", help="Words to leave out.")
@options.as_csv
def keywords(
    text: TextInput,
    topn: int,
    query: tuple[str, ...],
    against: str | None,
    as_csv: bool,
    as_json: bool,
    **terms: options.Value,
) -> None:
    """List each line's keywords, or the lines nearest to a query. Both go by TF-IDF.

    Lines are numbered from 1, after their file's name if there are several, unless --id-column names them.
    """
    if as_csv and (as_json or query):
        raise InputError("--csv does not go with --json or --query.")
    if against is not None:
        if query or text.id_column or (terms["ngrams"], terms["min_df"], terms["max_df"]) != (1, 1, 1):
            raise InputError("--against does not go with --query, --id-column, --ngrams, --min-df or --max-df.")
        output.print_results(_marked(text, against, topn, terms["stop_words"]), as_json, as_csv)
        return
    corpus = text.corpus()
    stop_words = text.word_list(terms["stop_words"], corpus.tokenizer) if terms["stop_words"] else None
    terms |= {"ngrams": (1, terms["ngrams"]), "stop_words": stop_words}
    index = DocumentIndex(corpus, ids=range(len(corpus.document_offsets) - 1), workers=text.workers, **terms)
    names = corpus.document_ids or text.line_names() or range(1, len(corpus.document_offsets))
    if query:
        for asked, found in zip(query, index.search_batch(query, topn), strict=True):
            output.print_neighbours(asked, [(names[int(row)], score) for row, score in found], as_json, "document")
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
