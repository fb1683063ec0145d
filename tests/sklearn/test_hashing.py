import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction import text

from fastvec.sklearn import HashingVectorizer

TEXTS = [
    "The tea, the café and THE tea!",
    "",
    "I a",
    "ΟΔΟΣ 42 milk_shake 北京 tea",
    "one two three four five six seven",
]
OPTIONS = [
    {},
    {"n_features": 3, "norm": None},
    {"n_features": 5, "norm": "l1", "binary": True},
    {"n_features": 2**31 - 2, "alternate_sign": False, "dtype": np.float32},
    {"ngram_range": (1, 3), "stop_words": "english", "n_features": 16},
    {"analyzer": "char_wb", "ngram_range": (2, 4), "n_features": 64, "strip_accents": "unicode"},
    {"analyzer": str.split, "norm": None, "dtype": np.int32},
    {"token_pattern": r"\w+", "lowercase": False, "ngram_range": (2, 2)},
]


@pytest.mark.parametrize("texts", [TEXTS, TEXTS[1:3]], ids=["words", "none"])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_it_equals_scikit_learns(options, texts):
    own, theirs = (
        clone(HashingVectorizer(**options)).fit_transform(iter(texts)),
        text.HashingVectorizer(**options).transform(texts),
    )
    assert (type(own), own.shape, own.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    for name in ("indptr", "indices", "data"):
        np.testing.assert_allclose(getattr(own, name), getattr(theirs, name), rtol=1e-6)


def test_bad_parameters_get_scikit_learns_errors():
    with pytest.raises(ValueError, match="n_features"):
        HashingVectorizer(n_features=0).fit(TEXTS)
    with pytest.raises(ValueError, match="n_features"):
        HashingVectorizer(n_features=0).transform(TEXTS)
