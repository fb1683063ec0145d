"""A transformer that averages word vectors."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastvec import parallel
from fastvec.documents.means import mean_vectors
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import Tokenizer
from fastvec.vectors.keyed_vectors import KeyedVectors


class MeanVectorizer(TransformerMixin, BaseEstimator):
    """Turns each text or token list into the mean of its known words' vectors, or zeros if it has none.

    ``vectors`` is a model, a :class:`KeyedVectors` or a path. Texts are tokenised as that model's were, unless
    ``tokenizer`` is given. With ``normalize``, each mean has length 1.
    """

    def __init__(
        self, vectors: Any, *, tokenizer: Any = None, normalize: bool = False, workers: int | None = None
    ) -> None:
        self.vectors, self.tokenizer, self.normalize, self.workers = vectors, tokenizer, normalize, workers

    def fit(self, documents: Any = None, y: Any = None) -> "MeanVectorizer":
        vectors = getattr(self.vectors, "wv", self.vectors)
        self.vectors_ = vectors if isinstance(vectors, KeyedVectors) else KeyedVectors.load(vectors)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"dimension{at}" for at in range(self.vectors_.vector_size)], object)

    def transform(self, documents: Any) -> np.ndarray:
        check_is_fitted(self)
        tokenizer = Tokenizer.create(self.tokenizer or self.vectors_.tokenizer or "words")
        workers = parallel.resolve_workers(self.workers)
        return mean_vectors(read_like(documents, tokenizer, workers), self.vectors_, self.normalize, workers)
