"""The character n-grams of words, hashed into buckets exactly as fastText does."""

from collections.abc import Sequence

import numpy as np

from fastvec._kernels.text import Ids, Offsets, subwords
from fastvec.runtime import checks
from fastvec.runtime.errors import InputError
from fastvec.text.vocabulary import Word

END_OF_SENTENCE = "</s>"
LARGEST = 2**31 - 1  # fastText's settings are int32.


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
    starts = np.zeros(len(spelled) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, spelled), np.int64, len(spelled)), out=starts[1:])
    return subwords.hash_ngrams(b"".join(spelled), starts, min_n, max_n if bucket else 0, bucket)
