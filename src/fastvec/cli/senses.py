import click

import fastvec
from fastvec.cli import options, output
from fastvec.cli.model_input import ModelInput, model_command
from fastvec.runtime import storage
from fastvec.runtime.errors import InputError
from fastvec.text.tokenizer import CALLABLE


def _found(
    model: ModelInput, texts: tuple[str, ...], column: str | int | None, only: list[str] | None
) -> "fastvec.Senses":
    vectors = model.vectors()
    words = None if only is None else list(map(vectors.find_word, only))
    if len(texts) == 1 and storage.is_saved_folder(texts[0]):
        return fastvec.Senses(vectors, fastvec.Corpus.load(texts[0]), words=words)
    tokenizer = vectors.tokenizer if vectors.tokenizer and vectors.tokenizer.name != CALLABLE else None
    corpus = fastvec.Corpus.from_files(texts, column=column, tokenizer=tokenizer, encoding=model.encoding)
    return fastvec.Senses(vectors, corpus, words=words)


@model_command("Without --text, it is a folder of senses that --output saved.")
@click.argument("words", nargs=-1, metavar="[WORD...]")
@click.option("--text", "texts", metavar="FILE", multiple=True, help="The text or saved corpus to find senses in.")
@options.column
@click.option("--output", "-o", "target", metavar="FOLDER", help="Find the senses of all words, and save them here.")
@click.option("--plot", metavar="FILE", help="Draw the senses in a .png, .svg or .pdf file.")
@options.force
@options.as_csv
@options.as_json
def senses(
    model: ModelInput,
    words: tuple[str, ...],
    texts: tuple[str, ...],
    column: str | int | None,
    target: str | None,
    plot: str | None,
    force: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List the senses of words, each with its share of the text and its nearest words."""
    output.check_format(as_json, as_csv)
    if not words and not target:
        raise InputError("Name at least one word, or a folder with --output.")
    options.check_new_files([plot] if plot else [], force)
    if target:
        storage.check_target(target, "Senses")
    if texts:
        found = _found(model, texts, column, None if target else list(words))
    elif not isinstance(found := fastvec.load(model.path), fastvec.Senses):
        raise InputError(f"{model.path} holds no senses. They are found in a text: add --text FILE.")
    if target:
        found.save(target)
    if tables := [found[found.wv.find_word(word)] for word in words]:
        rows = fastvec.ResultTable((row for table in tables for row in table), tables[0].columns)
        output.print_results(rows, as_json, as_csv)
    if plot:
        found.plot(map(found.wv.find_word, words), plot)
