"""Training on keeps what the old words have learnt, and holds back no other kind of training."""

import copy
import itertools
from pathlib import Path

import numpy as np
import pytest

from fastvec import Corpus, KeyedVectors, Word2Vec

MODES = [{"sg": sg, "hs": hs, "negative": 0 if hs else 5} for sg in (0, 1) for hs in (0, 1)]
modes = pytest.mark.parametrize("mode", MODES, ids=str)
TOPICS, TOPIC_WORDS = 10, 20


def topical_text(lines, seed, topics=TOPICS):
    """Each line has ten words of one topic. The word ``w`` belongs to the topic ``w // TOPIC_WORDS``."""
    rng = np.random.default_rng(seed)
    ids = rng.integers(topics, size=(lines, 1)) * TOPIC_WORDS + rng.integers(TOPIC_WORDS, size=(lines, 10))
    return ids.tolist()


def new_model(text=None, **options):
    return Word2Vec(text, **{"sg": 1, "vector_size": 16, "sample": 0, "epochs": 2, "workers": 1} | options)


def distance_moved(model, text, **options):
    """How far training on a copy takes the model's words, on average."""
    twin = copy.deepcopy(model)
    twin.train(text, **options)
    return np.linalg.norm(twin.wv.vectors - model.wv.vectors, axis=1).mean()


def assert_full_steps(model, text):
    assert distance_moved(model, text) == distance_moved(model, text, protect_old=False)


@modes
@pytest.mark.parametrize("update", [False, True])
def test_a_small_text_moves_old_words_far_less_than_it_moves_their_untrained_twins(mode, update):
    text, more = topical_text(24_000, 0), topical_text(4000, 1)
    model, twin = new_model(text, **mode), new_model(**mode)
    twin.build_vocab(text)
    twin.wv.vectors, twin._layer = model.wv.vectors, model._layer
    if update:
        model.build_vocab(more, update=True)
    assert 0 < distance_moved(model, more) < distance_moved(twin, more) / 2
    assert model.alpha == twin.alpha


@modes
def test_old_words_learn_a_new_use_in_proportion_to_it_and_new_words_at_once(mode):
    model, similarities = new_model(topical_text(12_000, 0), **mode), []
    old, new, target = TOPIC_WORDS, 1000, 2
    for lines in (20, 200, 2000):
        more = [[{0: old, 1: new}.get(word, word) for word in line] for line in topical_text(lines, 1, topics=1)]
        twin = copy.deepcopy(model)
        twin.build_vocab(more, update=True)
        twin.train(more, epochs=5)
        similarities.append(twin.wv.similarity(old, target))
        assert lines < 200 or twin.wv.most_similar(new)[0][0] <= TOPIC_WORDS
    assert model.wv.similarity(old, target) < similarities[0] < similarities[1] < similarities[2]
    assert similarities[2] > 0.7


def test_the_same_text_trains_again_at_the_full_rate():
    text = topical_text(6000, 0)
    model = new_model(text)
    for epoch in range(3):
        assert_full_steps(model, text[::-1])
        assert_full_steps(model, topical_text(5500, epoch + 1))
        model.build_vocab(text, update=True)
        assert_full_steps(model, text)
        model.train(text, epochs=1)


def test_a_text_in_batches_trains_at_the_full_rate():
    text, model = topical_text(9000, 0), new_model(epochs=1)
    model.build_vocab(text)
    for batch in [text[:6000], text[6000:8500], text[8500:]] * 2:
        assert_full_steps(model, batch)
        model.train(batch)


def test_new_words_and_rare_ones_take_full_steps_also_in_batches():
    model = new_model(topical_text(6000, 0) + [["rare", "scarce"]] * 20)
    more = [["new", "novel"]] * 1000
    model.build_vocab(more, update=True)
    for _ in range(2):
        assert_full_steps(model, more[:100])
        model.train(more[:100])
    assert_full_steps(model, [["rare", "scarce"]] * 2)


def test_vectors_lockf_holds_on_top_of_the_smaller_steps():
    model = new_model(topical_text(6000, 0))
    model.wv.vectors_lockf = np.zeros(1)
    assert distance_moved(model, topical_text(500, 1)) == 0


def test_a_saved_model_remembers_its_texts(tmp_path):
    text, more = topical_text(6000, 0), topical_text(500, 1, topics=11)
    model = new_model(text, sample=1e-3)
    for counted in (text, more):
        model.build_vocab(counted, update=True)
    model.save(tmp_path / "model")
    loaded = Word2Vec.load(tmp_path / "model")
    loaded.workers = 1
    assert distance_moved(loaded, more) == distance_moved(model, more) < distance_moved(model, more, protect_old=False)


def test_a_folder_without_a_history_trains_on():
    model = Word2Vec.load(Path(__file__).parents[1] / "saved/1/word2vec")
    more = [[*model.wv.index_to_key[:3], "sip"]] * 500
    model.build_vocab(more, update=True)
    assert distance_moved(model, more) > 0


def test_a_checkpoint_resumes_training_on(tmp_path):
    model, more = new_model(topical_text(6000, 0)), Corpus.from_tokens(topical_text(500, 1, topics=11))
    model.build_vocab(more, update=True)
    whole = copy.deepcopy(model)
    whole.train(more, epochs=3)
    with pytest.raises(ZeroDivisionError):
        model.train(more, epochs=3, checkpoint=tmp_path / "run", callbacks=[lambda model: 1 / (4 - len(model.losses))])
    model.train(more, epochs=3, checkpoint=tmp_path / "run")
    np.testing.assert_array_equal(model.wv.vectors, whole.wv.vectors)


@modes
def test_on_wikipedia_a_sixth_as_much_text_costs_the_old_words_next_to_nothing(data, mode):
    def scores(wv):
        analogies = wv.evaluate_word_analogies(data / "eval/en-analogies.txt", 30_000).accuracy
        return np.array([analogies, wv.evaluate_word_pairs(data / "eval/en-men3000.tsv").spearman[0]])

    lines = list(itertools.islice(Corpus.from_files(data / "en-wiki.txt.xz"), 120_000))
    is_later = [at % 7 == 0 or "guitar" in line for at, line in enumerate(lines)]
    first = Corpus.from_tokens(line for line, later in zip(lines, is_later, strict=True) if not later)
    more = Corpus.from_tokens(itertools.compress(lines, is_later))
    model = Word2Vec(first, **mode)
    old_words, before = list(model.wv.index_to_key), scores(model.wv)
    model.build_vocab(more, update=True)
    model.train(more)
    assert (before - scores(KeyedVectors.from_matrix(old_words, model.wv[old_words])) <= [0.02, 0.01]).all()
    assert {"bass", "guitars", "piano", "drums"} & {word for word, _ in model.wv.most_similar("guitar")}
