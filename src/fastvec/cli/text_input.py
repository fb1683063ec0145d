"""The input of the commands that read text."""

from dataclasses import dataclass, replace

import click

from fastvec.cli import options, output
from fastvec.counts.phrase_scores import SCORINGS
from fastvec.counts.phrases import Phrases
from fastvec.counts.units import word_units
from fastvec.runtime import spool, storage
from fastvec.runtime.errors import InputError
from fastvec.text import sources
from fastvec.text.corpus import Corpus
from fastvec.text.tables.reading import is_table
from fastvec.text.tokenizer import EDITION, Tokenizer
from fastvec.text.vocabulary import Word

READING_OPTIONS = ("column", "id_column", "as_text", "tokenizer", "lowercase", "split_sentences", "simplify", "stem")


@dataclass(frozen=True)
class TextInput:
    files: tuple[str, ...]
    column: str | int | None
    as_text: bool
    tokenizer: str | None
    lowercase: bool | None
    split_sentences: bool
    simplify: bool | None
    stem: str | None
    phrases: int
    phrase_scoring: str | None
    phrase_threshold: float | None
    encoding: str
    memory: str | None
    cache: str | None
    workers: int | None
    quiet: bool
    id_column: str | int | None = None

    def __post_init__(self) -> None:
        spool.configure(memory=self.memory, cache=self.cache)
        if not self.phrases and (self.phrase_scoring or self.phrase_threshold is not None):
            raise InputError(f"--phrase-{'scoring' if self.phrase_scoring else 'threshold'} needs --phrases.")

    @property
    def progress(self) -> bool | None:
        return False if self.quiet else None

    def _read(self, files: str | tuple[str, ...], **rules: options.Value) -> Corpus:
        return Corpus.from_files(files, encoding=self.encoding, workers=self.workers, progress=self.progress, **rules)

    def _tokenised(self, edition: int) -> Corpus:
        if edition == 1:
            given = self.tokenizer or "words", self.lowercase, self.split_sentences
            tokenizer = Tokenizer.create(*given, simplify=self.simplify, edition=1)
            return self._read(self.files, tokenizer=tokenizer, as_text=True)
        corpus = self._read(self.files, **{name: getattr(self, name) for name in READING_OPTIONS})
        if self.tokenizer is None and corpus.tokenizer and corpus.tokenizer.is_literal and not self.quiet:
            output.complain("The text holds item ids, so they are kept whole. To cut them, add --tokenizer words.")
        return corpus

    def corpus(self, edition: int = EDITION) -> Corpus:
        """``edition`` is that of a checkpoint, whose run must go on with the text that it began with."""
        if len(self.files) == 1 and storage.is_saved_folder(self.files[0]):
            if (
                self.tokenizer
                or self.lowercase is not None
                or self.split_sentences
                or self.simplify is not None
                or self.stem
            ):
                raise InputError(f"{self.files[0]} is tokenised already, so the tokeniser's options cannot apply.")
            if self.column or self.id_column:
                raise InputError(f"{self.files[0]} is a saved corpus, and has no columns.")
            corpus = Corpus.load(self.files[0])
        else:
            corpus = self._tokenised(edition)
        scoring = self.phrase_scoring or ("lexical" if self.phrase_threshold is None and edition > 1 else "default")
        for _ in range(self.phrases):
            phrases = Phrases(corpus, scoring=scoring, threshold=self.phrase_threshold, workers=self.workers)
            corpus = phrases.transform(corpus)
        return corpus

    def _each_file(self) -> dict[str, sources.Files]:
        """There are none if it is a saved corpus, or if one of them cannot be read again."""
        names = [] if storage.is_saved_folder(self.files[0]) else sources.file_names(self.files)
        each = {name: sources.Files(name, self.encoding, self.column, None, self.as_text) for name in names}
        return each if len(each) == len(names) and all(file.is_repeatable for file in each.values()) else {}

    def line_names(self) -> list[str]:
        """Each line's file and number, if there are several files."""
        each = self._each_file()
        sizes = {
            name: sum(map(len, file.document_batches(are_lists=file.holds_lists())))
            for name, file in each.items()
            if len(each) > 1
        }
        return [f"{name}:{line}" for name, size in sizes.items() for line in range(1, size + 1)]

    def corpus_with_lines(self) -> tuple[Corpus, list[str]]:
        """Each document's own text, or its tokens if the text cannot be read again."""
        corpus, each = self.corpus(), self._each_file()
        if each and corpus.tokenizer is not None:
            return corpus, [line for file in each.values() for line in file.lines()]
        return corpus, [" ".join(map(str, words)) for words in word_units(corpus).lists()]

    def other_corpus(self, path: str, tokenizer: Tokenizer | None) -> Corpus:
        """Another text, read as the corpus was."""
        table = {"column": self.column if is_table(path) else None, "as_text": self.as_text}
        return self._read(path, tokenizer=tokenizer or "whitespace", vocabulary=(), **table)

    def word_list(self, path: str, tokenizer: Tokenizer | None) -> list[Word]:
        """A file's words as the corpus spells them. Neighbours in a list are no phrase."""
        rules = replace(tokenizer, phrases=()) if tokenizer else "whitespace"
        return self._read(path, tokenizer=rules, vocabulary=(), as_text=True).all_words


TOKENIZERS_HELP = "words (the default for text), whitespace (for item ids), words+punct, chars, jieba or icu."
SIMPLIFY_HELP = "Read traditional Chinese as simplified. By default jieba does, and so does text in both scripts."
SCORING_HELP = "By default lexical. With only a threshold given, gensim's default score."
THRESHOLD_HELP = "The least score: 0.25 for lexical, 0.5 for npmi, 10 for default."

text_command = options.command(
    TextInput,
    "Each FILE is text or a table, plain or compressed, a folder of those, or - for stdin; or it is one saved corpus.",
    click.argument("files", nargs=-1, required=True, metavar="FILE..."),
    options.column,
    options.as_text,
    click.option("--tokenizer", help=TOKENIZERS_HELP),
    click.option("--lowercase/--keep-case", default=None, help="By default all but whitespace lower-case."),
    click.option("--split-sentences", is_flag=True, help="End sentences at . ! ? too, not just at line ends."),
    click.option("--simplify/--keep-script", default=None, help=SIMPLIFY_HELP),
    click.option("--stem", metavar="LANGUAGE", help="Cut words to their stems, such as --stem english."),
    click.option("--phrases", count=True, show_default=False, help="Join collocations. Give it twice for longer ones."),
    click.option("--phrase-scoring", type=click.Choice(SCORINGS), help=SCORING_HELP),
    click.option("--phrase-threshold", type=float, help=THRESHOLD_HELP),
    options.encoding,
    click.option("--memory", metavar="SIZE", help="Move data larger than this to disk, such as 4GB."),
    click.option("--cache", metavar="FOLDER", help="Where large data goes."),
    options.workers,
    click.option("--quiet", "-q", is_flag=True, help="Show no progress."),
    options.as_json,
)
