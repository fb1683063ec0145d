import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec import Word2Vec
from fastvec._kernels.training import sampling as sampling_kernel
from fastvec._kernels.training import sgd
from fastvec.reference import word2vec as reference
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import hot_rows, job, sampling, staleness

WORDS = 30
MODES = [{"sg": sg, "hs": hs, "negative": negative} for sg in (0, 1) for hs, negative in ((1, 0), (0, 5), (1, 3))]


def paths_of(tree):
    return [
        (nodes[:length].tolist(), [int(code) >> bit & 1 for bit in range(length)])
        for nodes, length, code in zip(*tree.paths, strict=True)
    ]


def windows_of(plan):
    words, inputs = plan.words.tolist(), plan.inputs.tolist()
    return [
        (words[at], inputs[at - plan.reach[at, 0] : at] + inputs[at + 1 : at + 1 + plan.reach[at, 1]])
        for at in range(plan.first, plan.last)
    ]


def sampler_of(counts, longest_sentence, settings):
    keep, noise = sampling.keep_probabilities(counts, settings.sample), sampling.noise_probabilities(counts, 0.75)
    return sampling.Sampler(np.arange(len(counts)), counts, keep, sampling.Noise(noise), longest_sentence, settings)


def sampler_for(sentences, counts, **options):
    ids, offsets = np.concatenate(sentences).astype(np.int32), np.cumsum([0, *map(len, sentences)])
    sampler = sampler_of(counts, np.diff(offsets).max(), Word2Vec(**options).settings)
    sampler.text = sampling.Text(ids, offsets)
    sampler.plan = functools.partial(sampler.plan, sampler.text)
    return sampler


def check_against_reference(
    rng, lengths=(14, 1, 5), pieces=3, scale=1.0, counts=None, lockf=None, frozen=False, input_rows=None, **options
):
    counts = 1000 // np.arange(1, WORDS + 1) if counts is None else counts
    sampler = sampler_for([rng.integers(WORDS, size=length) for length in lengths], counts, sample=0, **options)
    settings, width = sampler.settings, sampler.settings.vector_size
    tree = HuffmanTree.from_weights(counts) if settings.hs else None
    start = [rng.normal(size=(WORDS, width)).astype(np.float32) * scale / width**0.25 for _ in range(3)]
    weights, plan = job.Weights(*map(padded.aligned_copy, start)), sampler.plan(5, 0, sum(lengths))
    plan = plan if input_rows is None else plan._replace(inputs=input_rows[plan.words])
    worker = job.Trainer(weights, tree and tree.paths, lockf, settings, frozen_outputs=frozen)
    noise, next_noise = itertools.cycle(plan.noise.tolist()), 0
    for span in np.array_split(np.arange(plan.first, plan.last), pieces):
        piece = plan._replace(first=span[0], last=span[-1] + 1)
        model = reference.Model(
            *(w[:, :width].astype(float) for w in weights), tree and paths_of(tree), noise, lockf, frozen
        )
        rates = np.linspace(0.02, 0.01, len(span), endpoint=False)
        loss = model.train(windows_of(piece), rates, settings.sg, settings.cbow_mean)
        kernel_loss, next_noise = worker.train(piece, 0.02, 0.01, next_noise)
        assert kernel_loss.total == pytest.approx(loss, rel=1e-4)
        sizes = [len(context) for _, context in windows_of(piece)]
        assert kernel_loss.predictions == (sum(sizes) if settings.sg else np.count_nonzero(sizes))
        for actual, expected in zip(weights, (model.inputs, model.nodes, model.outputs), strict=True):
            np.testing.assert_allclose(actual[:, :width], expected, rtol=1e-4, atol=2e-5 * scale)
            assert not actual[:, width:].any()
    assert not np.allclose(weights.inputs[:, :width], start[0])


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("mode", MODES, ids=str)
class TestSteps:
    def test_every_width(self, rng, mode):
        for width in [*range(1, 41), 64, 80, 96, 100, 127, 300]:
            check_against_reference(rng, vector_size=width, **mode)

    def test_one_window_at_a_time(self, rng, mode):
        check_against_reference(rng, pieces=20, **mode)

    def test_frozen_and_slowed_inputs(self, rng, mode):
        check_against_reference(rng, lockf=rng.choice(np.float32([0, 0.5, 1]), WORDS), **mode)

    def test_inputs_that_are_not_the_words(self, rng, mode):
        check_against_reference(rng, input_rows=rng.integers(WORDS, size=WORDS, dtype=np.int32), **mode)

    def test_frozen_outputs(self, rng, mode):
        check_against_reference(rng, frozen=True, **mode)

    def test_long_windows(self, rng, mode):
        check_against_reference(rng, lengths=(40,), window=500, vector_size=20, scale=0.3, **mode)

    def test_summed_context_and_saturated_scores(self, rng, mode):
        check_against_reference(rng, cbow_mean=0, scale=5, pieces=10, **mode)

    def test_many_negatives_and_a_deep_tree(self, rng, mode):
        mode = mode | {"negative": mode["negative"] and 130}
        check_against_reference(rng, counts=2 ** np.arange(WORDS, 0, -1), vector_size=9, scale=0.3, **mode)


@pytest.mark.usefixtures("float_isa")
@pytest.mark.parametrize("gains", [(0, 0, 0), (2, 0.01, 0.3), (0.5, 0.3, 40)])
def test_merging_matches_the_reference(rng, gains):
    merged, others, change = (padded.aligned_copy(each) for each in rng.normal(size=(3, 6, 37)))
    direction = padded.aligned_copy(np.full((1, 37), 37**-0.5))[0]
    others[0], others[4], change[1], change[2] = 0, direction, 2 * others[1], -others[2]
    change[3] += others[3] / 2
    rates, shared = np.linspace(0.5, 2, 6, dtype=np.float32), padded.aligned_copy(merged)
    own, base = (room := padded.aligned_zeros(12, 37)).reshape(2, 6, -1)
    matrices = [sgd.ThreadMatrix(shared, room), *[sgd.ThreadMatrix(shared[:0], room[:0])] * 2]
    matrices[0].follow(hot_rows.Schedule(np.array([6]), rates, staleness.Curvature(direction, *gains, 0)))
    shared += others
    own += change
    expected = [
        reference.merge(*three, direction, np.multiply(gains, rate))
        for *three, rate in zip(shared, own, base, rates, strict=True)
    ]
    sgd.Trainer(matrices, None, None, room, Word2Vec().settings, False).merge()
    for actual in (shared, own, base):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


@given(
    st.lists(st.lists(st.integers(0, 5), max_size=40), min_size=1, max_size=6),
    st.sampled_from([1, 2, 5, 600, 2**31 - 1]),
    st.integers(1, 50),
    st.booleans(),
)
def test_any_split_of_the_corpus_plans_the_same_windows(sentences, window, task, shrink):
    counts = np.array([500, 100, 20, 5])  # The ids 4 and 5 are unknown.
    sampler = sampler_for(sentences, counts, window=window, shrink_windows=shrink, sample=0.02)
    tokens = sum(map(len, sentences))
    plans = [sampler.plan(9, start, min(start + task, tokens)) for start in range(0, tokens, task)]
    expected = reference.windows(sentences, sampling.keep_probabilities(counts, 0.02), window, 9, shrink)
    assert [window for plan in plans for window in windows_of(plan)] == expected


def test_subsampling_and_reach_have_the_stated_distributions():
    counts = np.array([90_000, 9_000, 1_000])
    plan = sampler_for([np.repeat([0, 1, 2], counts)], counts, sample=0.01).plan(3, 0, counts.sum())
    expected = np.minimum(np.sqrt(1000 / counts) + 1000 / counts, 1)
    np.testing.assert_allclose(np.bincount(plan.words) / counts, expected, rtol=0.04)
    np.testing.assert_allclose(np.bincount(plan.reach[5:, 0]) / len(plan.words), [0, *[0.2] * 5], atol=0.015)


@given(st.lists(st.integers(1, 10**12), min_size=1, max_size=50))
def test_the_alias_table_holds_the_noise_distribution(counts):
    expected = np.array(counts) ** 0.75 / (np.array(counts) ** 0.75).sum()
    table = sampling_kernel.alias_table(sampling.noise_probabilities(np.array(counts), 0.75))
    own = table[:, 0] / 2**32
    np.testing.assert_allclose(
        (own + np.bincount(table[:, 1], 1 - own, len(counts))) / len(counts), expected, atol=1e-9
    )


def test_noise_follows_the_table():
    chances = np.array([0.6, 0.25, 0.1, 0.05])
    noise = sampling_kernel.draw_noise(sampling_kernel.alias_table(chances), 40_001, 5, 16, 4, 1)
    np.testing.assert_allclose(np.bincount(noise.ravel()) / noise.size, chances, atol=0.01)


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=60))
def test_the_tree_is_optimal_complete_and_numbered_hottest_first(counts):
    counts, rng = np.array(counts, float), np.random.default_rng(0)
    tree = HuffmanTree.from_weights(counts)
    assert counts @ tree.paths.lengths == counts @ [len(nodes) for nodes, _ in reference.huffman_paths(counts)]
    nodes = rng.normal(size=(len(counts) - 1, 4))
    assert reference.leaf_probabilities(rng.normal(size=4), nodes, paths_of(tree)).sum() == pytest.approx(1)
    assert tree.paths.node_weights(counts)[0] == counts.sum()
    assert (np.diff(tree.paths.node_weights(counts)) <= 0).all()


def test_extreme_counts_keep_paths_short_enough_and_broken_links_are_refused():
    assert HuffmanTree.from_weights(1.62 ** np.arange(200)).paths.lengths.max() <= 64
    for links in ([0, 0, -1], [0, 1, 2, -1, 3], [0, 1, 9]):
        with pytest.raises(ValueError, match="tree"):
            HuffmanTree(np.array(links))
