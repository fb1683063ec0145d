"""scikit-learn's text vectorisers on fastvec's kernels, and one that averages word vectors."""

import copy
import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fastvec import parallel
from fastvec.counts import rows
from fastvec.counts.bag import Pruning, count_terms, learn_terms
from fastvec.counts.terms import TermRules, Terms
from fastvec.counts.tfidf import document_frequencies, inverse_frequencies, weigh_rows, weighted
from fastvec.counts.units import Units, character_units, padded_words, word_units
from fastvec.documents.means import mean_vectors
from fastvec.errors import InputError, InputTypeError, import_extra
from fastvec.text import sources
from fastvec.text.corpus import Corpus, read_like
from fastvec.text.tokenizer import BOM, Tokenizer
from fastvec.vectors.keyed_vectors import KeyedVectors

import_extra("sklearn", "sklearn")

from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.feature_extraction import text  # noqa: E402

SPACES = re.compile(r"\s\s+")
# A token with one of these could be taken for an n-gram, or would sort otherwise as part of one.
BELOW_LETTERS = re.compile("[\0- ]")


class CountVectorizer(text.CountVectorizer):
    """scikit-learn's parameters and attributes, and ``workers``.

    With ``token_pattern=None``, the default, text is cut by fastvec's ``words``. ``tokenizer`` may name another of
    fastvec's, or be a function.
    """

    _parameter_constraints = text.CountVectorizer._parameter_constraints | {"tokenizer": [callable, str, None]}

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
        stop_words: Any = None,
        token_pattern: str | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.int64,
        workers: int | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _own_tokenizer(self, lowercase: bool) -> Tokenizer | None:
        if isinstance(self.tokenizer, str) or (self.tokenizer is None and self.token_pattern is None):
            return Tokenizer.create(self.tokenizer or "words", lowercase)
        return None

    def build_tokenizer(self) -> Callable[[str], Any]:
        return self._own_tokenizer(False) or super().build_tokenizer()

    def build_preprocessor(self) -> Callable[[str], str]:
        """Characters are counted as they stand, so for them the ways in which files differ are evened out first."""
        preprocess = super().build_preprocessor()
        is_plain = self.analyzer == "word" or self.preprocessor is not None
        return preprocess if is_plain else functools.partial(_evened_out, preprocess)

    def _decoded(self, documents: Any) -> Iterable[Any]:
        documents = sources.column(documents)
        is_plain = type(documents) is list and self.input == "content" and set(map(type, documents)) <= {str}
        return documents if is_plain else self._each_decoded(documents)

    def _each_decoded(self, documents: Iterable[Any]) -> Iterator[Any]:
        for position, document in enumerate(documents):
            if type(document) is str and self.input == "content":
                yield document
            elif document is None or (isinstance(document, float) and document != document):
                raise InputTypeError(f"Text {position} is {document!r}, not a string.")
            else:
                yield self.decode(document)

    def _units(self, documents: Any, is_spelled: bool, workers: int, **selection: Any) -> Units:
        """With ``is_spelled``, each unit is a whole term."""
        documents = self._decoded(documents)
        if is_spelled:
            analyze = text.CountVectorizer(**{name: getattr(self, name) for name in SPELLING} | self._callables())
            return word_units(Corpus.from_tokens(map(analyze.build_analyzer(), documents), **selection))
        has_preprocessor = self.analyzer != "word" or self.preprocessor is not None or self.strip_accents
        tokenizer = self._own_tokenizer(self.lowercase and not has_preprocessor) if self.analyzer == "word" else None
        if has_preprocessor or tokenizer is None:
            is_text = self.preprocessor is None and (
                self.analyzer != "word" or self.tokenizer is None or self.lowercase
            )
            documents = map(self.build_preprocessor(), sources.checked_texts(documents) if is_text else documents)
        if self.analyzer == "char":
            return character_units([SPACES.sub(" ", document)] for document in documents)
        if self.analyzer == "char_wb":
            return character_units(padded_words(document.split()) for document in documents)
        if tokenizer is None:
            return word_units(Corpus.from_tokens(map(self.build_tokenizer(), documents), **selection))
        return word_units(Corpus.from_texts(documents, tokenizer=tokenizer, workers=workers, **selection))

    def _callables(self) -> dict[str, Any]:
        tokenizer = None if callable(self.analyzer) else self.build_tokenizer()
        return {"tokenizer": tokenizer, "token_pattern": None, "input": "content"}

    def _rules(self, is_spelled: bool) -> TermRules:
        if is_spelled:
            return TermRules.create((1, 1), "word", None)
        rules = TermRules.create(self.ngram_range, self.analyzer, self.get_stop_words())
        tokenizer = self._own_tokenizer(False)
        return rules.spelled_by(tokenizer) if tokenizer else rules

    def _fit_terms(self, documents: Any, workers: int) -> Units:
        self._validate_params()
        is_spelled = callable(self.analyzer)
        rules, pruning = self._rules(is_spelled), Pruning(self.min_df, self.max_df, self.max_features)
        may_be_odd = rules.longest > 1 and self.analyzer == "word" and self.tokenizer not in (None, "words")
        may_be_odd |= rules.longest > 1 and self.analyzer == "word" and self.token_pattern is not None
        decoded = self
        if may_be_odd and self.vocabulary is None:  # They may have to be read twice.
            documents, decoded = list(self._decoded(documents)), _for_content(self)
        if self.vocabulary is not None:
            self._use(self.vocabulary, is_fixed=True)
            return self._units(documents, self._is_spelled, workers, vocabulary=())
        source = decoded._units(documents, is_spelled, workers, order="first-seen")
        if may_be_odd and (not all(source.names) or BELOW_LETTERS.search("".join(source.names))):
            is_spelled, rules = True, self._rules(True)
            source = decoded._units(documents, True, workers, order="first-seen")
        source = source.numbered(source.alphabetical(), rules.dropped)
        self._keep(learn_terms(source, rules, pruning, self.binary, workers, interleaved=True), is_spelled, False)
        return source

    def _keep(self, terms: Terms, is_spelled: bool, is_fixed: bool) -> None:
        self._terms, self._is_spelled, self.fixed_vocabulary_, self._columns = terms, is_spelled, is_fixed, None

    def _use(self, vocabulary: Any, *, is_fixed: bool) -> None:
        is_custom = self.analyzer == "word" and self._own_tokenizer(False) is None and self.ngram_range[1] > 1
        is_spelled = callable(self.analyzer) or is_custom
        self._keep(Terms.fixed(vocabulary, self._rules(is_spelled)), is_spelled, is_fixed)

    def _fitted(self) -> Terms:
        if "_terms" not in vars(self):
            if self.vocabulary is None:
                raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
            self._use(self.vocabulary, is_fixed=True)
        return self._terms

    @property
    def vocabulary_(self) -> dict[Any, int]:
        """Each term's column. It is built when first used, since that can take longer than fitting."""
        if "_terms" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if self._columns is None:
            self._columns = {term: column for column, term in enumerate(self._terms.names)}  # type: ignore[assignment]
        return self._columns  # type: ignore[return-value]

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Any) -> None:
        self._use(vocabulary, is_fixed=getattr(self, "fixed_vocabulary_", False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.fromiter(self._fitted().names, object)

    def _counted(self, source: Units, dtype: Any, workers: int, finish: Any = None) -> Any:
        if np.dtype(dtype).kind in "iu" and np.dtype(dtype).itemsize < 8:
            finish = functools.partial(_within, np.dtype(dtype))
        offsets, columns, values = count_terms(self._terms, source, self.binary, dtype, workers, finish)
        is_array = get_config().get("sparse_interface") == "sparray"
        return rows.matrix_of(offsets, columns, values, self._terms.size, as_array=is_array)

    def fit(self, raw_documents: Any, y: Any = None) -> "CountVectorizer":
        self._fit_terms(raw_documents, parallel.resolve_workers(self.workers))
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._fit_terms(raw_documents, workers), self.dtype, workers)

    def transform(self, raw_documents: Any) -> Any:
        self._fitted()
        workers = parallel.resolve_workers(self.workers)
        return self._counted(self._units(raw_documents, self._is_spelled, workers, vocabulary=()), self.dtype, workers)


SPELLING = ("strip_accents", "lowercase", "preprocessor", "stop_words", "ngram_range", "analyzer")


def _evened_out(preprocess: Callable[[str], str], document: str) -> str:
    return preprocess(
        unicodedata.normalize("NFC", document.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n"))
    )


def _for_content(vectorizer: CountVectorizer) -> CountVectorizer:
    twin = copy.copy(vectorizer)
    twin.input = "content"
    return twin


def _within(dtype: np.dtype, block: rows.Block) -> np.ndarray:
    if (highest := block.values.max(initial=0)) > np.iinfo(dtype).max:
        raise InputError(f"A term occurs {highest:,} times in one document, which dtype={dtype} cannot hold.")
    return block.values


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
        token_pattern: str | None = None,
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
        weights = np.array(weights, np.float64)
        if weights.shape != (self._fitted().size,) or not self.use_idf:
            raise InputError(f"idf_ needs use_idf=True, and one number for each of the {self._terms.size:,} terms.")
        self._weights = weights

    def fit(self, raw_documents: Any, y: Any = None) -> "TfidfVectorizer":
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        workers = parallel.resolve_workers(self.workers)
        matrix = self._counted(self._fit_terms(raw_documents, workers), self._float, workers)
        having = document_frequencies(matrix.indices, matrix.data, matrix.shape[1])
        form = ("smooth" if self.smooth_idf else "plain") if self.use_idf else None
        self._weights = inverse_frequencies(form, matrix.shape[0], having)
        weigh_rows(matrix, matrix.data, self._weights, self.norm, self.sublinear_tf, workers)
        return matrix

    def transform(self, raw_documents: Any) -> Any:
        if "_weights" not in vars(self) or len(self._weights) != self._terms.size:
            raise NotFittedError("This TfidfVectorizer is not fitted yet. Call fit first.")

        def finish(block: rows.Block) -> np.ndarray:
            return weighted(rows.offsets_of(block.lengths), *block[1:], self._weights, self.norm, self.sublinear_tf)

        workers = parallel.resolve_workers(self.workers)
        source = self._units(raw_documents, self._is_spelled, workers, vocabulary=())
        return self._counted(source, self._float, workers, finish)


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
        return np.array([f"dimension{at}" for at in range(self.vectors_.vector_size)], object)

    def transform(self, documents: Any) -> np.ndarray:
        if not hasattr(self, "vectors_"):
            raise NotFittedError("This MeanVectorizer is not fitted yet. Call fit first.")
        own = self.vectors_.tokenizer or Tokenizer.create("words")
        tokenizer, workers = (
            Tokenizer.create(self.tokenizer) if self.tokenizer else own,
            parallel.resolve_workers(self.workers),
        )
        return mean_vectors(read_like(documents, tokenizer, workers), self.vectors_, self.normalize, workers)
