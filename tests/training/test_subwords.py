import itertools

import numpy as np
import pytest

from benchmarks import planted
from fastvec import Corpus, FastText
from fastvec.reference import fasttext as reference
from fastvec.reference.word2vec import Model
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import subwords, threads
from fastvec.training.windows.compacting import compact_parts
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.job import Job, Weights
from tests.training.test_kernels import MODES, WORDS, paths_of, sampler_for, windows_of

NGRAMS, STRETCH, RATE = 25, 12, 0.05


@pytest.fixture
def composition(rng):
    """Some words have no n-gram, and some have one twice."""
    offsets = np.append(0, rng.integers(6, size=WORDS).cumsum())
    return Composition.of_ngrams(offsets, rng.integers(NGRAMS, size=offsets[-1]))


def parts_of(composition):
    return [rows.tolist() for rows in np.split(composition.rows, composition.offsets[1:-1])]


def gains_of(plan, curvature, visit_rates):
    """For each word that the windows span, the last one to appear first."""
    positions = np.arange(plan.first, plan.last)
    low, high = (positions - plan.reach[positions, 0]).min(), (positions + plan.reach[positions, 1]).max()
    gains = {}
    for word in reversed(dict.fromkeys(plan.words[low : high + 1].tolist())):
        visits = np.count_nonzero(plan.words[positions] == word)
        bounds = curvature.along, curvature.least, min(curvature.most, curvature.least * visits)
        gains[word] = visits * visit_rates[word] * np.array(bounds)
    return gains


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize(("width", "has_lockf"), [(7, False), (100, True), (240, False)])
def test_stretches_are_trained_as_the_reference_does(rng, composition, monkeypatch, mode, width, has_lockf):
    monkeypatch.setattr(subwords, "MOST_POSITIONS", STRETCH)
    counts, parts = 1000 // np.arange(1, WORDS + 1), parts_of(composition)
    sentences = [rng.integers(WORDS, size=length) for length in (30, 1, 9)]
    sampler = sampler_for(sentences, counts, sample=0, vector_size=width, **mode)
    tree, plan = HuffmanTree.from_weights(counts) if mode["hs"] else None, sampler.plan(5, 2, 38)
    lockf = rng.choice([0, 0.5, 1], WORDS).astype(np.float32) if has_lockf else None
    job = Job(sampler, tree and tree.paths, lockf, 40, 0, composition)
    start = [rng.normal(size=(rows, width)).astype(np.float32) / width**0.25 for rows in (WORDS + NGRAMS, WORDS, WORDS)]
    weights = Weights(*map(padded.aligned_copy, start))
    trainer = subwords.trainer_for(job, weights, job.tree, lockf, composition)

    noise, curvature, loss = (
        itertools.cycle(plan.noise.tolist()),
        trainer.curvature(plan._replace(last=plan.first + STRETCH)),
        0,
    )
    model = Model(*(matrix.astype(float) for matrix in start), tree and paths_of(tree), noise, lockf)
    visit_rates = RATE * sampler.context_size * (np.ones(WORDS) if lockf is None else lockf)
    for first in range(plan.first, plan.last, STRETCH):
        part = plan._replace(first=first, last=min(first + STRETCH, plan.last))
        windows = windows_of(part)
        *rows, lost = reference.train_stretch(model, parts, windows, [RATE] * len(windows), mode["sg"])
        reference.scatter(
            model.inputs, parts, *rows, curvature.direction[:width], gains_of(part, curvature, visit_rates)
        )
        loss += lost

    assert trainer.train(plan, RATE, RATE)[0].total == pytest.approx(loss, rel=1e-4)
    for actual, expected in zip(weights, (model.inputs, model.nodes, model.outputs), strict=True):
        np.testing.assert_allclose(actual[:, :width], expected, rtol=1e-3, atol=1e-4)
        assert not actual[:, width:].any()
    assert not np.allclose(weights.inputs[WORDS:, :width], start[0][WORDS:])


def test_a_compacted_composition_has_the_same_parts(composition):
    words = np.array([0, 3, 4, 29])
    rows, compacted = compact_parts(words, composition)
    assert [rows[own].tolist() for own in parts_of(compacted)] == [parts_of(composition)[word] for word in words]


def test_sharing_is_how_far_other_words_move_a_word(rng, composition):
    shares, has = rng.dirichlet(np.ones(WORDS)), np.zeros((WORDS, WORDS + NGRAMS))
    for word, rows in enumerate(parts_of(composition)):
        np.add.at(has[word], rows, 1)
    moves = has @ has.T / has.sum(axis=1, keepdims=True) - np.eye(WORDS)
    assert composition.sharing(shares) == pytest.approx(shares @ moves @ shares)


def test_fewer_threads_train_the_more_ngrams_the_words_share(composition):
    sampler, corpus = sampler_for([np.arange(WORDS)], np.ones(WORDS, np.int64)), Corpus.from_tokens([["tea"]])
    workers = [
        threads.ThreadsBackend(Job(sampler, None, None, 10**8, 0, parts), corpus, None, 16).workers
        for parts in (None, composition)
    ]
    assert workers == [16, 1]


@pytest.mark.parametrize("options", [{"workers": 1}, {"workers": 4}, {"deterministic": True}], ids=str)
def test_words_that_share_most_ngrams_do_not_diverge(rng, options):
    lines = rng.integers(100, size=(2000, 20)) * 10 + rng.integers(10, size=(2000, 1))
    names = [f"catalogue_item{number:04}" for number in rng.permutation(1000)]
    model = FastText([[names[at] for at in line] for line in lines], sg=1, hs=1, negative=0, vector_size=16, **options)
    assert model.losses[-1] < 0.9 * np.log(1000)


def test_a_young_run_on_ids_that_share_few_ngrams_does_not_diverge():
    """They share as little as the words of a language, so their stretches would be long."""
    lines = [[f"{node * 7919 % 5000:04}" for node in walk] for walk in planted.walks(10_000).sentences]
    assert FastText(lines, sg=1, alpha=0.1, epochs=1, workers=1).losses[-1] < 2.8
