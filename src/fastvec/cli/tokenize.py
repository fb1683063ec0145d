from typing import Annotated

from typer import Option

from fastvec import storage
from fastvec.cli import options, output


def tokenize(
    files: options.Files,
    target: Annotated[str, Option("--output", "-o", metavar="CORPUS", help="The folder to save the corpus as.")],
    tokenizer: options.TokenizerName = None,
    lowercase: options.Lowercase = None,
    split_sentences: options.SplitSentences = False,
    phrases: options.PhrasePasses = 0,
    phrase_threshold: options.PhraseThreshold = None,
    encoding: options.Encoding = "utf-8-sig",
    memory: options.Memory = None,
    cache: options.Cache = None,
    workers: options.Workers = None,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Tokenise text once, into a folder that the other commands take in place of files."""
    reading = options.Reading.create(locals())
    storage.check_target(target)
    corpus = reading.corpus(files)
    corpus.save(target)
    output.print_summary(target, {"tokens": len(corpus.ids), "words": len(corpus.vocabulary)}, as_json)
