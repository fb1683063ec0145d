"""How the transformers read text."""

import lzma
import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction import text as peer

import fastvec
from fastvec import InputError, KeyedVectors, reference
from fastvec.sklearn import CountVectorizer, MeanVectorizer, TfidfVectorizer

PIECES = [*"aZ9 _'’.<>\n\0\xa0\xad\u200d\ufeff\u0301éİΣẞ½²Ⓐ我ﬁ😀", "<unk>", "hoà", "हिन्दी", "x" * 20]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def terms(text, **options):
    return CountVectorizer(**options).fit([text]).get_feature_names_out().tolist()


def is_plain(text):
    """Whether it is composed and, also in lower case, without marks."""
    marks = (character for character in set(text.lower()) if unicodedata.category(character)[0] == "M")
    return unicodedata.is_normalized("NFC", text) and not any(marks)


def assert_as_scikit_learn(documents, **options):
    own, other = TfidfVectorizer(**options), peer.TfidfVectorizer(**options)
    actual, expected = own.fit_transform(documents), other.fit_transform(documents)
    assert own.vocabulary_ == other.vocabulary_
    assert abs(actual - expected).max() < 1e-12
    assert abs(own.transform(documents) - expected).max() < 1e-12


@pytest.mark.parametrize(
    "options", [{}, {"ngram_range": (1, 2)}, {"lowercase": False}, {"stop_words": "english"}], ids=str
)
def test_the_default_vocabulary_is_scikit_learns(options):
    documents = ["I am a cat, and I don't know it's x or y", "__init__ a_ <unk> hy\xadphen hoà hòa ﬁne ΟΔΟΣ.ΑΒ ΟΔΟΣ"]
    assert_as_scikit_learn(documents, **options)


@pytest.mark.filterwarnings("ignore:The text looks like")
def test_every_character_is_read_as_by_scikit_learn():
    characters = [c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in ("Cs", "Cn", "Co")]
    assert_as_scikit_learn(list(filter(is_plain, (f"{c} a{c}b" for c in characters))))


def test_real_text_is_read_as_by_scikit_learn(data):
    with lzma.open(data / "en-wiki.txt.xz", "rt", encoding="utf-8") as lines:
        assert_as_scikit_learn(list(filter(is_plain, lines)))


@settings(max_examples=5 * settings().max_examples)
@given(texts)
@pytest.mark.filterwarnings("ignore:The text looks like")
def test_the_scanner_matches_the_reference(text):
    expected = reference.text.pattern_tokens(f"{text} end")
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform([f"{text} end"]).toarray()[0]
    assert np.repeat(vectorizer.get_feature_names_out(), counts).tolist() == sorted(expected)
    assert pickle.loads(pickle.dumps(vectorizer.build_analyzer()))(f"{text} end") == expected


def test_accents_are_composed_and_marks_stay_in_their_word():
    assert terms(unicodedata.normalize("NFD", "Tiếng à İki हिन्दी")) == ["iki", "tiếng", "हिन्दी"]


def test_text_without_spaces_gives_scikit_learns_clauses_and_a_warning():
    with pytest.warns(UserWarning, match="jieba"):
        assert terms("我爱北京天安门") == ["我爱北京天安门"]


@pytest.mark.parametrize("options", [{"tokenizer": "words"}, {"token_pattern": None}], ids=str)
def test_words_keeps_contractions_unless_they_are_of_stop_words(options):
    assert terms("I don't", **options) == ["don't", "i"]
    text = "It's I’m we've you'd they'll don't can't won't isn't shouldn't've cat's o'clock"
    assert terms(text, stop_words="english", **options) == ["cat's", "o'clock"]
    assert terms("it's not, don't", stop_words=["it", "is", "do"], **options) == ["don't", "not"]
    fitted = CountVectorizer(stop_words="english", ngram_range=(2, 2), **options).fit(["green tea"])
    assert pickle.loads(pickle.dumps(fitted)).transform(["green it's tea"]).sum() == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_idf_has_the_dtype_and_can_be_set_before_the_vocabulary(dtype):
    documents = ["green tea", "black tea"]
    other, own = peer.TfidfVectorizer(dtype=dtype).fit(documents), TfidfVectorizer(dtype=dtype)
    own.idf_, own.vocabulary_ = other.idf_, other.vocabulary_
    for vectorizer in (own, TfidfVectorizer(dtype=dtype).fit(documents)):
        assert vectorizer.idf_.dtype == vectorizer.transform(documents).dtype == dtype
        np.testing.assert_allclose(
            vectorizer.transform(documents).toarray(), other.transform(documents).toarray(), 1e-6
        )
    with pytest.raises(InputError, match="each of the 3 terms"):
        own.idf_ = [1, 2]


def test_a_dtype_that_cannot_hold_weights_gives_a_warning():
    with pytest.warns(UserWarning, match="float64"):
        assert TfidfVectorizer(dtype=np.int32).fit_transform(["tea"]).dtype == np.float64


def found(words, document, **options):
    """The words that a document's mean is of."""
    vectorizer = MeanVectorizer(KeyedVectors.from_matrix(words, np.eye(len(words))), **options).fit()
    before, mean, after = pickle.loads(pickle.dumps(vectorizer)).transform([document[:0], document, document[:0]])
    assert not before.any()
    assert not after.any()
    return [word for word, share in zip(words, mean, strict=True) if share]


@pytest.mark.parametrize("options", [{}, {"tokenizer": "words"}], ids=str)
@pytest.mark.parametrize("other", [",", "U.S."])
def test_means_find_words_in_the_case_and_spelling_of_the_vectors(options, other):
    words = ["Paris", "paris", "the", "NASA", "hoà", "don’t", unicodedata.normalize("NFD", "café"), ",", other * 2]
    assert found(words, "The (Paris/NASA) , Hòa don't café.", **options) == [words[0], *words[2:-2]]


def test_means_find_words_with_punctuation_inside():
    words = ["SKU-12-34", "U.S.", "e-mail", "mail", "12", "known", "C++"]
    assert found(words, "SKU-12-34, U.S. (E-mail) well-known C++!") == ["SKU-12-34", "U.S.", "e-mail", "known", "C++"]


def test_means_find_chinese_in_either_script_and_warn_of_clauses():
    assert found(["法國", "德国"], "法國和德國", tokenizer="jieba") == ["法國", "德国"]
    with pytest.warns(UserWarning, match="jieba"):
        found(["北京"], "我爱北京天安门")


@pytest.mark.parametrize("document", ["7 -3 012", ["7", "-3", "012"], [7, -3]])
@pytest.mark.parametrize("kind", [int, str])
def test_means_find_integer_ids_and_their_text(document, kind):
    assert found([kind(7), kind(-3), kind(12)], document) == [kind(7), kind(-3)]


def test_a_model_of_token_lists_keeps_its_capitals():
    model = fastvec.Word2Vec([["Paris", "is", "big"]], min_count=1, vector_size=4, sample=0)
    np.testing.assert_array_equal(MeanVectorizer(model).fit_transform(["Paris!"])[0], model.wv["Paris"])
