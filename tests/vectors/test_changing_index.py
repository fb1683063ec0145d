"""After any changes, an index or word vectors give the bits that fresh ones would."""

import copy
import json
import mmap
import pickle
import tempfile
import threading
from unittest import mock

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from scipy.sparse import csr_array

import fastvec
from fastvec import CosineIndex, InputError, KeyedVectors
from fastvec.cli import main
from fastvec.vectors import table
from fastvec.vectors.search import segments

WIDTH = 5
seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
kinds = pytest.mark.parametrize("kind", [np.asarray, csr_array], ids=["dense", "sparse"])


def some_rows(rng, count):
    """With zero rows and many ties."""
    return (rng.integers(-1, 3, (count, WIDTH)) * rng.choice([0, 1, 1, 0.3], (count, 1))).astype(np.float32)


def run(machine):
    with mock.patch.object(segments, "MIN_SEGMENT_ROWS", 1):
        options = settings(max_examples=20, stateful_step_count=15, deadline=None, derandomize=True)
        run_state_machine_as_test(machine, settings=options)


@kinds
@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_a_changed_index_is_like_a_fresh_one(kind, metric):
    class Changes(RuleBasedStateMachine):
        @initialize(rng=seeds, count=st.sampled_from([0, 3, 40]))
        def start(self, rng, count):
            self.rng, self.rows, self.is_live = rng, some_rows(rng, count), np.ones(count, bool)
            self.index = CosineIndex(kind(self.rows), metric=metric)

        @rule(count=st.integers(0, 9), given_as=st.sampled_from([np.array, csr_array, np.ndarray.tolist]))
        def add(self, count, given_as):
            rows = some_rows(self.rng, count)
            assert self.index.add(given_as(rows)).tolist() == list(range(len(self.rows), len(self.rows) + count))
            self.rows, self.is_live = np.vstack([self.rows, rows]), np.append(self.is_live, np.ones(count, bool))

        @rule(share=st.sampled_from([0.1, 0.1, 0.4, 1]))
        def remove(self, share):
            ids = np.flatnonzero(self.is_live & (self.rng.random(len(self.rows)) < share))
            self.index.remove([*ids[::-1], *ids[:1]])
            self.is_live[ids] = False

        @rule(by_pickle=st.booleans())
        def store(self, by_pickle):
            with tempfile.TemporaryDirectory() as folder:
                self.index.save(folder)
                self.index = pickle.loads(pickle.dumps(self.index)) if by_pickle else fastvec.load(folder)

        @invariant()
        def agrees(self):
            rng, count, live = self.rng, len(self.rows), np.flatnonzero(self.is_live)
            assert (len(self.index), self.index.next_id, self.index.ids.tolist()) == (len(live), count, live.tolist())
            queries, k = some_rows(rng, 3), int(rng.choice([1, 4, 99]))
            excluded = rng.random((3, count)) < rng.choice([0, 0.1, 0.7], (3, 1))
            for allowed in (None, rng.random(count) < 0.6):
                kept = live if allowed is None else live[allowed[live]]
                fresh = CosineIndex(kind(self.rows[kept]), metric=metric)
                lists, fresh_lists = (list(map(np.flatnonzero, masks)) for masks in (excluded, excluded[:, kept]))
                for asked, ours, theirs in [
                    (queries, None, None),
                    (queries, lists, fresh_lists),
                    (queries[0], lists[0], fresh_lists[0]),
                ]:
                    scores, ids = self.index.search(asked, k, exclude=ours, allowed=allowed)
                    fresh_scores, places = fresh.search(asked, k, exclude=theirs)
                    assert (scores.tobytes(), ids.tolist()) == (fresh_scores.tobytes(), kept[places].tolist())
                found, expected = self.index.search_above(queries, 0, allowed=allowed), fresh.search_above(queries, 0)
                assert found.shape == (3, count)
                np.testing.assert_equal(
                    (found.indptr, found.indices, found.data), (expected.indptr, kept[expected.indices], expected.data)
                )

    run(Changes)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_changed_word_vectors_are_like_fresh_ones(dtype, monkeypatch):
    monkeypatch.setattr("fastvec.vectors.search.dense_index.MIN_BOUNDED_VALUES", 0)
    monkeypatch.setattr(table, "MAX_CHANGED_SHARE", 0.6)

    class Changes(RuleBasedStateMachine):
        @initialize(rng=seeds)
        def start(self, rng):
            self.rng, self.rows, self.handed_out = rng, some_rows(rng, 60).astype(dtype), []
            self.wv = KeyedVectors._holding(fastvec.Vocabulary(range(60)), self.rows.copy())

        @rule(new=st.integers(0, 3), old=st.integers(0, 3))
        def assign(self, new, old):
            known = len(self.rows)
            words = [*range(known, known + new), *self.rng.choice(np.r_[:3, known - 4 : known], old, replace=False)]
            self.wv[words] = rows = some_rows(self.rng, len(words))
            self.rows = np.vstack([self.rows, np.zeros((new, WIDTH), dtype)])
            self.rows[words] = rows

        @rule()
        def hand_out(self):
            self.handed_out.append((self.wv.vectors, self.rows.copy()))

        @rule(limit=st.sampled_from([None, 2, 61]), is_filtered=st.booleans())
        def query(self, limit, is_filtered):
            fresh = KeyedVectors.from_matrix(range(len(self.rows)), self.rows)
            options = {"restrict_vocab": limit, "allowed": self.rng.random(len(fresh)) < 0.5 if is_filtered else None}
            for ask in (
                lambda wv: wv.most_similar(0, topn=20, **options),
                lambda wv: wv.most_similar(1, topn=None, **options).tolist(),
                lambda wv: wv.most_similar_batch([2, len(wv) - 1], **options),
                lambda wv: wv.most_similar_cosmul([0, 1], [2], **options),
            ):
                assert ask(self.wv) == ask(fresh)

        @invariant()
        def nothing_handed_out_changes(self):
            assert all(np.array_equal(*pair) for pair in self.handed_out)

    run(Changes)


def test_adding_leaves_the_first_rows_alone_and_few_segments(rng):
    index = CosineIndex(some_rows(rng, 5000))
    first = index._segments.parts[0].rows
    for row in some_rows(rng, 1000):
        index.add(row)
        assert len(index._segments.parts) <= 5
    assert index._segments.parts[0].rows is first


def test_removed_rows_are_freed(rng):
    index = CosineIndex(some_rows(rng, 100))
    for _ in range(30):
        index.remove(index.add(some_rows(rng, 100)) - 100)
    assert sum(part.rows.shape[0] for part in index._segments.parts) <= 200


@kinds
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index.add([[1, 2, 3]]), "widths differ"),
        (lambda index: index.add([[1, 2], [np.nan, 0]]), "Row 1 of vectors"),
        (lambda index: index.add([["a", "b"]]), "real numbers"),
        (lambda index: index.remove([0, 3]), "id 3: it was never added"),
        (lambda index: index.remove([0, -1]), "id -1: it was never added"),
        (lambda index: index.remove([0, 1]), "id 1: it was removed"),
        (lambda index: index.remove([True, False, False]), "whole numbers"),
        (lambda index: index.search([1, 0], 0), "k must be"),
    ],
)
def test_a_mistake_leaves_the_index_whole(kind, change, message):
    index = CosineIndex(kind([[1, 0], [1, 1], [0, 1]]))
    index.remove(1)
    with pytest.raises(InputError, match=message):
        change(index)
    assert (index.search([1, 0])[1].tolist(), index.next_id) == ([0, 2], 3)


def test_neither_a_copy_nor_the_callers_arrays_reach_the_index():
    index, rows = CosineIndex(np.zeros((0, 2))), np.eye(2, dtype=np.float32)
    index.add(rows)[:] = 7
    rows[:] = 0
    copy.copy(index).remove(0)
    assert [found.tolist() for found in index.search([0, 1])] == [[1, 0], [1, 0]]


def test_other_threads_see_whole_changes(rng):
    index, sizes, is_over = CosineIndex(some_rows(rng, 300)), [], threading.Event()

    def change():
        for _ in range(100):
            index.remove(index.add(np.ones((10, WIDTH)))[:5])

    def search():
        while not is_over.is_set() or not sizes:
            sizes.append(len(set(index.search(np.ones(WIDTH), 9999)[1].tolist())))

    threads = [threading.Thread(target=job) for job in (search, change, change)]
    for thread in threads:
        thread.start()
    for thread in threads[1:]:
        thread.join()
    is_over.set()
    threads[0].join()
    assert {size % 5 for size in sizes} == {0}
    assert (len(index), index.next_id) == (1300, 2300)


class TestASavedIndex:
    @pytest.fixture
    def path(self, tmp_path):
        index = CosineIndex(np.eye(3), metric="dot")
        index.remove(2)
        index.save(tmp_path / "index")
        return tmp_path / "index"

    def test_is_mapped(self, path):
        owner = CosineIndex.load(path)._segments.parts[0].rows.vectors
        while isinstance(owner, np.ndarray):
            owner = owner.base
        assert isinstance(getattr(owner, "obj", owner), mmap.mmap)

    def test_is_described(self, path, capsys):
        with pytest.raises(SystemExit, match="0"):
            main(["info", str(path), "--json"])
        facts = {"kind": "CosineIndex", "metric": "dot", "rows": 2, "vector_size": 3, "next_id": 3}
        assert json.loads(capsys.readouterr().out) == facts

    def test_is_not_taken_for_word_vectors(self, path):
        with pytest.raises(InputError, match="holds a CosineIndex, not word vectors"):
            KeyedVectors.load(path)

    def test_is_checked(self, path, monkeypatch):
        monkeypatch.setattr("fastvec.runtime.storage.saved.SMALL_BYTES", 0)
        (path / "vectors.npy").write_bytes((path / "vectors.npy").read_bytes()[:-1] + b"\1")
        with pytest.raises(InputError, match="damaged"):
            fastvec.load(path)


class TestWordVectors:
    @pytest.fixture
    def wv(self, rng):
        wv = KeyedVectors.from_matrix(range(1000), rng.normal(size=(1000, WIDTH)))
        wv["first"] = np.ones(WIDTH)  # This gives it a matrix of its own.
        wv.most_similar(0)
        return wv

    def test_a_change_between_queries_keeps_the_matrix_and_the_index(self, wv, rng):
        matrix, first = wv._borrowed(), wv._table.index().parts[0].rows
        for word in ["second", 5, "second", 6]:
            wv[word] = vector = rng.normal(size=WIDTH)
            assert wv.similar_by_vector(vector)[0][0] == word
        wv._replace_rows(np.array([9, 7]), rows := rng.normal(size=(2, WIDTH)).astype(np.float32))
        assert [found[0][0] for found in wv.most_similar_batch(rows)] == [9, 7]
        assert np.shares_memory(wv._borrowed(), matrix)
        assert wv._borrowed().shape == (1002, WIDTH)
        assert wv._table.index().parts[0].rows is first

    @pytest.mark.parametrize("hold", [lambda wv: wv._table.index(), lambda wv: wv.vectors], ids=["search", "matrix"])
    def test_rows_that_someone_reads_are_not_overwritten(self, wv, hold):
        held, matrix, before = hold(wv), wv._borrowed(), wv[7]
        wv._replace_rows(np.array([7]), np.ones((1, WIDTH), np.float32))
        assert (matrix[7].tolist(), wv[7].tolist()) == (before.tolist(), [1] * WIDTH)
        del held
