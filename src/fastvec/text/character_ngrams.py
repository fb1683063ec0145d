"""The character n-grams of words, hashed into buckets exactly as fastText does."""

from collections.abc import Sequence

import numpy as np

from fastvec._kernels.text import Ids, Offsets, subwords
from fastvec.runtime import checks, machine
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Word

END_OF_SENTENCE = "</s>"
LARGEST = 2**31 - 1  # fastText's settings are int32.
FEW_NGRAMS = 1 << 24


def checked_sizes(min_n: object, max_n: object, bucket: object) -> tuple[int, int, int]:
    """``max_n=0`` or ``bucket=0`` turns n-grams off."""
    shortest, longest = checks.integer("min_n", min_n, 0, LARGEST), checks.integer("max_n", max_n, 0, LARGEST)
    if shortest > longest > 0:
        raise InputError(f"min_n={min_n} is above max_n={max_n}. For vectors without n-grams, pass max_n=0.")
    return shortest, longest, checks.integer("bucket", bucket, 0, LARGEST)


def bucket_lists(words: Sequence[Word], min_n: int, max_n: int, bucket: int) -> tuple[Offsets, Ids]:
    """The buckets of the n-grams of each ``<word>``, by start and then by length. Integers and ``</s>`` have none."""
    spelled = [
        f"<{word}>".encode(errors="surrogatepass") if isinstance(word, str) and word != END_OF_SENTENCE else b""
        for word in words
    ]
    text, sizes, max_n = b"".join(spelled), np.fromiter(map(len, [b"", *spelled]), np.int64), max_n if bucket else 0
    if len(text) * max_n > FEW_NGRAMS:  # With no real max_n, their number is the square of a word's length.
        most = np.minimum(sizes, max_n) @ sizes.astype(np.float64)
        machine.require_memory(4 * most, f"The n-grams of {len(words):,} words", f"Lower max_n={max_n}.")
    return subwords.hash_ngrams(text, sizes.cumsum(), min_n, max_n, bucket)
