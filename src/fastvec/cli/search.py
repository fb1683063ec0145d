import sys

import click

from fastvec.cli import options, output
from fastvec.documents.search import DocumentIndex
from fastvec.runtime import files


@click.command()
@click.argument("folder", metavar="INDEX")
@click.argument("queries", nargs=-1, required=True, metavar="QUERY...")
@options.topn
@options.as_json
def search(folder: str, queries: tuple[str, ...], topn: int, as_json: bool) -> None:
    """Show the lines that match each query best. Put several words in quotes, or give - for stdin's lines."""
    index = DocumentIndex.load(folder)
    for batch in files.line_batches("-") if queries == ("-",) else [list(queries)]:
        for query, found in zip(batch, index.search_batch(batch, topn), strict=True):
            matches = [{"document": name, "score": score, "text": index.text(name) or ""} for name, score in found]
            if as_json:
                output.print_json({"query": query, "matches": matches})
            else:
                print(output.inert(query))
                output.print_table(([f"{each['score']:.3f}", each["document"], each["text"]] for each in matches), "  ")
        sys.stdout.flush()
