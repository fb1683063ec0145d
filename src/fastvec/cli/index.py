import click

from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.documents.search import DocumentIndex
from fastvec.runtime import storage


@text_command
@options.output("INDEX", "The folder to save the index as.")
@options.id_column
@click.option("--scoring", type=click.Choice(["bm25", "tfidf"]), default="bm25", help="How documents are ranked.")
@click.option("--stop-words", metavar="FILE", help="Words to leave out.")
def index(text: TextInput, target: str, scoring: str, stop_words: str | None, as_json: bool) -> None:
    """Index lines or a table's rows for fastvec search. They are numbered from 1, unless --id-column names them."""
    storage.check_target(target, "DocumentIndex")
    corpus, lines = text.corpus_with_lines()
    unwanted = text.word_list(stop_words, corpus.tokenizer) if stop_words else None
    ids = corpus.document_ids or text.line_names() or range(1, len(lines) + 1)
    made = DocumentIndex(corpus, scoring=scoring, ids=ids, texts=lines, stop_words=unwanted, workers=text.workers)
    made.save(target)
    output.print_summary(target, {"documents": len(made), "tokens": len(corpus.ids)}, as_json)
