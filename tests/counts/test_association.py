import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, InputError, NoWordsError, UnknownWordError, collocates, keyness
from tests.strategies import sentences

BigramAssocMeasures = pytest.importorskip("nltk.metrics").BigramAssocMeasures
TEXTS = sentences(["a", "b", "c", "d"])
NLTK = {
    "pmi": BigramAssocMeasures.pmi,
    "tscore": BigramAssocMeasures.student_t,
    "loglikelihood": BigramAssocMeasures.likelihood_ratio,
}


@given(TEXTS, st.integers(1, 4), st.sampled_from(["logdice", *NLTK]), st.integers(1, 9))
def test_collocates_have_nltks_scores_and_show_their_pairs(text, window, measure, task):
    counts = Counter(word for sentence in text for word in sentence)
    assume(counts["a"])
    near = Counter(
        word
        for sentence in text
        for at, word in enumerate(sentence)
        if word != "a" and "a" in sentence[max(at - window, 0) : at + window + 1]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fastvec.counts.collocates.TASK_TOKENS", task)
        rows = collocates(Corpus.from_tokens(text, min_count=counts["a"]), "a", window, measure=measure, min_count=1)
    assert {row.word: (row.together, row.frequency) for row in rows} == {
        word: (near[word], counts[word]) for word in near
    }
    assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
    for row in rows:
        table = row.together, (near.total(), row.frequency), counts.total() - counts["a"]
        if measure == "logdice":
            assert row.score == pytest.approx(
                14 + math.log2(BigramAssocMeasures.dice(row.together, (counts["a"], row.frequency), 0))
            )
        else:
            assert (abs(row.score) if measure == "loglikelihood" else row.score) == pytest.approx(
                NLTK[measure](*table), abs=1e-9
            )
        assert 1 <= len(row.examples) <= 2
        for example in row.examples:
            assert {"a", row.word} <= set(example.split())
            assert any(example in " ".join(sentence) for sentence in text)


def test_the_word_is_spelled_as_the_corpus_does_and_bad_input_is_refused():
    corpus = Corpus.from_texts(["New York is big", "In New York"] * 3)
    joined = fastvec.Phrases(corpus, min_count=4, threshold=0.1)[corpus]
    assert {row.word for row in collocates(joined, "New York", 1)} == {"is", "in"}
    assert collocates(np.array([[1, 2]] * 3), "1")[0][:3] == (2, 14, 3)
    with pytest.raises(UnknownWordError, match="'york'"):
        collocates(corpus, "yorkk")
    with pytest.raises(InputError, match="'logdice'"):
        collocates(corpus, "york", measure="mi")


@given(TEXTS, TEXTS)
def test_keyness_has_nltks_log_likelihood_and_turns_round(first, second):
    here, there = (Counter(word for sentence in text for word in sentence) for text in (first, second))
    rows, sizes = keyness(first, second, min_count=1), (here.total(), there.total())
    assert {row.word: row[3:] for row in rows} == {word: (here[word], there[word]) for word in here + there}
    for _, score, ratio, count, other in rows:
        assert abs(score) == pytest.approx(
            NLTK["loglikelihood"](count, (sizes[0], count + other), sum(sizes)), abs=1e-9
        )
        assert score * (count * sizes[1] - other * sizes[0]) >= 0
        hardie = math.log2((count or 0.5) / sizes[0] * sizes[1] / (other or 0.5))
        assert ratio == pytest.approx(hardie if count and other else max(hardie, 0) if count else min(hardie, 0))
    turned = {row.word: -row.log_likelihood for row in keyness(second, first, min_count=1)}
    assert turned == pytest.approx({row.word: row.log_likelihood for row in rows})


def test_keyness_refuses_what_cannot_be_compared():
    with pytest.raises(NoWordsError, match="reference"):
        keyness(["tea"], [])
    with pytest.raises(InputError, match="lower case"):
        keyness(["Tea"], Corpus.from_texts(["Tea"], lowercase=False))


def test_results_stay_text_in_a_terminal_a_page_and_a_spreadsheet(tmp_path):
    rows = collocates([["a", "=1+1", "<b>\x1b"]] * 3, "a", measure="loglikelihood")
    assert "\x1b" not in str(rows)
    assert "<b>" not in rows._repr_html_()
    rows[:1].to_csv(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=1+1,0.0,3,3,a =1+1")
    assert rows.to_pandas()["word"].tolist() == ["=1+1", "<b>\x1b"]
    keyness([["a"] * 3], [["b"] * 3]).to_csv(tmp_path / "rows.csv")
    assert "\nb,-8.3" in (tmp_path / "rows.csv").read_text("utf-8-sig")


def test_keyness_refuses_texts_that_spell_a_word_in_two_ways():
    texts = ["Running dogs"] * 5
    with pytest.raises(fastvec.InputError, match="stems"):
        fastvec.keyness(texts, fastvec.Corpus.from_texts(texts, stem="english"))
    with pytest.raises(fastvec.InputError, match="lower case"):
        fastvec.keyness(texts, [text.split() for text in texts])


def test_a_word_that_a_text_lacks_is_never_more_frequent_there():
    small, large = ["tea milk"] * 50, ["tea milk"] * 5000 + ["rare"] * 3
    assert fastvec.keyness(small, large)[-1][::2] == ("rare", 0, 3)
    assert fastvec.keyness(large, small)[0][::2] == ("rare", 0, 0)
