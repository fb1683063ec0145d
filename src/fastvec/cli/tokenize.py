from fastvec.cli import options, output
from fastvec.cli.text_input import TextInput, text_command
from fastvec.runtime import storage


@text_command
@options.output("CORPUS", "The folder to save the corpus as.")
@options.id_column
def tokenize(text: TextInput, target: str, as_json: bool) -> None:
    """Tokenise text once. The other commands take the saved folder in place of files."""
    storage.check_target(target, "Corpus")
    corpus = text.corpus()
    corpus.save(target)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(corpus.vocabulary)}, as_json)
