import copy
import io
import itertools
import pickle
import re
import unicodedata
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text as peer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import fastvec.sklearn
from fastvec import InputError, KeyedVectors, Tokenizer
from fastvec.sklearn import CountVectorizer, MeanVectorizer, TfidfVectorizer

PIECES = ["a", "A", "b", "ab", "the", "é", "zz", "北", " ", " ", " ", "  ", ",", "\t", "\n"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=16).map("".join), min_size=1, max_size=6)
cutting = st.sampled_from(
    [
        {},
        {"tokenizer": "words"},
        {"token_pattern": r"\w\w+"},
        {"token_pattern": "[^,]+"},
        {"tokenizer": lambda text: text.split(",")},
        {"analyzer": "char"},
        {"analyzer": "char_wb"},
        {"analyzer": str.split},
    ]
)
counting = st.fixed_dictionaries(
    {"ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 2), (1, 3), (4, 5)])},
    optional={
        "lowercase": st.just(False),
        "strip_accents": st.sampled_from(["ascii", "unicode"]),
        "preprocessor": st.just(str.swapcase),
        "stop_words": st.sampled_from(["english", ["b"]]),
        "min_df": st.sampled_from([2, 0.3]),
        "max_df": st.sampled_from([2, 0.8]),
        "binary": st.just(True),
        "vocabulary": st.sampled_from([None, None, ["b", "a b", "a", " a ", "ab"], {"é": 1, "a": 0}]),
    },
)
weighting = st.none() | st.fixed_dictionaries(
    {name: st.booleans() for name in ("use_idf", "smooth_idf", "sublinear_tf")}
    | {"norm": st.sampled_from([None, "l1", "l2"]), "dtype": st.sampled_from([np.float32, np.float64])}
)


@settings(max_examples=max(settings().max_examples, 400))
@given(texts, texts, cutting, counting, weighting)
def test_matrices_and_names_equal_scikit_learns(documents, others, cut, options, weights):
    options = cut | options | (weights or {})
    own, other = (TfidfVectorizer, peer.TfidfVectorizer) if weights else (CountVectorizer, peer.CountVectorizer)
    named = {"tokenizer": Tokenizer.create("words", False)} if cut == {"tokenizer": "words"} else {}
    own, other = own(**options), other(**options | named)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = other.fit_transform(documents)
        except ValueError:
            if "vocabulary" not in options or weights is None:
                with pytest.raises(ValueError, match=r"no words|no terms|pruning|min_df"):
                    own.fit_transform(documents)
            return
        if not np.isfinite(getattr(other, "idf_", 0)).all():
            return
        pairs = [(own.fit_transform(iter(documents)), expected), (own.transform(others), other.transform(others))]
    assert own.get_feature_names_out().tolist() == other.get_feature_names_out().tolist()
    assert own.vocabulary_ == other.vocabulary_
    for actual, wanted in pairs:
        assert (type(actual), actual.dtype, actual.indices.dtype) == (type(wanted), wanted.dtype, np.int32)
        np.testing.assert_allclose(actual.toarray(), wanted.toarray(), rtol=1e-6, atol=1e-6)


def test_max_features_keeps_the_most_frequent_and_breaks_ties_alphabetically():
    assert CountVectorizer(max_features=2).fit(["zz zz yy xx ww"]).get_feature_names_out().tolist() == ["ww", "zz"]


@pytest.mark.parametrize("column", [list, np.array, pd.Series, lambda texts: pd.Series(texts, dtype="string")])
def test_pipelines_and_grid_search(drinks, column):
    documents, labels = column([" ".join(s) for s in drinks[:60]]), [s[1] in ("drink", "guzzle") for s in drinks[:60]]
    search = GridSearchCV(
        make_pipeline(TfidfVectorizer(), LinearSVC(dual=True)), {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)]}
    )
    assert pickle.loads(pickle.dumps(search.fit(documents, labels))).score(documents, labels) == 1


def test_parameters_and_attributes_are_scikit_learns():
    for own, other in [(CountVectorizer, peer.CountVectorizer), (TfidfVectorizer, peer.TfidfVectorizer)]:
        assert clone(own()).get_params() == other().get_params() | {"workers": None}
    fitted, twin = TfidfVectorizer(tokenizer="words").fit(["I am", "am"]), TfidfVectorizer(tokenizer="words")
    twin.vocabulary_, twin.idf_ = fitted.vocabulary_, fitted.idf_
    assert (twin.transform(["am I"]) != fitted.transform(["am I"])).nnz == 0
    assert fitted.inverse_transform(fitted.transform(["I"]))[0].tolist() == ["i"]
    assert fitted.build_analyzer()("I’m A") == ["i'm", "a"]


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_text_as_people_save_it_gives_the_clean_result(write, analyzer):
    clean = "Tiếng Việt\ncó dấu"
    variants = [clean, "\ufeff" + clean.replace("\n", "\r\n"), unicodedata.normalize("NFD", clean)]
    paths = [write(text, str(at)) for at, text in enumerate(variants)]
    counts = CountVectorizer(input="filename", analyzer=analyzer, ngram_range=(1, 2)).fit_transform(paths).toarray()
    assert (counts == counts[0]).all()


def test_files_are_read_once_even_where_tokens_hold_spaces():
    vectorizer = CountVectorizer(input="file", token_pattern="[^,]+", ngram_range=(1, 2))
    assert vectorizer.fit_transform([io.StringIO("a b,a,b")]).toarray().tolist() == [[1, 2, 1, 1]]


def test_jieba_by_name():
    assert CountVectorizer(tokenizer="jieba").fit(["我爱北京天安门"]).vocabulary_.keys() == {
        "我",
        "爱",
        "北京",
        "天安门",
    }


@pytest.mark.parametrize("options", [{}, {"analyzer": "char"}, {"token_pattern": "a"}], ids=str)
@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (["a", None], "Text 1 is None"),
        (pd.Series(["a", "b", np.nan]), "Text 2 is (nan|None)"),
        (pd.Series(["a", None], dtype="string"), "Text 1 is (<NA>|None)"),
        ("a text", "one string"),
        (pd.DataFrame({"text": ["a"]}), "one column"),
    ],
)
def test_bad_documents(documents, message, options):
    with pytest.raises(InputError, match=message):
        TfidfVectorizer(**options).fit(documents)


def test_counts_never_wrap():
    with pytest.raises(InputError, match="int8 cannot hold"):
        CountVectorizer(dtype=np.int8).fit_transform(["aa " * 200])


@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), TfidfVectorizer(vocabulary=["a"]), MeanVectorizer(None)], ids=str
)
def test_transform_before_fit(vectorizer):
    with pytest.raises(NotFittedError):
        vectorizer.transform(["a"])


@pytest.mark.usefixtures("float_isa")
def test_mean_vectors(rng):
    vectors = KeyedVectors.from_matrix(["a", "b"], rng.normal(size=(2, 37)))
    documents, (a, b) = ["A b, b unknown", "", "a"], vectors.vectors
    np.testing.assert_allclose(MeanVectorizer(vectors).fit_transform(documents), [(a + 2 * b) / 3, 0 * a, a], atol=1e-6)
    np.testing.assert_allclose(
        MeanVectorizer(vectors, normalize=True).fit_transform([["b"]])[0], b / np.linalg.norm(b), atol=1e-6
    )
    pipeline = clone(make_pipeline(MeanVectorizer(vectors), LogisticRegression()))
    assert pipeline.fit(["a", "b"], [0, 1]).predict(["b"]) == [1]


DOCUMENTS = ["The Cats sat", "cats and dogs sat", "dogs bark"]


def assert_alike(own, other, documents=DOCUMENTS):
    assert own.get_feature_names_out().tolist() == other.get_feature_names_out().tolist()
    np.testing.assert_allclose(own.transform(documents).toarray(), other.transform(documents).toarray())


@pytest.mark.parametrize("vocabulary", [None, ["cat", "cats sat", "Cats", "sat"]])
@pytest.mark.parametrize(
    "hook",
    [
        {"build_analyzer": lambda self: lambda text: [word[:3] for word in text.lower().split()]},
        {"build_tokenizer": lambda self: lambda text: [word[:3] for word in text.split()]},
        {"build_preprocessor": lambda self: str.title},
        {"decode": lambda self, text: text.replace("dogs", "cats")},
        {"_word_ngrams": lambda self, tokens, stop_words=None: tokens[1:]},
    ],
    ids=lambda hook: next(iter(hook)),
)
@pytest.mark.filterwarnings("ignore:Upper case")
def test_a_subclass_may_override_any_step(hook, vocabulary):
    kinds = (type("Custom", (base,), hook) for base in (TfidfVectorizer, peer.TfidfVectorizer))
    assert_alike(*(kind(ngram_range=(1, 2), vocabulary=vocabulary).fit(DOCUMENTS) for kind in kinds))


@pytest.mark.parametrize(
    "change", [{"ngram_range": (1, 1)}, {"stop_words": ["and"]}, {"analyzer": "char"}, {"analyzer": str.split}], ids=str
)
def test_parameters_set_after_fitting_apply_to_the_same_columns(change):
    kinds = TfidfVectorizer, peer.TfidfVectorizer
    assert_alike(*(kind(ngram_range=(1, 2)).fit(DOCUMENTS).set_params(**change) for kind in kinds))


def test_an_analyzer_may_give_tuples():
    def pairs(text):
        return itertools.pairwise(text.split())

    own, other = (kind(analyzer=pairs).fit(DOCUMENTS) for kind in (CountVectorizer, peer.CountVectorizer))
    own = copy.deepcopy(own)
    assert own.vocabulary_ == other.vocabulary_
    assert (own.transform(DOCUMENTS) != other.transform(DOCUMENTS)).nnz == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocabulary": ["Cats"]}, "'Cats' can never match"),
        ({"stop_words": ["The"]}, "stop_words may be inconsistent"),
        ({"stop_words": "english", "analyzer": "char"}, "will not be used"),
    ],
)
def test_options_without_effect_give_a_warning(options, message):
    with pytest.warns(UserWarning, match=message):
        CountVectorizer(**options).fit(DOCUMENTS)


@pytest.mark.parametrize(
    "options", [{"min_df": 0}, {"analyzer": "words"}, {"ngram_range": [1, 2]}, {"norm": "l3"}, {"binary": 2}], ids=str
)
def test_a_wrong_parameter_gets_scikit_learns_error(options):
    with pytest.raises(ValueError, match="parameter of TfidfVectorizer") as expected:
        peer.TfidfVectorizer(**options).fit(DOCUMENTS)
    with pytest.raises(expected.type, match=re.escape(str(expected.value))):
        TfidfVectorizer(**options).fit(DOCUMENTS)


def test_checking_the_parameters_leaves_a_vocabulary_unread():
    assert CountVectorizer(vocabulary=iter(["sat", "cats"])).fit(DOCUMENTS).vocabulary_ == {"sat": 0, "cats": 1}


def test_inverse_transform_needs_a_fit_or_a_vocabulary():
    assert CountVectorizer(vocabulary=["sat", "cats"]).inverse_transform([[0, 2]])[0].tolist() == ["cats"]
    with pytest.raises(NotFittedError, match="Call fit first"):
        CountVectorizer().inverse_transform([[0, 2]])


def test_a_subclass_that_overrides_no_step_keeps_the_kernels():
    class Logged(TfidfVectorizer):
        def fit(self, raw_documents, y=None):
            return super().fit(raw_documents)

    assert not Logged().fit(DOCUMENTS)._is_whole


def test_no_private_name_of_scikit_learn_is_used():
    source = "".join(path.read_text("utf-8") for path in Path(fastvec.sklearn.__file__).parent.glob("*.py"))
    private = set(re.findall(r"\b_[a-z]\w+", source))
    assert not private & set(dir(peer.TfidfVectorizer().fit(DOCUMENTS)))
    assert not re.search(r"(from|import) sklearn.*\b_", source)


def test_columns_of_a_table_and_bytes():
    table = pd.DataFrame({"text": [text.encode("utf-16") for text in DOCUMENTS]})
    kinds = TfidfVectorizer, peer.TfidfVectorizer
    own, other = (make_column_transformer((kind(encoding="utf-16"), "text"), sparse_threshold=1) for kind in kinds)
    assert_alike(own.fit(table), other.fit(table), table)


def test_one_column_of_a_matrix_is_not_taken_for_one_word_documents():
    with pytest.raises(InputError, match="one column"):
        MeanVectorizer(KeyedVectors.from_matrix(["a"], np.ones((1, 2)))).fit_transform(np.array([["a a"], ["a b"]]))
