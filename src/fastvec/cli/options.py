"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from fastvec.vectors.keyed_vectors import KeyedVectors

Model = Annotated[str, Argument(metavar="MODEL", help="A saved folder, or a word2vec, GloVe or fastText file.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Topn = Annotated[int, Option("--topn", "-n", min=1, help="How many words to list.")]
Limit = Annotated[int | None, Option(min=1, help="Use only so many of the first words.")]
UnicodeErrors = Annotated[str, Option(help="For a vector file with broken words: strict, replace or ignore.")]
Encoding = Annotated[str, Option(help="The encoding of the text files.")]
Workers = Annotated[int | None, Option(help="Threads. By default, one for each core.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]

Files = Annotated[list[str], Argument(metavar="FILE...", help="Text files, plain or compressed, folders, or -.")]
TokenizerName = Annotated[str, Option("--tokenizer", help="words, words+punct, chars, whitespace or jieba.")]
Lowercase = Annotated[
    bool | None, Option("--lowercase/--keep-case", help="By default all but whitespace lower-case.", show_default=False)
]
SplitSentences = Annotated[bool, Option("--split-sentences", help="End sentences at . ! ? too, not just at line ends.")]
MinCount = Annotated[int, Option(help="Leave out words that occur less often.")]


def open_vectors(model: str, limit: int | None, encoding: str, unicode_errors: str) -> KeyedVectors:
    return KeyedVectors.load(model, limit=limit, encoding=encoding, unicode_errors=unicode_errors)
