"""A transformer that averages word vectors."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastvec.counts.units import word_units
from fastvec.documents.means import mean_vectors
from fastvec.documents.word_rows import WordRows
from fastvec.runtime import parallel
from fastvec.sklearn.editions import Editioned
from fastvec.text.corpus import Sentences
from fastvec.text.new_text import read_like
from fastvec.text.tokenizer import TokenizerLike
from fastvec.vectors.keyed_vectors import KeyedVectors


@dataclass(repr=False, eq=False)
class MeanVectorizer(Editioned, TransformerMixin, BaseEstimator):
    """Turns each text into the mean of its words' vectors, as features for a classifier.

    Unknown words are skipped, and a text without any known word gets zeros. Texts are tokenised as the model's own text
    was. Vectors from a file, a matrix or token lists have no tokeniser, so each word is looked up as it is written, and
    then in lower case. A word with punctuation inside, such as `SKU-12-34`, stays whole if the vectors have it. Where
    the vectors' words are integers, `"7"` finds `7`, and the reverse.

    Parameters
    ----------
    vectors : KeyedVectors, a model with word vectors, or a path
        The word vectors. A path names a saved folder or a vector file, which `fit` opens.
    tokenizer : str or callable, optional
        One of fastvec's tokenisers by its name, or a function, in place of the model's.
    normalize : bool
        Whether to scale each mean to length 1.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Attributes
    ----------
    vectors_ : KeyedVectors
        The vectors, after `fit`.

    Examples
    --------
    >>> from fastvec.sklearn import MeanVectorizer
    >>> vectors = fastvec.KeyedVectors.from_matrix(["tea", "cars"], [[1, 0], [0, 1]])
    >>> MeanVectorizer(vectors).fit_transform(["Tea and cars", "Nothing known"]).tolist()
    [[0.5, 0.5], [0.0, 0.0]]
    """

    __module__ = "fastvec.sklearn"
    PARTS: ClassVar = {"_word_rows": WordRows}

    vectors: object
    _: KW_ONLY
    tokenizer: TokenizerLike | None = None
    normalize: bool = False
    workers: int | None = None

    def fit(self, documents: object = None, y: object = None) -> "MeanVectorizer":
        """Open the vectors. Nothing is learned from the documents.

        Parameters
        ----------
        documents : object, optional
            Ignored.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        MeanVectorizer
            This transformer.
        """
        vectors = getattr(self.vectors, "wv", self.vectors)
        self.vectors_ = vectors if isinstance(vectors, KeyedVectors) else KeyedVectors.load(vectors)  # type: ignore[arg-type]
        self._word_rows = WordRows(self.vectors_)
        return self

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Name the columns.

        Parameters
        ----------
        input_features : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        numpy.ndarray
            `"dimension0"`, `"dimension1"` and so on.
        """
        check_is_fitted(self)
        return np.array([f"dimension{at}" for at in range(self.vectors_.vector_size)], object)

    def transform(self, documents: Sentences | Iterable[str]) -> NDArray[np.float32]:
        """Average the word vectors of each document.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            The texts. A column of a table will do.

        Returns
        -------
        numpy.ndarray
            A float32 matrix with a row for each document.

        Examples
        --------
        >>> from fastvec.sklearn import MeanVectorizer
        >>> vectors = fastvec.KeyedVectors.from_matrix(["tea", "cars"], [[1, 0], [0, 1]])
        >>> MeanVectorizer(vectors).fit().transform([["tea", "unknown"]]).tolist()
        [[1.0, 0.0]]
        """
        check_is_fitted(self)
        workers = parallel.resolve_workers(self.workers)
        if self._edition > 1:
            source, ids = self._word_rows.read(documents, self.tokenizer, workers)
        else:  # The first edition, on whose means a pipeline's later steps were trained.
            tokenizer = self._named_tokenizer(self.tokenizer or self.vectors_.tokenizer or "words")
            source = word_units(read_like(documents, tokenizer, workers))
            ids = self.vectors_.vocabulary.ids(source.names)
        return mean_vectors(source, ids, self.vectors_, self.normalize, workers)
