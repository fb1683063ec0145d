"""A query is spelled as the model's text was."""

import numpy as np
import pytest

import fastvec


@pytest.mark.parametrize(
    ("text", "tokenizer", "words", "typed"),
    [
        ("法国和德国和英国", "jieba", ["法国", "德国", "英国"], ["法國", "德國", "英國"]),
        ("hòa thủy khỏe", "words", ["hòa", "thủy", "khỏe"], ["hoà", "thuỷ", "khoẻ"]),
    ],
)
def test_another_spelling_finds_the_same_word(text, tokenizer, words, typed, write, tmp_path):
    corpus = fastvec.Corpus.from_texts([text], tokenizer=tokenizer)
    fastvec.Word2Vec(corpus, vector_size=4, min_count=1, sample=0).save(tmp_path / "model")
    wv = fastvec.load(tmp_path / "model").wv
    assert typed[0] in wv
    assert wv.most_similar(typed[0]) == wv.most_similar(words[0])
    assert list(wv.vectors_for_all(typed + words)) == words
    pairs = write("{0}\t{1}\t1\n{0}\t{2}\t2\n{1}\t{2}\t3\n".format(*typed))
    assert wv.evaluate_word_pairs(pairs).skipped == 0
    wv[typed[0]] = np.ones(4)
    assert (len(wv), wv[words[0]].tolist()) == (len(corpus.vocabulary), [1] * 4)


def test_a_phrase_is_found_in_another_spelling():
    corpus = fastvec.Corpus.from_texts(["văn hóa a", "văn hoá b"])
    joined = fastvec.Phrases(corpus, min_count=2, scoring="npmi")[corpus]
    wv = fastvec.Word2Vec(joined, vector_size=4, min_count=1, sample=0).wv
    assert wv.get_index("văn hoá") == wv.get_index("văn_hoá") == wv.get_index("văn_hóa")


def test_training_on_token_lists_adds_no_second_spelling():
    model = fastvec.Word2Vec(fastvec.Corpus.from_texts(["法国和德国"], tokenizer="jieba"), min_count=1, sample=0)
    model.build_vocab([["法國", "和", "英國"]], update=True)
    assert list(model.wv) == ["法国", "和", "德国", "英国"]
