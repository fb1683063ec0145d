"""fastText's character n-grams, and the vectors that it composes from them."""

import numpy as np
from numpy.typing import NDArray


def buckets_of(word: str | int, min_n: int, max_n: int, bucket: int) -> list[int]:
    """The bucket of each n-gram of ``<word>``: its 32-bit FNV-1a hash, over bytes that are read as signed."""
    if not isinstance(word, str) or word == "</s>" or not bucket:
        return []
    text, buckets = f"<{word}>", []
    for start in range(len(text)):
        for stop in range(start + max(min_n, 1), min(start + max_n, len(text)) + 1):
            if (start, stop) not in [(0, 1), (len(text) - 1, len(text))]:
                state = 2166136261
                for byte in np.frombuffer(text[start:stop].encode(errors="surrogatepass"), np.int8).tolist():
                    state = (state ^ byte) * 16777619 % 2**32
                buckets.append(state % bucket)
    return buckets


def composed(
    word: str | int, own: NDArray[np.floating] | None, ngrams: NDArray[np.floating], min_n: int, max_n: int
) -> NDArray[np.float64]:
    """The mean of a word's own row, if it has one, and its n-grams' rows. ``ngrams`` has a row for every bucket."""
    rows = ngrams[buckets_of(word, min_n, max_n, len(ngrams))].astype(np.float64)
    rows = rows if own is None else np.vstack([own, rows])
    return rows.sum(axis=0) / max(len(rows), 1)
