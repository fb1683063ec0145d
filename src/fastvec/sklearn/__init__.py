"""scikit-learn's text vectorisers on fastvec's kernels, and one that averages word vectors."""

from fastvec.runtime.errors import import_extra

import_extra("sklearn", "sklearn")

from fastvec.sklearn.count import CountVectorizer  # noqa: E402
from fastvec.sklearn.mean import MeanVectorizer  # noqa: E402
from fastvec.sklearn.tfidf import TfidfVectorizer  # noqa: E402

__all__ = ["CountVectorizer", "MeanVectorizer", "TfidfVectorizer"]
