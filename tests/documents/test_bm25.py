import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import Corpus, DocumentIndex, InputError, reference
from fastvec.cli import main
from fastvec.documents import rankers


def random_texts(rng, count, words=300, longest=30):
    return [[f"w{int(words**x)}" for x in rng.random(size)] for size in rng.integers(longest, size=count)]


def assert_same_matches(actual, expected):
    for own, theirs in zip(actual, expected, strict=True):
        assert [score for _, score in own] == pytest.approx([score for _, score in theirs], rel=1e-6)
        last = theirs[-1][1] * 1.00001 if theirs else 0  # Scores that differ by rounding alone may change places.
        assert {name for name, score in theirs if score > last} <= {name for name, _ in own}


@given(st.integers(0, 99), st.sampled_from([0, 1.5, 20]), st.sampled_from([0, 0.75, 1]))
def test_weights_match_the_reference(seed, k1, b):
    counts = np.random.default_rng(seed).poisson(0.4, (7, 5))
    np.testing.assert_allclose(fastvec.bm25(counts, k1, b).toarray(), reference.counts.bm25(counts, k1, b))


def test_scores_equal_those_of_bm25s(rng, tmp_path):
    bm25s = pytest.importorskip("bm25s")
    texts, queries = random_texts(rng, 1500), [query for query in random_texts(rng, 30) if query]
    (theirs := bm25s.BM25(method="lucene")).index(texts, show_progress=False)
    index = DocumentIndex(texts, scoring="bm25")
    index.weights.save(tmp_path / "weights")
    matrix = fastvec.load(tmp_path / "weights").transform(index.bag)
    for query, found in zip(queries, index.search_batch(queries, 20), strict=True):
        scores = theirs.get_scores(query)
        assert_same_matches([found], [[(row, scores[row]) for row in np.argsort(-scores)[:20] if scores[row]]])
        np.testing.assert_allclose((matrix @ index.bag.transform([query]).T).toarray()[:, 0], scores, atol=1e-5)


@pytest.mark.parametrize("drift", [1.02, 5])
@pytest.mark.parametrize(
    "options", [{"scoring": "bm25"}, {"scoring": "bm25", "ngrams": (1, 2), "stop_words": ["w1"]}, {}], ids=str
)
def test_a_changed_index_scores_as_a_fresh_one(rng, monkeypatch, tmp_path, options, drift):
    monkeypatch.setattr(rankers, "MOST_DRIFT", drift)
    held = dict(enumerate(random_texts(rng, 1200)))
    index, queries = DocumentIndex(list(held.values()), ids=list(held), **options), random_texts(rng, 12, 400, 8)
    for step, (added, removed) in enumerate([(0, 0), (1, 0), (0, 7), (200, 1), (3, 900), (0, 0), (2, 2)]):
        new = {f"{step}-{n}": words for n, words in enumerate(random_texts(rng, added, 400, 90))}
        assert index.add(list(new.values()), list(new)) == list(new)
        held |= new
        index.remove(gone := [list(held)[at] for at in rng.permutation(len(held))[:removed]])
        held = {name: words for name, words in held.items() if name not in gone}
        fresh, allowed = DocumentIndex(list(held.values()), ids=list(held), **options), list(held)[::3]
        assert index.ids == list(held)
        for limits in ({"topn": 5}, {"topn": 5000}, {"allowed": allowed}):
            assert_same_matches(index.search_batch(queries, **limits), fresh.search_batch(queries, **limits))
        if step >= 4:
            index.save(tmp_path / "index")
            index = fastvec.load(tmp_path / "index") if step % 2 else pickle.loads(pickle.dumps(index))
    assert index.matrix.sum() == pytest.approx(fresh.matrix.sum())
    assert len(index.keywords()) == len(index) == len(held)


def test_adding_one_document_keeps_the_large_segment(rng):
    index = DocumentIndex(random_texts(rng, 1000), scoring="bm25")
    index.search(["w3"])
    large = index._ranker._segments.parts[0].rows
    assert index.add([["new"] * 300]) == [1000]
    assert index.search(["new"])[0][0] == 1000
    assert index._ranker._segments.parts[0].rows is large


@pytest.mark.parametrize("scoring", ["bm25", "tfidf"])
def test_bad_input_leaves_the_index_whole(scoring, tmp_path):
    index = DocumentIndex(
        ["Green tea", "", "Black tea"], scoring=scoring, ids=["a", 7, "c"], texts=["A", "B", "secret"]
    )
    before = index.search_batch(["tea", "milk", ""])
    for change, message in [
        (lambda: index.add(["milk"], ["a"], texts=["x"]), "'a' stands twice"),
        (lambda: index.add(["milk"], texts=["x"]), "needs ids"),
        (lambda: index.add(["milk"], ["d"]), "needs texts"),
        (lambda: index.add(["milk"], ["d", "e"], texts=["x"]), "2 ids for 1"),
        (lambda: index.remove(["a", "zz"]), "no document with the id 'zz'"),
        (lambda: index.search("tea", allowed=[0]), "no document with the id 0"),
    ]:
        with pytest.raises(InputError, match=message):
            change()
        assert index.search_batch(["tea", "milk", ""]) == before == [before[0], [], []]
    index.remove(["a", 7, "c"])
    index.save(tmp_path / "index")
    assert b"secret" not in (tmp_path / "index" / "texts.npy").read_bytes()
    for each in (index, DocumentIndex.load(tmp_path / "index")):
        assert (len(each), each.search("tea")) == (0, [])
        each.add(["Tea " * 300], ["a"], texts=["again"])
        assert (each.search("tea")[0][0], each.text("a"), each.bag.matrix.max()) == ("a", "again", 300)


def test_stems_hold_for_documents_queries_and_stop_words(tmp_path):
    corpus = Corpus.from_texts(["Connected cafés agreed.", "Connections having cafés"], stem="english")
    assert list(corpus) == [["connect", "café", "agre"], ["connect", "have", "café"]]
    DocumentIndex(corpus, scoring="bm25", stop_words=["having"]).save(tmp_path / "index")
    index = fastvec.load(tmp_path / "index")
    assert [[name for name, _ in found] for found in index.search_batch(["Agreeing", "having"])] == [[0], []]
    assert (
        index.search(["agreed"])
        == index.search_batch(Corpus.from_texts(["agreed"], stem="english", lowercase=False))[0]
        != []
    )
    assert fastvec.Word2Vec(corpus, min_count=1, sample=0).wv.find_word("Connecting") == "connect"
    with pytest.raises(InputError, match="'english'"):
        Corpus.from_texts(["tea"], stem="klingon")


def test_the_commands_show_the_matching_lines(write, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        assert not ended.value.code
        return capsys.readouterr().out

    run("index", write("Green teas.\n\nBlack \x1b[2Jcoffee!\n"), "-o", tmp_path / "index", "--stem", "english")
    assert json.loads(run("search", tmp_path / "index", "tea", "--json"))["matches"][0]["text"] == "Green teas."
    assert run("search", tmp_path / "index", "black").endswith("  3  Black \\x1b[2Jcoffee!\n")


def test_a_corpuss_own_stems_are_not_cut_again():
    corpus = Corpus.from_texts(["universities agreed", "coffee houses", "cats"], stem="english")
    index, stems = DocumentIndex(corpus, scoring="bm25"), next(iter(corpus))
    assert index.search(stems) == index.search(["universities", "agreed"]) == index.search("universities agreed")
    index.add([stems])
    assert sorted(index.bag.terms) == sorted(corpus.all_words)


@pytest.mark.parametrize("options", [{"max_df": 1}, {"max_df": 0.5}, {"vocabulary": ["a", "b"]}], ids=str)
@pytest.mark.parametrize("is_counted", [False, True])
def test_chosen_terms_do_not_grow(options, is_counted):
    corpus = Corpus.from_texts(["a tea", "b tea", "tea"])
    index = DocumentIndex(fastvec.bag_of_words(corpus, **options)) if is_counted else DocumentIndex(corpus, **options)
    index.add(["tea c"])
    assert sorted(index.bag.terms) == ["a", "b"]


def test_a_filter_may_name_a_removed_id_but_no_unknown_one():
    index = DocumentIndex(["green tea", "black tea"], scoring="bm25", ids=["a", "b"])
    index.remove("b")
    assert [name for name, _ in index.search("tea", allowed=["a", "b"])] == ["a"]
    with pytest.raises(InputError, match="no document with the id 5"):
        index.search("tea", allowed=5)


def test_a_mask_removes_nothing():
    index = DocumentIndex(["a tea", "b tea"])
    with pytest.raises(fastvec.FastvecError, match="bool"):
        index.remove([True])
    assert len(index) == 2


@pytest.mark.parametrize("options", [{"k1": 1.2}, {"scoring": "bm25", "sublinear_tf": True}], ids=str)
def test_options_of_the_other_scoring_are_refused(options):
    with pytest.raises(InputError, match="apply only with"):
        DocumentIndex(["tea"], **options)
