"""A transformer that trains and infers document vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastvec.models.doc2vec import Doc2Vec
from fastvec.text.corpus import Corpus
from fastvec.text.new_text import Documents, peek
from fastvec.text.tokenizer import TokenizerLike


@dataclass(kw_only=True, repr=False, eq=False)
class Doc2VecVectorizer(TransformerMixin, BaseEstimator):
    """Trains a `Doc2Vec` on the texts of `fit`, and turns each text into its inferred vector.

    The texts that it was fitted on get inferred vectors too, so a classifier sees features of one kind.

    Parameters
    ----------
    vector_size, dm, dbow_words, window, min_count, hs, negative, sample, alpha, epochs, seed, workers : optional
        As in `Doc2Vec`. The default here is PV-DBOW, which classifies better.
    tokenizer : str or callable, optional
        How strings are cut, as in `Corpus.from_texts`.

    Attributes
    ----------
    model_ : Doc2Vec
        The model, after `fit`.

    Examples
    --------
    >>> from fastvec.sklearn import Doc2VecVectorizer
    >>> Doc2VecVectorizer(vector_size=8, sample=0).fit_transform(["Green tea.", "Black tea."] * 9).shape
    (18, 8)
    """

    __module__ = "fastvec.sklearn"

    vector_size: int = 100
    dm: int = 0
    dbow_words: int = 0
    window: int = 5
    min_count: int = 5
    hs: int = 0
    negative: int = 5
    sample: float = 1e-3
    alpha: float = 0.025
    epochs: int = 10
    seed: int = 1
    workers: int | None = None
    tokenizer: TokenizerLike | None = None

    def _read(self, documents: Documents) -> Documents:
        """So that they can be read twice."""
        documents, are_strings = peek(documents)
        if are_strings:
            return Corpus.from_texts(documents, tokenizer=self.tokenizer, workers=self.workers)
        return documents if isinstance(documents, Corpus) else Corpus.from_tokens(documents, workers=self.workers)

    def fit(self, documents: Documents, y: object = None) -> "Doc2VecVectorizer":
        """Train the model.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            The texts. A column of a table will do.
        y : object, optional
            Ignored. It is there for pipelines.

        Returns
        -------
        Doc2VecVectorizer
            This transformer.
        """
        options = {name: value for name, value in self.get_params(deep=False).items() if name != "tokenizer"}
        self.model_ = Doc2Vec(self._read(documents), **options)
        return self

    def fit_transform(self, documents: Documents, y: object = None) -> NDArray[np.float32]:
        """Call `fit` and then `transform`, and read the documents only once."""
        corpus = self._read(documents)
        return self.fit(corpus).transform(corpus)

    def transform(self, documents: Documents) -> NDArray[np.float32]:
        """Infer each document's vector.

        Parameters
        ----------
        documents : Corpus, iterable of token lists, or iterable of str
            The texts.

        Returns
        -------
        numpy.ndarray
            A float32 matrix with a row for each document.
        """
        check_is_fitted(self)
        return self.model_.infer_vectors(documents)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Name the columns `"dimension0"`, `"dimension1"` and so on."""
        check_is_fitted(self)
        return np.array([f"dimension{at}" for at in range(self.model_.vector_size)], object)
