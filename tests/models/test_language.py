import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastvec
from fastvec import NNLM, Corpus, DivergenceError, InputError, NgramModel, TooLargeError
from fastvec.reference import language as reference
from fastvec.reference.word2vec import huffman_paths
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.neural import Layers, Network, NnlmSettings
from tests.strategies import WORDS, sentences

contexts = st.lists(st.sampled_from([*WORDS[:3], "unseen"]), max_size=6)
outputs = pytest.mark.parametrize("output", ["huffman", "softmax"])
SMALL = {"vector_size": 8, "hidden_size": 16, "min_count": 1, "epochs": 2}
models = pytest.mark.parametrize(
    "build",
    [NgramModel, lambda text: NNLM(text, **SMALL), lambda text: NNLM(text, output="softmax", **SMALL)],
    ids=["ngram", "tree", "softmax"],
)


@settings(max_examples=max(settings().max_examples, 150))
@given(
    sentences([*WORDS[:3], "<unk>"], most=30),
    st.integers(1, 5),
    st.sampled_from(["kneser-ney", "add-k", "mle"]),
    contexts,
)
def test_ngram_models_match_the_reference_and_sum_to_one(text, order, smoothing, context):
    model = NgramModel(text, order=order, smoothing=smoothing, k=0.3)
    expected = reference.NgramModel(text, model.vocabulary.words[1:], order, smoothing, 0.3)
    chances = model.distribution(context)
    assert (chances[0], chances.sum()) == pytest.approx((0, 1), abs=1e-5)
    np.testing.assert_allclose(chances[1:], expected.distribution(context), rtol=1e-5)
    ids = model.vocabulary.ids([*context, "</s>"])
    steps = [expected.distribution(context[:at])[(2 if word < 0 else word) - 1] for at, word in enumerate(ids)]
    assert math.exp(model.score(context)) == pytest.approx(math.prod(steps), rel=1e-4, abs=0)
    assert smoothing == "mle" or math.isfinite(model.perplexity([context, []]))


def test_estimated_discounts_match_the_reference_on_any_threads(rng, monkeypatch):
    monkeypatch.setattr(fastvec.models.smoothing, "TASK_NODES", 50)
    text = (400 ** rng.random((300, 9))).astype(int).tolist()
    model = NgramModel(text, min_count=2, workers=3)
    expected = reference.NgramModel(text, model.vocabulary.words[1:], 3, "kneser-ney")
    assert expected._discounts(3) != [0, 0.5, 1, 1.5]
    np.testing.assert_allclose(model.distribution(text[0][:2])[1:], expected.distribution(text[0][:2]), rtol=1e-5)


@outputs
@settings(max_examples=10)
@given(sentences(), contexts)
def test_nnlm_distributions_sum_to_one_and_give_the_score(output, text, context):
    model = NNLM(text, output=output, **SMALL)
    steps = [model.distribution(context[:at]) for at in range(len(context) + 1)]
    np.testing.assert_allclose(np.sum(steps, axis=1), 1)
    ids = model.vocabulary.ids([*context, "</s>"])
    expected = sum(math.log(step[2 if word < 0 else word]) for step, word in zip(steps, ids, strict=True))
    assert model.score(context) == pytest.approx(expected, rel=1e-4)


@models
def test_sentence_marks_strings_batches_and_saving(drinks, tmp_path, build):
    build(Corpus.from_texts(map(" ".join, drinks[:300]), split_sentences=True)).save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(loaded := fastvec.load(tmp_path / "model")))
    one, empty = loaded.score(["we", "drink"]), model.score([])
    texts = [
        "We drink!",
        "<s> we drink </s>",
        "",
        "<s> </s>",
        "We drink. We drink.",
        "we drink </s> <s> we drink",
        "we drink <s> we drink",
    ]
    np.testing.assert_allclose(model.score_batch(texts), [one, one, empty, empty, *[2 * one] * 3], rtol=1e-5)
    assert model.score("we <unk>") == model.score("we zebra")
    assert model.perplexity(["we drink", ""]) == pytest.approx(math.exp(-(one + empty) / 4), rel=1e-5)
    assert model.predict("we drink </s>") == model.predict("<s>") == model.predict([])
    assert model.score_batch([]).shape == (0,)
    with pytest.raises(InputError, match="no sentences"):
        model.perplexity([])
    with pytest.raises(InputError, match="one string"):
        model.perplexity("we drink")


def test_marks_in_the_training_text_are_not_doubled(drinks):
    marked = NgramModel([["<s>", *sentence, "</s>"] for sentence in drinks])
    np.testing.assert_array_equal(marked.distribution(["we"]), NgramModel(drinks).distribution(["we"]))


@outputs
def test_example_d(output):
    model = NNLM([["我", "愛", "北京", "天安門"]] * 200, context=3, vector_size=200, output=output)
    assert np.count_nonzero(model._layers.hidden.any(axis=1)) == 600
    assert model.predict(["我", "愛", "北京"], topn=1)[0][0] == "天安門"
    assert model.wv["北京"].shape == (200,)


@outputs
def test_example_e(drinks, output):
    model = NNLM(drinks, vector_size=16, hidden_size=32, output=output)
    assert [found[0][0] for found in model.wv.most_similar_batch(["drink", "guzzle"])] == ["guzzle", "drink"]


def plain_layers(layers, settings, outputs):
    width, units = settings.vector_size, settings.hidden_size
    hidden = layers.hidden.reshape(settings.context, -1, layers.hidden.shape[1])[:, :width, :units].reshape(-1, units)
    parts = layers.vectors[:, :width], hidden, layers.hidden_biases[0, :units], layers.outputs[:outputs, : units + 1]
    return [part.astype(float) for part in parts]


@pytest.mark.usefixtures("float_isa")
@outputs
@pytest.mark.parametrize(("width", "units", "dropout"), [(1, 1, 0), (7, 15, 0), (100, 16, 0.25), (33, 130, 0.5)])
def test_a_step_matches_the_reference(rng, output, width, units, dropout):
    options, counts = NnlmSettings(3, width, units, 1, output, 1, dropout, 0, 9, 1, 1), rng.integers(1, 50, size=21)
    tree = HuffmanTree.from_weights(counts[1:]) if output == "huffman" else None
    paths = tree and [
        (n[:size], [int(code) >> bit & 1 for bit in range(size)]) for n, size, code in zip(*tree.paths, strict=True)
    ]
    layers, size = Layers.start(counts, tree, options), 19 if tree else 20
    layers.outputs[:size, :units] = rng.normal(size=(size, units)) / units**0.5
    network, before = Network(layers, tree, options, 9), plain_layers(layers, options, size)
    contexts, words = rng.integers(21, size=(9, 3), dtype=np.int32), rng.integers(1, 21, size=9, dtype=np.int32)
    np.testing.assert_allclose(
        -network.log_probabilities(contexts, words), reference.nnlm(before, contexts, words - 1, paths)[0], rtol=1e-4
    )

    rate = 1e-3  # The tree's nodes move after every few examples, which a low rate hides.
    loss = network.step(contexts, words, rate, seed=5)
    kept = network._joined.reshape(9, 3, -1)[:, :, :width].reshape(9, -1) != 0, network._slopes[:, :units] != 0
    assert kept[0].mean() == pytest.approx(1 - dropout, abs=0.05)
    losses, gradients = reference.nnlm(before, contexts, words - 1, paths, [mask / (1 - dropout) for mask in kept])
    assert loss == pytest.approx(losses.sum(), rel=2e-3)
    for old, new, gradient in zip(before, plain_layers(layers, options, size), gradients, strict=True):
        np.testing.assert_allclose((old - new) / rate, gradient, atol=0.01 * abs(gradient).max())
    assert not layers.vectors[:, width:].any()
    assert padded.is_finite(layers.outputs)


@pytest.mark.parametrize("paths", [None, huffman_paths([5, 3, 2, 1])], ids=["softmax", "tree"])
def test_the_references_gradients_by_finite_differences(rng, paths):
    layers = [rng.normal(size=shape) for shape in [(4, 2), (6, 3), (3,), (4, 4)]]
    batch = rng.integers(4, size=(5, 3)), rng.integers(4, size=5), paths, (rng.random((5, 6)), rng.random((5, 3)))
    for layer, gradient in zip(layers, reference.nnlm(layers, *batch)[1], strict=True):
        for place in np.ndindex(layer.shape):
            sides = []
            for shift in (1e-6, -2e-6, 1e-6):
                layer[place] += shift
                sides.append(reference.nnlm(layers, *batch)[0].sum())
            assert (sides[0] - sides[1]) / 2e-6 == pytest.approx(gradient[place], abs=1e-6)


def test_validation_stops_early_and_keeps_the_best_epoch(drinks):
    valid = [sentence[::-1] for sentence in drinks[:50]]
    model = NNLM(drinks, valid=valid, **SMALL | {"epochs": 30})
    assert len(model.losses) == len(model.valid_perplexities) == 4
    assert model.perplexity(valid) == pytest.approx(model.valid_perplexities[0])


@outputs
@pytest.mark.parametrize("alpha", [5, 1e30])
def test_divergence_names_alpha(drinks, output, alpha):
    with pytest.raises(DivergenceError, match="alpha"):
        NNLM(drinks, output=output, alpha=alpha)


def test_limits():
    with pytest.raises(TooLargeError, match="huffman"):
        NNLM(Corpus.from_ids(np.arange(10**5)), min_count=1, output="softmax", batch_size=10**6)
    with pytest.raises(InputError, match="at most 32"):
        NgramModel([["a"]], order=33)


def read_arpa(path):
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    return {tuple(line[1].split(" ")): [*map(float, line[::2]), 0][:2] for line in lines if len(line) > 1}


@pytest.mark.parametrize("smoothing", ["kneser-ney", "add-k"])
def test_the_arpa_file_gives_the_same_scores(drinks, tmp_path, smoothing):
    model = NgramModel(drinks[:40], smoothing=smoothing)
    model.save_arpa(tmp_path / "model.arpa")
    table = read_arpa(tmp_path / "model.arpa")
    assert f"ngram 3={model.sizes[2]}\n" in (tmp_path / "model.arpa").read_text()

    def log10(ngram):
        return table[ngram][0] if ngram in table else table.get(ngram[:-1], (0, 0))[1] + log10(ngram[1:])

    words = ("<s>", *drinks[0][:3], "<unk>", "we", "tea", "</s>")
    expected = sum(log10(words[max(end - 3, 0) : end]) for end in range(2, len(words) + 1))
    assert model.score(words) == pytest.approx(expected * math.log(10), abs=1e-4)
    with pytest.raises(InputError, match="cannot be written"):
        NgramModel([["a b"]]).save_arpa(tmp_path / "model.arpa")
    assert read_arpa(tmp_path / "model.arpa") == table


def test_an_nnlm_with_added_vectors_does_not_replace_a_good_save(drinks, tmp_path):
    model = NNLM(drinks[:50], vector_size=4, hidden_size=4, epochs=1)
    model.save(tmp_path / "model")
    model.wv.add_vector("sip", np.ones(4))
    with pytest.raises(InputError, match=r"wv\.save"):
        model.save(tmp_path / "model")
    assert "sip" not in NNLM.load(tmp_path / "model").wv


PIECES = st.sampled_from([*"abÉé e\u0301İ'’_.!。北\u00a0\u00ad\n\0", " ", " ", "<s>", "</S>", "<unk>", "x" * 17, "a—b"])
TEXTS = st.lists(st.lists(PIECES, max_size=14).map("".join), max_size=8)


@settings(max_examples=300)
@given(TEXTS, TEXTS, st.sampled_from(["words", "words+punct", "chars", "whitespace"]), st.booleans(), st.booleans())
def test_strings_score_as_their_corpus_does(seen, new, name, lowercase, split_sentences):
    tokenizer = fastvec.Tokenizer.create(name, lowercase, split_sentences)
    model = NgramModel(Corpus.from_texts(["a b é", *seen], tokenizer=tokenizer))
    expected = model.score_batch(Corpus.from_texts(seen + new, tokenizer=tokenizer, vocabulary=()))
    np.testing.assert_array_equal(model.score_batch(seen + new), expected)


def test_a_word_that_the_tokeniser_would_cut_matches_no_string():
    model = NgramModel([["a\u00a0b", "a", "b", 7, "\ud800"]])
    assert model.score("a\u00a0b 7 ") == model.score(["a", "b", 7])


@pytest.mark.parametrize("kind", [NgramModel, NNLM])
def test_many_strings_keep_their_order_on_threads_and_after_pickling(kind, drinks):
    model, texts = kind(drinks[:200]), list(map(" ".join, drinks))
    np.testing.assert_allclose(scores := model.score_batch(iter(texts), workers=3), model.score_batch(drinks), 1e-5)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).score_batch(texts), scores, 1e-5)
