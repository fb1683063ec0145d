"""Lines of a word and its count, as word2vec and GloVe keep a vocabulary, and the words that such text can hold."""

import re
from collections import Counter

import numpy as np

from fastvec.runtime import files
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Vocabulary, Word

UNWRITABLE = re.compile("[ \n\r\0\ud800-\udfff]")


def writable_words(words: list[Word]) -> list[str]:
    """The words as text, or an error if a file of space-separated fields could not give them back."""
    texts = list(map(str, words))
    if not all(texts) or UNWRITABLE.search("".join(texts)):
        word = next(text for text in texts if not text or UNWRITABLE.search(text))
        raise InputError(
            f"The word {word!r:.60} cannot be written: words in this format cannot be empty or hold a space or a line "
            "break. The native format (save) keeps any word."
        )
    if int in set(map(type, words)) and len(set(texts)) < len(texts):
        raise InputError(f"{Counter(texts).most_common(1)[0][0]} is both an integer and a string among the words.")
    return texts


def vocab_lines(vocabulary: Vocabulary) -> bytes:
    return "".join(map("{} {}\n".format, writable_words(vocabulary.words), vocabulary.counts.tolist())).encode()


def with_counts(vocabulary: Vocabulary, path: files.PathLike, encoding: str, unicode_errors: str) -> Vocabulary:
    """The vocabulary with the counts in a file of ``word count`` lines."""
    counts = np.zeros(len(vocabulary), np.int64)
    for number, line in enumerate(files.text_lines(path, encoding, unicode_errors), 1):
        if not (match := re.fullmatch(r"(.+)[ \t]([0-9]{1,18})\s*", line)) and line.strip():
            raise InputError(f"{files.path_name(path)}, line {number}: expected a word and its count.")
        if match and match[1] in vocabulary:
            counts[vocabulary[match[1]]] = int(match[2])
    return Vocabulary.unchecked(vocabulary.words, counts)
