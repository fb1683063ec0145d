"""scikit-learn's ``TfidfVectorizer`` on fastvec's kernels."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from fastvec.counts.tfidf import document_frequencies, inverse_frequencies, weigh, weigh_rows
from fastvec.runtime import parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.sklearn import pattern
from fastvec.sklearn.count import CountVectorizer


class TfidfVectorizer(CountVectorizer):
    """:class:`CountVectorizer`, and then scikit-learn's TF-IDF weighting."""

    _parameter_constraints = text.TfidfVectorizer._parameter_constraints | {"tokenizer": [callable, str, None]}

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        analyzer: Any = "word",
        stop_words: Any = None,
        token_pattern: str | None = pattern.DEFAULT,
        ngram_range: tuple[int, int] = (1, 1),
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.float64,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        workers: int | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    @property
    def _float(self) -> Any:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    @property
    def idf_(self) -> np.ndarray:
        if "_weights" not in vars(self) or not self.use_idf:
            raise NotFittedError("There is no idf_ before fit, or with use_idf=False.")
        return self._weights

    @idf_.setter
    def idf_(self, weights: Any) -> None:
        """It may be set before ``vocabulary_``."""
        weights = np.array(weights)
        if not self.use_idf or weights.ndim != 1:
            raise InputError("idf_ needs use_idf=True, and must be a list of numbers.")
        if "_terms" in vars(self) or self.vocabulary is not None:
            self._check_size(weights)
        self._weights = weights if weights.dtype == np.float32 else weights.astype(np.float64)

    def _check_size(self, weights: np.ndarray) -> None:
        if len(weights) != (terms := self._fitted().size):
            raise InputError(f"idf_ has {len(weights):,} numbers, and needs one for each of the {terms:,} terms.")

    def fit(self, raw_documents: Any, y: Any = None) -> "TfidfVectorizer":
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        if np.dtype(self.dtype) != self._float:
            warnings.warn(
                f"TF-IDF weights are float32 or float64, so dtype={np.dtype(self.dtype)} gives float64.", stacklevel=2
            )
        workers = parallel.resolve_workers(self.workers)
        matrix = self._counted(self._fit_terms(raw_documents, workers), self._float, workers)
        having = document_frequencies(matrix, workers)
        form = ("smooth" if self.smooth_idf else "plain") if self.use_idf else None
        self._weights = inverse_frequencies(form, matrix.shape[0], having).astype(self._float)
        weigh_rows(matrix, matrix, self._weights.astype(np.float64), self.norm, self.sublinear_tf, workers)
        return matrix

    def transform(self, raw_documents: Any) -> Any:
        if "_weights" not in vars(self):
            raise self._not_fitted()
        self._check_size(self._weights)

        def finish(block: row_blocks.Block) -> np.ndarray:
            columns, weights = block.columns, self._weights
            if weights.dtype != np.float64:  # Widening them all would take longer than a short text does.
                columns, weights = np.arange(len(columns), dtype=np.int32), weights[columns].astype(np.float64)
            cells = row_blocks.offsets_of(block.lengths), columns, block.values.astype(np.float64)
            return weigh(*cells, weights, self.norm, self.sublinear_tf)

        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._read(raw_documents, workers), self._float, workers, finish)
