"""scikit-learn's text vectorisers on fastvec's kernels, and two that give dense vectors."""

from fastvec.runtime.errors import import_extra

import_extra("sklearn", "sklearn")

from fastvec.sklearn.count import CountVectorizer  # noqa: E402
from fastvec.sklearn.doc2vec import Doc2VecVectorizer  # noqa: E402
from fastvec.sklearn.hashing import HashingVectorizer  # noqa: E402
from fastvec.sklearn.mean import MeanVectorizer  # noqa: E402
from fastvec.sklearn.tfidf import TfidfVectorizer  # noqa: E402

__all__ = ["CountVectorizer", "Doc2VecVectorizer", "HashingVectorizer", "MeanVectorizer", "TfidfVectorizer"]
