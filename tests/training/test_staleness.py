"""More threads must not give worse vectors."""

import functools

import numpy as np
import pytest

from benchmarks import planted
from benchmarks.turns import run_in_turns
from fastvec import Corpus, GloVe, Word2Vec
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import hot_rows, job, rounds, staleness, threads
from tests.training.test_kernels import sampler_of

SKIP_GRAM_TREE = {"sg": 1, "hs": 1, "negative": 0}
CASES = {
    "topics": (planted.topics, {}),
    "faint topics": (lambda: planted.topics(30_000, share=0.13), {"vector_size": 32}),
    "walks": (lambda: planted.walks(12_000, 1200), {"sg": 1, "vector_size": 32}),
    "baskets": (planted.baskets, {"sg": 1}),
    "a high rate": (planted.CORPORA["walks, alpha 0.25"], SKIP_GRAM_TREE),
}


@functools.cache
def case(name):
    make, options = CASES[name]
    text = make()
    corpus = Corpus.from_tokens(text.sentences)

    def score(model=Word2Vec, **changes):
        wv = model(corpus, **(text.options | options if model is Word2Vec else {}) | changes).wv
        return text.score(wv.index_to_key, wv.vectors)

    return score, score(workers=1)


@pytest.mark.parametrize("name", CASES)
class TestAsGoodAsOneThread:
    @pytest.mark.parametrize("workers", [2, 16, 64])
    def test_real_threads(self, name, workers):
        score, alone = case(name)
        assert score(workers=workers) > alone - 0.04 > 0.7

    @pytest.mark.parametrize("workers", [4, 64])
    def test_threads_stepped_in_turn(self, monkeypatch, name, workers):
        score, alone = case(name)
        monkeypatch.setattr(threads.ThreadsBackend, "run", run_in_turns)
        assert score(workers=workers) > alone - 0.04

    def test_deterministic(self, name):
        score, alone = case(name)
        assert score(deterministic=True) > alone - 0.04


def test_partitions_that_share_rounds_are_as_good_as_one_thread(monkeypatch):
    score, alone = case("faint topics")
    monkeypatch.setattr(rounds, "CHUNK_TOKENS", 1024)
    sizes, run_round = set(), rounds.RoundsBackend._round

    def recorded(self, work, current):
        sizes.add(len(current.partitions))
        run_round(self, work, current)

    monkeypatch.setattr(rounds.RoundsBackend, "_round", recorded)
    assert score(deterministic=True) > alone - 0.04
    assert {2, 4, 8} <= sizes


def test_glove_on_many_threads_is_as_good_as_on_one(monkeypatch):
    monkeypatch.setattr("fastvec.models.glove.TASK_WORK", 1 << 15)
    score, _ = case("baskets")
    assert score(GloVe, vector_size=32, workers=16) > score(GloVe, vector_size=32, workers=1) - 0.03 > 0.8


def job_and_weights(rng, scale, **options):
    counts, settings = 10**6 // np.arange(1, 2001), Word2Vec(vector_size=16, **options).settings
    tree = HuffmanTree.from_weights(counts) if settings.hs else None
    work = job.Job(sampler_of(counts, 50, settings), tree and tree.paths, None, 10**7, 0)
    return work, job.Weights(*(padded.aligned_copy(rng.normal(1, size=(len(each), 16)) * scale) for each in work.loads))


def test_the_curvature_is_that_of_the_loss(rng):
    work, weights = job_and_weights(rng, 0.1, **SKIP_GRAM_TREE)
    curvature, inputs = staleness.Probe(work).measure(weights)[1], weights.inputs
    values, vectors = np.linalg.eigh(0.25 * (inputs.T * work.sampler.centre_shares) @ inputs)
    assert abs(curvature.direction @ vectors[:, -1]) > 0.99
    np.testing.assert_allclose(curvature[1:4], [values[-1], values[:-1].sum() / 16, values[:-1].sum()], rtol=0.15)


def test_copies_begin_as_the_run_ages_and_are_merged_sooner_for_larger_rows_or_rates(rng):
    def often_merged(scale=0.3, position=10**6, **options):
        schedule = hot_rows.HotRows(*job_and_weights(rng, scale, **SKIP_GRAM_TREE | options), 4).schedules(0, position)[
            1
        ]
        return schedule.due[2], schedule.due[-1]

    assert often_merged(position=0) == (0, 0)
    assert 0 < often_merged(position=10**5)[1] < often_merged()[1]
    assert often_merged(alpha=0.005)[0] < often_merged()[0]
    assert often_merged(scale=0.1)[0] < often_merged()[0]


@pytest.mark.parametrize("run", [{"workers": 64}, {"deterministic": True}], ids=str)
def test_training_on_with_words_that_were_rare_is_as_good_as_on_one_thread(rng, monkeypatch, run):
    """What is hot in the new text must decide, not what the model has counted."""
    monkeypatch.setattr(rounds, "CHUNK_TOKENS", 2048)
    text, old = planted.topics(30_000, share=0.15), (rng.zipf(1.2, size=(50_000, 20)) % 5000 + 200).tolist()
    scores = []
    for options in ({"workers": 1}, run):
        model = Word2Vec(vector_size=32, sample=0, **SKIP_GRAM_TREE | options)
        model.build_vocab(old + text.sentences[:200])
        model.train(text.sentences)
        scores.append(text.score(range(200), model.wv[list(range(200))]))
    assert scores[1] > scores[0] - 0.04 > 0.7


def test_a_text_without_the_commonest_word_still_has_hot_rows(rng):
    work, weights = job_and_weights(rng, 0.3)
    usual = hot_rows.HotRows(work, weights, 16).most_rows
    work.loads[0][0] = 0
    assert hot_rows.HotRows(work, weights, 16).most_rows == usual != [0, 0, 0]
