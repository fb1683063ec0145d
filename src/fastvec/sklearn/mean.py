"""A transformer that averages word vectors."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastvec.counts.units import word_units
from fastvec.documents.means import mean_vectors
from fastvec.documents.word_rows import WordRows
from fastvec.runtime import parallel
from fastvec.sklearn.editions import Editioned
from fastvec.text.new_text import read_like
from fastvec.vectors.keyed_vectors import KeyedVectors


class MeanVectorizer(Editioned, TransformerMixin, BaseEstimator):
    """Turns each text or token list into the mean of its known words' vectors, or zeros if it has none.

    ``vectors`` is a model, a :class:`KeyedVectors` or a path. Texts are tokenised as that model's were, unless
    ``tokenizer`` is given. Vectors without a tokeniser are searched for each word as it is written, and then in lower
    case. With ``normalize``, each mean has length 1.
    """

    _word_rows: WordRows | None = None

    def __init__(
        self, vectors: Any, *, tokenizer: Any = None, normalize: bool = False, workers: int | None = None
    ) -> None:
        self.vectors, self.tokenizer, self.normalize, self.workers = vectors, tokenizer, normalize, workers

    def fit(self, documents: Any = None, y: Any = None) -> "MeanVectorizer":
        vectors = getattr(self.vectors, "wv", self.vectors)
        self.vectors_ = vectors if isinstance(vectors, KeyedVectors) else KeyedVectors.load(vectors)
        self._word_rows = WordRows(self.vectors_) if self._edition > 1 else None
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"dimension{at}" for at in range(self.vectors_.vector_size)], object)

    def transform(self, documents: Any) -> np.ndarray:
        check_is_fitted(self)
        workers = parallel.resolve_workers(self.workers)
        if self._word_rows is not None:
            source, ids = self._word_rows.read(documents, self.tokenizer, workers)
        else:  # The first edition, on whose means a pipeline's later steps were trained.
            tokenizer = self._named_tokenizer(self.tokenizer or self.vectors_.tokenizer or "words")
            source = word_units(read_like(documents, tokenizer, workers))
            ids = self.vectors_.vocabulary.ids(source.names)
        return mean_vectors(source, ids, self.vectors_, self.normalize, workers)
