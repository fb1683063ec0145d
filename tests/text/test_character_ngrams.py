"""The n-grams' buckets are fastText's."""

import itertools

import pytest

from fastvec import InputError, TooLargeError, reference
from fastvec.text.character_ngrams import bucket_lists, checked_sizes


@pytest.mark.parametrize("sizes", [(3, 6, 2_000_000), (1, 1, 7), (0, 2, 2**31 - 1), (2, 99, 1), (3, 0, 9), (3, 6, 0)])
def test_buckets_equal_the_reference(rng, sizes):
    letters = [*"ab<>\0é北😀\u0301\ud800"]
    words = ["".join(letters[at] for at in rng.integers(len(letters), size=size % 9)) for size in range(90)]
    words += [7, "</s>"]
    offsets, buckets = bucket_lists(words, *sizes)
    found = [buckets[start:stop].tolist() for start, stop in itertools.pairwise(offsets)]
    assert found == [reference.character_ngrams.buckets_of(word, *sizes) for word in words]


def test_no_words_have_no_buckets():
    assert [array.tolist() for array in bucket_lists([], 3, 6, 10)] == [[0], []]


def test_impossible_sizes_are_refused():
    with pytest.raises(InputError, match="min_n=4 is above max_n=3"):
        checked_sizes(4, 3, 10)
    with pytest.raises(TooLargeError, match="Lower max_n"):
        bucket_lists(["a" * 10**7], 1, 2**31 - 1, 10)
