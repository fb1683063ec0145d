import csv
import sys
from typing import Annotated

from typer import Option

from fastvec.cli import options, output
from fastvec.documents.search import DocumentIndex
from fastvec.errors import InputError
from fastvec.vectors.writing import spreadsheet_text


def keywords(
    files: options.Files,
    topn: Annotated[int, Option("--topn", "-n", min=1, help="How many keywords, or documents, to list.")] = 10,
    query: Annotated[list[str] | None, Option(help="List the documents nearest to this text instead.")] = None,
    ngrams: Annotated[int, Option(min=1, help="The most words in a keyword.")] = 1,
    min_df: Annotated[int, Option(min=1, help="Leave out terms that fewer documents have.")] = 1,
    max_df: Annotated[float, Option(min=0, max=1, help="Leave out terms that a greater share of them have.")] = 1.0,
    stop_words: Annotated[str | None, Option(metavar="FILE", help="Words to leave out.")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, a keyword on each row.")] = False,
    tokenizer: options.TokenizerName = None,
    lowercase: options.Lowercase = None,
    split_sentences: options.SplitSentences = False,
    phrases: options.PhrasePasses = 0,
    phrase_threshold: options.PhraseThreshold = None,
    encoding: options.Encoding = "utf-8-sig",
    workers: options.Workers = None,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """List each line's keywords by TF-IDF, or the lines nearest to a query. Lines are numbered from 1."""
    reading = options.Reading.create(locals())
    if as_csv and (as_json or query):
        raise InputError("--csv does not go with --json or --query.")
    corpus = reading.corpus(files)
    unwanted = reading.word_list(stop_words, corpus.tokenizer) if stop_words else None
    index = DocumentIndex(
        corpus, ngrams=(1, ngrams), min_df=min_df, max_df=max_df, stop_words=unwanted, workers=workers
    )
    for text, found in zip(query or [], index.search_batch(query, topn) if query else [], strict=True):
        output.print_neighbours(text, [(document + 1, score) for document, score in found], as_json, "document")
    if query:
        return
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if as_csv:
        writer.writerow(["document", "term", "weight"])
    for number, terms in enumerate(index.keywords(topn), 1):
        if as_json:
            output.print_json(
                {"document": number, "keywords": [{"term": term, "weight": weight} for term, weight in terms]}
            )
        elif as_csv:
            writer.writerows([number, spreadsheet_text(term), f"{weight:.6g}"] for term, weight in terms)
        else:
            print("\t".join([str(number), *(output.inert(spreadsheet_text(term)) for term, _ in terms)]))
