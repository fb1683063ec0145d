import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec import Corpus, DocumentIndex, cli, keywords, reference
from tests.strategies import sentences


@given(sentences(), st.integers(1, 9))
def test_keywords_are_the_heaviest_terms_with_ties_in_order(text, topn):
    index = DocumentIndex(text)
    for found, row in zip(keywords(text, topn), index.matrix.toarray(), strict=True):
        assert found == [(index.bag.terms[at], row[at]) for at in np.argsort(-row, kind="stable")[:topn] if row[at]]


@given(sentences())
def test_the_nearest_documents_match_the_reference(text):
    index = DocumentIndex(text, ngrams=(1, 2))
    cosines = reference.cosine_similarity(*[reference.tfidf(index.bag.matrix.toarray())] * 2)
    for found, row in zip(index.search_batch(text, 3), cosines, strict=True):
        np.testing.assert_allclose([score for _, score in found], np.sort(row[row > 0])[::-1][:3], atol=1e-6)
        np.testing.assert_allclose([score for _, score in found], row[[at for at, _ in found]], atol=1e-6)


def test_a_query_that_shares_no_term_finds_nothing():
    index = DocumentIndex(Corpus.from_texts(["Tea", "Coffee"]))
    assert (index.search("milk"), index.search("COFFEE!")) == ([], [(1, 1)])


def test_stop_words_side_by_side_are_not_read_as_a_phrase(write, capsys):
    text, unwanted = write("new york\n" * 9 + "new tea\nyork tea\n"), write("new york\n", "unwanted")
    with pytest.raises(SystemExit):
        cli.main(["keywords", str(text), "--phrases", "--phrase-threshold", "0.1", "--stop-words", str(unwanted)])
    assert capsys.readouterr().out.splitlines()[-3:] == ["9\tnew_york", "10\ttea", "11\ttea"]
