"""The arguments and options that several commands share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fastvec import spool, storage
from fastvec.counts.phrases import Phrases
from fastvec.errors import InputError
from fastvec.files import is_local, path_name
from fastvec.text.corpus import Corpus
from fastvec.text.tokenizer import Tokenizer
from fastvec.vectors.keyed_vectors import KeyedVectors

Model = Annotated[str, Argument(metavar="MODEL", help="A saved folder, or a word2vec, GloVe or fastText file.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Topn = Annotated[int, Option("--topn", "-n", min=1, help="How many words to list.")]
Limit = Annotated[int | None, Option(min=1, help="Use only so many of the first words.")]
UnicodeErrors = Annotated[str, Option(help="For a vector file with broken words: strict, replace or ignore.")]
Encoding = Annotated[str, Option(help="The encoding of the text files.")]
Workers = Annotated[int | None, Option(help="Threads. By default, one for each core.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]

Files = Annotated[
    list[str], Argument(metavar="FILE...", help="Text files, plain or compressed, folders, -, or one saved corpus.")
]
TokenizerName = Annotated[
    str | None, Option("--tokenizer", help="words (the default), words+punct, chars, whitespace or jieba.")
]
Lowercase = Annotated[
    bool | None, Option("--lowercase/--keep-case", help="By default all but whitespace lower-case.", show_default=False)
]
SplitSentences = Annotated[bool, Option("--split-sentences", help="End sentences at . ! ? too, not just at line ends.")]
PhrasePasses = Annotated[
    int, Option("--phrases", count=True, show_default=False, help="Join collocations. Give it twice for longer ones.")
]
PhraseThreshold = Annotated[float | None, Option(help="The least score of a phrase. By default 10.")]
Memory = Annotated[str | None, Option(metavar="SIZE", help="Move data larger than this to disk, such as 4GB.")]
Cache = Annotated[str | None, Option(metavar="FOLDER", help="Where large data goes.")]


@dataclass(frozen=True)
class Reading:
    """How a command's text is read."""

    tokenizer: str | None
    lowercase: bool | None
    split_sentences: bool
    phrases: int
    phrase_threshold: float | None
    encoding: str
    workers: int | None
    progress: bool | None

    @classmethod
    def create(cls, arguments: Mapping[str, Any]) -> "Reading":
        spool.configure(memory=arguments.get("memory"), cache=arguments.get("cache"))
        if arguments["phrase_threshold"] is not None and not arguments["phrases"]:
            raise InputError("--phrase-threshold needs --phrases.")
        values = {field.name: arguments.get(field.name) for field in fields(cls)}
        values |= {"progress": False if arguments["quiet"] else None}
        values |= {"workers": None} if arguments.get("backend") == "ray" else {}
        return cls(**values)  # type: ignore[arg-type]

    def _read(self, files: Any, **options: Any) -> Corpus:
        return Corpus.from_files(files, encoding=self.encoding, workers=self.workers, progress=self.progress, **options)

    def corpus(self, files: list[str]) -> Corpus:
        if len(files) == 1 and storage.is_saved_folder(files[0]):
            if self.tokenizer or self.lowercase is not None or self.split_sentences:
                raise InputError(f"{files[0]} is tokenised already, so the tokeniser's options cannot apply.")
            corpus = Corpus.load(files[0])
        else:
            rules = Tokenizer.create(self.tokenizer or "words", self.lowercase, self.split_sentences)
            corpus = self._read(files, tokenizer=rules)
        for _ in range(self.phrases):
            corpus = Phrases(corpus, threshold=self.phrase_threshold, workers=self.workers)[corpus]
        return corpus

    def more(self, path: str, tokenizer: Tokenizer | None) -> Corpus:
        """Another text, read as the corpus was."""
        return self._read(path, tokenizer=tokenizer or "whitespace", vocabulary=())

    def word_list(self, path: str, tokenizer: Tokenizer | None) -> list[Any]:
        """A file's words as the corpus spells them. Neighbours in a list are no phrase."""
        return self.more(path, tokenizer and replace(tokenizer, phrases=())).all_words


def open_vectors(model: str, limit: int | None, encoding: str, unicode_errors: str) -> KeyedVectors:
    return KeyedVectors.load(model, limit=limit, encoding=encoding, unicode_errors=unicode_errors)


def number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{name} must be a number, not {text!r}.") from None


def check_new_file(path: str, force: bool) -> None:
    """Refuse, before the work, a file that is there already or that could not be written."""
    target = Path(path_name(path))
    if target.is_dir():
        raise InputError(f"{path} is a folder.")
    if target.is_file() and not force:
        raise InputError(f"{path} exists. To replace it, add --force.")
    if is_local(path) and not target.exists():
        storage.check_target(path)


def check_apart(model: Path, checkpoint: str) -> None:
    folder = Path(path_name(checkpoint)).resolve()
    if folder.is_relative_to(model) or model.is_relative_to(folder):
        raise InputError("The model and the checkpoint need folders of their own, and neither inside the other.")
