import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, InputError, Phrases, Word2Vec, reference
from tests.strategies import sentences


@given(sentences(["a", "b", "c", "a_b"]), st.integers(1, 3), st.sampled_from([("default", 0.3137), ("npmi", -0.2137)]))
def test_scores_match_the_reference_and_ids_join_as_tokens_do(text, min_count, scoring):
    phrases = Phrases(text, min_count=min_count, scoring=scoring[0], threshold=scoring[1])
    expected = reference.counts.phrase_scores(text, min_count, scoring[0])
    assert phrases.scores == pytest.approx({pair: score for pair, score in expected.items() if score > scoring[1]})
    joined, expected = phrases.transform(text), Corpus.from_tokens([phrases[sentence] for sentence in text])
    assert (list(joined), joined.vocabulary.words) == (list(expected), expected.vocabulary.words)
    assert joined.vocabulary.counts.tolist() == expected.vocabulary.counts.tolist()


def test_a_saved_model_applies_its_phrases(tmp_path):
    texts = [f"W{n} học sinh giỏi x{n} y{n % 7} New York z{n % 5} v{n}" for n in range(60)]
    corpus = Corpus.from_texts(texts)
    for _ in range(2):
        Phrases(corpus, threshold=0.9, scoring="npmi").save(tmp_path / "phrases")
        corpus = fastvec.load(tmp_path / "phrases")[corpus]
    Word2Vec(corpus, sample=0).save(tmp_path / "model")
    wv = fastvec.load(tmp_path / "model").wv
    assert (wv.find_word("New York"), wv.find_word("Học sinh giỏi")) == ("new_york", "học_sinh_giỏi")
    assert wv.most_similar("new york") == wv.most_similar("new_york")
    assert "york new" not in wv
    assert list(Corpus.from_texts(["In NEW york"], tokenizer=wv.tokenizer)) == [["in", "new_york"]]


@pytest.mark.parametrize("options", [{"threshold": 0}, {"threshold": 2, "scoring": "npmi"}, {"scoring": "x"}], ids=str)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Phrases([["a", "b"]], **options)


@pytest.fixture
def new_york():
    return Phrases([["new", "york", "is", "new"], ["in", "new", "york"]], min_count=1, threshold=1)


def test_a_corpus_gets_the_phrases_that_it_lacks(new_york):
    bag, plain = fastvec.bag_of_words(new_york[[["new", "york"]]]), Corpus.from_texts(["New York"])
    assert [bag.transform(text).sum() for text in (plain, new_york[plain], [["new", "york"]])] == [1, 1, 1]


def test_sentences_without_words_stay(new_york):
    assert list(new_york[[[], []]]) == [[], []]


def test_ids_that_changed_under_the_corpus_are_refused(new_york):
    ids = np.array([0, 1], np.int32)
    corpus = Corpus.from_ids(ids, words=["new", "york"])
    ids[0] = 2**30
    with pytest.raises(InputError, match="past the vocabulary"):
        new_york[corpus]


def test_tokens_in_an_array(new_york):
    assert new_york[np.array(["new", "york"])] == ["new_york"]


CONNECTORS = frozenset(["of", "the"])
TEXTS = sentences(["a", "b", "c", "of", "the"])


@given(TEXTS, TEXTS, st.integers(1, 3), st.sampled_from([("default", 0.3137), ("npmi", -0.2137)]))
def test_connector_words_and_more_text_give_gensims_phrases(first, second, min_count, scoring):
    gensim = pytest.importorskip("gensim")
    options = {"min_count": min_count, "scoring": scoring[0], "threshold": scoring[1], "connector_words": CONNECTORS}
    own, theirs = Phrases(**options), gensim.models.Phrases(**options)
    for text in (first, second):
        own.add_vocab(text)
        theirs.add_vocab(text)
        assert own.vocab == theirs.vocab
        assert own.export_phrases() == pytest.approx(theirs.export_phrases())
        assert own.find_phrases(first) == pytest.approx(theirs.find_phrases(first))
        assert list(own.transform(first)) == [own[iter(words)] for words in first] == [theirs[words] for words in first]
        own = pickle.loads(pickle.dumps(own))


def count_of_pair(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


def test_saved_phrases_learn_on_and_frozen_ones_keep_their_connectors(tmp_path):
    text = [["bank", "of", "the", "west", "is", "big"], ["a", "bank", "of", "the", "west"]]
    Phrases(text[:1], threshold=1, scoring=count_of_pair, connector_words=CONNECTORS).save(tmp_path / "phrases")
    phrases = fastvec.load(tmp_path / "phrases")
    phrases.add_vocab(text[1:])
    with pytest.raises(fastvec.NotReadyError, match="Set scoring"):
        len(phrases)
    phrases.scoring = count_of_pair
    phrases.freeze().save(tmp_path / "frozen")
    joined = fastvec.Phraser.load(tmp_path / "frozen")[text]
    assert (joined[0], joined[-1:]) == (["bank_of_the_west", "is", "big"], [["a", "bank_of_the_west"]])
    joined.save(tmp_path / "corpus")
    assert fastvec.load(tmp_path / "corpus").tokenizer("a bank of the west") == joined[1]
    phrases.threshold = 2
    assert phrases[text[1]] == text[1]
