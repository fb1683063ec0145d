"""The text that every tool reads, and how the vectors that they learn from it are scored."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import fastvec
from fastvec.formats import analogy_files
from fastvec.runtime import files

TOPICS = 100
ANALOGY_WORDS = 30_000


@dataclass(frozen=True)
class Inputs:
    """``tokens`` is the text with spaces between its tokens, and ``raw`` the text as it came, unpacked."""

    folder: Path
    raw: Path
    tokens: Path
    sets: tuple[str, ...]
    generated: bool
    workers: int
    epochs: int
    only: str
    treebank: str | None = None
    embeddings: str | None = None

    def wants(self, job):
        return re.search(self.only, job) is not None

    def lines(self, raw=False):
        return [line for line in files.text_lines(self.raw if raw else self.tokens) if line]

    def corpus(self, min_count=1):
        return fastvec.Corpus.from_files(self.tokens, tokenizer="whitespace", min_count=min_count, workers=self.workers)

    def head(self, name, lines):
        """The same with only the first lines of each text."""
        paths = {"raw": self.folder / f"{name}-raw.txt", "tokens": self.folder / f"{name}-tokens.txt"}
        for kind, path in paths.items():
            path.write_text("".join(f"{line}\n" for line in self.lines(kind == "raw")[:lines]), "utf-8")
        return replace(self, **paths)

    def pair_sets(self):
        return [path for path in self.sets if analogy_files.holds_pairs(path, "utf-8")]

    def quality(self, words, vectors):
        wv = fastvec.KeyedVectors.from_matrix(words, vectors)
        scores = [self._score(wv, path) for path in self.sets]
        if self.generated:
            frequent = [word for word in words if word.startswith("t")][:1000]
            nearest = [found[0][0] for found in wv.most_similar_batch(frequent, 1)]
            same = [a.split("w")[0] == b.split("w")[0] for a, b in zip(frequent, nearest, strict=True)]
            scores.append(f"same topic {np.mean(same):.0%}")
        return ", ".join(scores)

    @staticmethod
    def _score(wv, path):
        if analogy_files.holds_pairs(path, "utf-8"):
            return f"{Path(path).stem} {wv.evaluate_word_pairs(path).spearman[0]:.3f}"
        return f"{Path(path).stem} {wv.evaluate_word_analogies(path, ANALOGY_WORDS).accuracy:.1%}"


def _generated_lines(tokens):
    """Each line mixes common words with those of one topic, both by Zipf's law."""
    rng = np.random.default_rng(0)
    for topic in rng.integers(TOPICS, size=tokens // 50):
        ranks, topical = np.exp(rng.random(50) * 6).astype(int), rng.random(50) < 0.4
        yield " ".join(f"t{topic}w{rank}" if own else f"w{rank}" for rank, own in zip(ranks, topical, strict=True))


def prepare(folder, corpus, tokenizer, **options):
    raw, tokens = folder / "raw.txt", folder / "tokens.txt"
    with raw.open("w", encoding="utf-8") as out:
        out.writelines(f"{line}\n" for line in (files.text_lines(corpus) if corpus else _generated_lines(1_000_000)))
    if tokenizer == "a-z":
        sentences = (re.findall("[a-z]+", line.lower()) for line in files.text_lines(raw))
    else:
        sentences = fastvec.Corpus.from_files(raw, tokenizer=tokenizer)
    with tokens.open("w", encoding="utf-8") as out:
        out.writelines(" ".join(sentence) + "\n" for sentence in sentences if sentence)
    return Inputs(folder, raw, tokens, generated=not corpus, **options)
