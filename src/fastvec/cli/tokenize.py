import click

from fastvec.cli import options, output
from fastvec.cli.reading import FILES_HELP, Reading, reads_text
from fastvec.runtime import storage


@click.command(epilog=FILES_HELP)
@options.output("CORPUS", "The folder to save the corpus as.")
@reads_text
@options.as_json
def tokenize(reading: Reading, target: str, as_json: bool) -> None:
    """Tokenise text once. The other commands take the saved folder in place of files."""
    storage.check_target(target, "Corpus")
    corpus = reading.corpus()
    corpus.save(target)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(corpus.vocabulary)}, as_json)
