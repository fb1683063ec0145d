import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._kernels.training import sampling as sampling_kernel
from fastvec.reference import fasttext as subword_reference
from fastvec.reference import word2vec as reference
from fastvec.training import padded, seeds
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import job, sampling
from fastvec.training.windows.composition import Composition
from fastvec.training.windows.cuda import damping, trainer
from fastvec.training.windows.cuda import sampling as cuda_sampling
from tests.training.test_kernels import MODES, paths_of, sampler_for, windows_of
from tests.training.test_subwords import parts_of

WORDS, NGRAMS = 150, 60


def on_host(plan):
    return sampling.Plan(plan.words.get(), plan.words.get(), plan.reach.get(), plan.first, plan.last, plan.noise.get())


def random_composition(rng):
    """Some words have no n-gram, and some have one twice."""
    offsets = np.append(0, rng.integers(12, size=WORDS).cumsum())
    return Composition.of_ngrams(offsets, rng.integers(NGRAMS, size=offsets[-1]))


class Case:
    """A short text, with random weights on the device and in the reference."""

    def __init__(self, cupy, rng, lengths=(14, 1, 25), scale=1.0, counts=None, lockf=None, composition=None, **options):
        counts = 1000 // np.arange(1, WORDS + 1) if counts is None else counts
        sentences = [rng.permutation(WORDS)[:20][rng.integers(20, size=length)] for length in lengths]
        sampler = sampler_for(sentences, counts, sample=0, **options)
        self.cupy, self.settings, self.scale, self.composition = cupy, sampler.settings, scale, composition
        self.width, tree = self.settings.vector_size, HuffmanTree.from_weights(counts) if self.settings.hs else None
        sizes = WORDS + NGRAMS * bool(composition), (WORDS - 1) * self.settings.hs, WORDS
        self.start = [
            (rng.normal(size=(size, self.width)) * scale / self.width**0.25).astype(np.float32) for size in sizes
        ]
        self.job = job.Job(sampler, tree and tree.paths, lockf, sum(lengths), 0, composition)
        weights = job.Weights(*map(padded.aligned_copy, self.start))
        self.trainer = trainer.CudaTrainer(weights, self.job.tree, lockf, composition, self.settings)
        self.plan = cuda_sampling.CudaSampler(sampler, sampler.text).plan(5, 0, sum(lengths))
        # The reference and the kernel take a word that stands twice in one set in different orders.
        noise = rng.random((int(self.plan.blocks[-1]), WORDS)).argsort(axis=1)[:, : self.settings.negative]
        self.plan = self.plan._replace(noise=cupy.asarray(noise.astype(np.int32, order="C")))
        self.windows = windows_of(on_host(self.plan))
        matrices = (matrix.astype(float) for matrix in self.start)
        self.model = reference.Model(*matrices, tree and paths_of(tree), iter(noise), lockf)

    def train(self, teams, rates, shares=(1, 1, 1), copied_inputs=31):
        shares = [self.cupy.full(len(m), share, np.float32) for m, share in zip(self.start, shares, strict=True)]
        schedule = trainer.Schedule(teams, 8, min(copied_inputs, self.trainer.most_copied_inputs))
        return self.trainer.train(self.plan, schedule, shares, rates)

    def _reference_step(self, window, rate):
        mode = self.settings.sg, self.settings.cbow_mean
        if not self.composition:
            return self.model.train([window], [rate], *mode)
        parts = parts_of(self.composition)
        before, after, loss = subword_reference.train_stretch(self.model, parts, [window], [rate], *mode)
        for word in set(window[1]):
            np.add.at(self.model.inputs, parts[word], after[word] - before[word])
        return loss

    def train_reference(self, rates):
        """The device takes CBOW's windows one at a time."""
        return sum(self._reference_step(window, rate) for window, rate in zip(self.windows, rates, strict=True))

    def weights(self):
        matrices = [matrix.get() for matrix in self.trainer.weights]
        assert not any(matrix[:, self.width :].any() for matrix in matrices)
        return [matrix[:, : self.width] for matrix in matrices]

    def check(self, copied_inputs=31):
        expected_loss = self.train_reference(np.linspace(0.02, 0.01, len(self.windows), endpoint=False))
        loss = self.train(1, (0.02, 0.01), copied_inputs=copied_inputs)
        assert loss.total == pytest.approx(expected_loss, rel=1e-4)
        sizes = [len(context) for _, context in self.windows]
        assert loss.predictions == (sum(sizes) if self.settings.sg else np.count_nonzero(sizes))
        expected = self.model.inputs, self.model.nodes, self.model.outputs
        for actual, matrix in zip(self.weights(), expected, strict=True):
            np.testing.assert_allclose(actual, matrix, rtol=1e-4, atol=2e-5 * self.scale)
        assert not np.allclose(self.weights()[0], self.start[0])


@pytest.mark.parametrize("mode", MODES, ids=str)
class TestSteps:
    @pytest.mark.parametrize("width", [1, 7, 128, 129, 300, trainer.MAX_VECTOR_SIZE])
    def test_widths(self, cupy, rng, mode, width):
        Case(cupy, rng, vector_size=width, scale=0.5 if width > 1000 else 1, **mode).check()

    def test_frozen_and_slowed_inputs(self, cupy, cuda_isa, rng, mode):
        Case(cupy, rng, lockf=rng.choice(np.float32([0, 0.5, 1]), WORDS), **mode).check()

    @pytest.mark.parametrize("copied_inputs", [0, 3])
    def test_windows_that_reach_past_the_copied_inputs(self, cupy, rng, mode, copied_inputs):
        Case(cupy, rng, **mode).check(copied_inputs)

    def test_subwords(self, cupy, rng, mode):
        """Without copies, and with one step for each window, a word's parts take its change when the reference's do."""
        mode = mode | {"window": 3, "negative": 0 if mode["hs"] else 5}
        lockf = rng.choice(np.float32([0, 0.5, 1]), WORDS)
        Case(cupy, rng, composition=random_composition(rng), lockf=lockf, **mode).check(copied_inputs=0)

    def test_long_windows(self, cupy, rng, mode):
        Case(cupy, rng, lengths=(40,), window=500, scale=0.3, **mode).check()

    def test_summed_context_and_saturated_scores(self, cupy, rng, mode):
        Case(cupy, rng, lengths=(7,), cbow_mean=0, scale=5, **mode).check()

    def test_many_negatives_and_a_deep_tree(self, cupy, rng, mode, monkeypatch):
        monkeypatch.setattr(reference, "BLOCK_NOISE", 130)
        counts = 2 ** np.maximum(np.arange(40, 40 - WORDS, -1), 0)
        Case(
            cupy, rng, counts=counts, vector_size=9, scale=0.3, **mode | {"negative": mode["negative"] and 130}
        ).check()

    @pytest.mark.parametrize("teams", [3, 64, 1000])
    @pytest.mark.parametrize("has_subwords", [False, True])
    def test_many_teams_take_each_window_once_and_lose_no_update(self, cupy, rng, mode, teams, has_subwords):
        """At so low a rate the order of the updates does not matter."""
        composition, shares = random_composition(rng) if has_subwords else None, (0.75, 0.5, 0.25)
        case = Case(cupy, rng, lengths=(150, 1, 2, 100), composition=composition, **mode)
        expected_loss, loss = case.train_reference([1e-4] * len(case.windows)), case.train(teams, (1e-4, 1e-4), shares)
        assert loss.total == pytest.approx(expected_loss, rel=0.02)
        expected = case.model.inputs, case.model.nodes, case.model.outputs
        for start, share, actual, after in zip(case.start, shares, case.weights(), expected, strict=True):
            change = share * (after - start)
            assert np.linalg.norm(actual - start - change) <= 0.03 * np.linalg.norm(change)


@pytest.mark.usefixtures("cupy")
@given(
    st.lists(st.lists(st.integers(0, 5), max_size=40), min_size=1, max_size=6),
    st.sampled_from([1, 2, 5, 600, 2**31 - 1]),
    st.integers(5, 50),
    st.booleans(),
)
def test_any_split_of_the_corpus_plans_the_references_windows(sentences, window, task, shrink):
    counts, seed = np.array([500, 100, 20, 5]), 2**64 - 9  # The ids 4 and 5 are unknown.
    sampler = sampler_for(sentences, counts, window=window, shrink_windows=shrink, sample=0.02)
    tokens, planner = sum(map(len, sentences)), cuda_sampling.CudaSampler(sampler, sampler.text)
    plans = [planner.plan(seed, start, min(start + task, tokens)) for start in range(0, tokens, task)]
    expected = reference.windows(sentences, sampling.keep_probabilities(counts, 0.02), window, seed, shrink)
    assert [window for plan in plans for window in windows_of(on_host(plan))] == expected


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("resident_share", [0, 0.25])
def test_the_noise_is_what_the_cpu_draws_wherever_the_text_is_kept(rng, monkeypatch, resident_share):
    monkeypatch.setattr(cuda_sampling, "MAX_RESIDENT_SHARE", resident_share)
    sampler = sampler_for([rng.integers(WORDS, size=3000)], 1000 // np.arange(1, WORDS + 1), sample=0)
    noise = cuda_sampling.CudaSampler(sampler, sampler.text).plan(3, 10, 3000).noise.get()
    table = sampler.noise.alias_table
    np.testing.assert_array_equal(noise, sampling_kernel.draw_noise(table, 2990, 5, 1, 1, seeds.of_position(3, 10)))


def test_the_loads_of_a_span_are_those_that_the_cpu_finds(cupy, rng):
    case = Case(cupy, rng, composition=random_composition(rng), hs=1, negative=3)
    centres = np.bincount([word for word, _ in case.windows], minlength=WORDS) / len(case.windows)
    sampler = case.job.sampler
    inputs, *outputs = job.row_loads(sampler, centres, case.job.tree.node_weights(centres), sampler.noise.shares)
    loads = damping.Damping(case.job, case.trainer).loads(case.plan)
    for actual, expected in zip(loads, [case.composition.spread(inputs), *outputs], strict=True):
        np.testing.assert_allclose(actual.get(), expected, rtol=1e-5)


@pytest.mark.parametrize("teams", [1, 7, 2000])
def test_damped_teams_correct_as_much_together_as_one_after_another(cupy, teams):
    gains = np.array([0, 1e-6, 0.01, 1, 50])
    shares, left = damping.damped_shares(cupy.asarray(gains), teams).get(), np.exp(-gains)
    np.testing.assert_allclose(teams * shares * (1 - left), 1 - left**teams, rtol=1e-5)
    assert shares[0] == pytest.approx(1)
