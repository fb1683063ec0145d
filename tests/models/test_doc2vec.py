import itertools
import pickle

import numpy as np
import pytest

import fastvec
from fastvec import Corpus, DivergenceError, Doc2Vec, InputError, TaggedDocument
from fastvec.reference import doc2vec as tagged_reference
from fastvec.reference import word2vec as reference
from fastvec.sklearn import Doc2VecVectorizer
from fastvec.training import padded
from fastvec.training.huffman import HuffmanTree
from fastvec.training.windows import job
from fastvec.training.windows.tags import Tags
from tests.training.test_kernels import MODES, WORDS, paths_of, sampler_for, windows_of

TAGS = 9
FORMS = [{"dm": 1}, {"dm": 1, "dm_mean": 0, "hs": 1, "negative": 0}, {"dm": 0}, {"dm": 0, "dbow_words": 1, "hs": 1}]


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize(
    ("alone", "use", "width"), [(0, "train", 7), (1, "train", 70), (0, "lockf", 33), (0, "infer", 100)]
)
def test_the_step_matches_the_reference(float_isa, rng, mode, alone, use, width):
    counts, lengths, tag_lists = (
        1000 // np.arange(1, WORDS + 1),
        (9, 1, 0, 6, 4),
        [[3], [0, 5], [1], [], list(range(8))],
    )
    mode, is_frozen = mode | ({"sg": 0} if use == "infer" else {}), use == "infer"
    tag_lists = [[2]] * len(lengths) if is_frozen else tag_lists
    sampler = sampler_for([rng.integers(WORDS, size=n) for n in lengths], counts, sample=0, vector_size=width, **mode)
    tree = HuffmanTree.from_weights(counts) if mode["hs"] else None
    start = [rng.normal(size=(rows, width)).astype(np.float32) / width**0.25 for rows in (WORDS + TAGS, WORDS, WORDS)]
    weights, ends = job.Weights(*map(padded.aligned_copy, start)), np.cumsum([0, *map(len, tag_lists)])
    rows = np.int32(list(itertools.chain(*tag_lists)))
    sampler.tags = Tags(np.stack([ends[:-1], ends[1:]], axis=1), rows, weights.inputs[WORDS:], bool(alone))
    lockf = rng.choice(np.float32([0, 0.5, 1]), WORDS) if use == "lockf" else None
    plan = sampler.plan(5, 2, sum(lengths))
    own_tags = [[WORDS + tag for tag in tags] for tags, n in zip(tag_lists, lengths, strict=True) for _ in range(n)][2:]
    windows = tagged_reference.tagged_windows(windows_of(plan), own_tags, not alone)
    shares = np.append(np.full(WORDS, not is_frozen) if lockf is None else lockf, np.ones(TAGS))
    model = reference.Model(
        *(m.astype(float) for m in start),
        tree and paths_of(tree),
        itertools.cycle(plan.noise.tolist()),
        shares,
        is_frozen,
    )
    expected = model.train(windows, np.linspace(0.02, 0.01, len(windows), endpoint=False), mode["sg"])
    trainer = job.Trainer(weights, tree and tree.paths, lockf, sampler.settings, frozen_outputs=is_frozen)
    assert trainer.train(plan, 0.02, 0.01)[0].total == pytest.approx(expected, rel=1e-4)
    for actual, matrix in zip(weights, (model.inputs, model.nodes, model.outputs), strict=True):
        np.testing.assert_allclose(actual[:, :width], matrix, rtol=1e-4, atol=2e-5)


@pytest.fixture(scope="module")
def texts():
    """Document ``n`` is about the topic ``n % 10``."""
    rng = np.random.default_rng(0)
    return [
        [f"t{n % 10}w{word}" if rng.random() < 0.5 else f"w{word}" for word in rng.integers(30, size=40)]
        for n in range(300)
    ]


def topic_share(vectors, others):
    return np.mean(fastvec.cosine_topk(vectors, others, 5)[1] % 10 == np.arange(len(vectors))[:, None] % 10)


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("form", FORMS, ids=str)
def test_documents_of_a_topic_get_near_vectors_and_inference_is_repeatable(texts, form, workers):
    model = Doc2Vec(texts, vector_size=20, sample=0, epochs=30, workers=workers, **form)
    before, inferred = pickle.dumps(model), model.infer_vectors(texts)
    assert list(model.dv) == list(range(300))
    assert min(topic_share(model.dv.vectors, model.dv.vectors), topic_share(inferred, model.dv.vectors)) > 0.9
    np.testing.assert_array_equal(model.infer_vector(["unknown", *texts[7]]), inferred[7])
    np.testing.assert_array_equal(
        model.infer_vectors([" ".join(texts[8]), "unknown", ""]), [inferred[8], [0] * 20, [0] * 20]
    )
    assert pickle.dumps(model) == before


def test_tags_of_any_kind_are_stored_and_more_can_come(texts, tmp_path):
    documents = (TaggedDocument(words, [f"topic{n % 10}", np.int64(1000 - n)]) for n, words in enumerate(texts))
    model = Doc2Vec(dm=0, vector_size=20, sample=0, workers=1)
    model.build_vocab(documents)
    model.train(documents, epochs=30)
    assert model.dv.index_to_key[299:302] == [1000, "topic0", "topic1"]
    assert model.dv.most_similar(997, allowed=model.dv.index_to_key[300:])[0][0] == "topic3"
    model.save(tmp_path / "model")
    inferred, opened = model.infer_vector(texts[3]), fastvec.load(tmp_path / "model")
    np.testing.assert_array_equal(opened.infer_vector(texts[3]), inferred)
    np.testing.assert_array_equal(opened["topic3"], model.dv["topic3"])

    more = [TaggedDocument(texts[4], ["new"]), TaggedDocument(texts[5], [])]
    with pytest.raises(InputError, match=r"'new' has no vector.*update=True"):
        opened.train(more)
    opened.build_vocab(more, update=True)
    opened.train(more)
    assert opened.dv.most_similar("new", allowed=model.dv.index_to_key[300:])[0][0] == "topic4"
    assert not np.array_equal(opened.infer_vector(texts[3]), inferred)


def test_a_corpus_gives_a_tag_to_each_document_and_not_to_each_sentence(write):
    path = write("id,text\n" + "".join(f"d{n},Tea is hot. Milk is not.\n" for n in range(9)), "rows.csv")
    corpus = Corpus.from_files(path, column="text", id_column="id", split_sentences=True)
    assert list(Doc2Vec(corpus, sample=0).dv) == [f"d{n}" for n in range(9)]
    assert len(Doc2Vec(fastvec.TaggedLineDocument(write("a b\n\nb a\n" * 5)), sample=0).dv) == 15


def test_a_checkpoint_resumes_with_the_same_bits(texts, tmp_path):
    def stop_once(model):
        if not stops and len(model.losses) == 2:
            stops.append(1)
            raise KeyboardInterrupt

    stops, options = [], {"vector_size": 8, "workers": 1, "epochs": 4}
    with pytest.raises(KeyboardInterrupt):
        Doc2Vec(texts, checkpoint=tmp_path / "run", callbacks=[stop_once], **options)
    resumed = Doc2Vec(texts, checkpoint=tmp_path / "run", callbacks=[stop_once], **options)
    np.testing.assert_array_equal(resumed.dv.vectors, Doc2Vec(texts, **options).dv.vectors)


def test_bad_input(texts):
    for options, message in [
        ({"dm_concat": 1}, "dm_concat"),
        ({"sg": 1}, "dm in place"),
        ({"deterministic": True}, "workers=1"),
    ]:
        with pytest.raises(InputError, match=message):
            Doc2Vec(texts, **options)
    with pytest.raises(InputError, match="tags of document 0 must be a list"):
        Doc2Vec([TaggedDocument(texts[0], "id")])
    with pytest.raises(DivergenceError):
        Doc2Vec(texts, dm=0, alpha=500)
    with pytest.raises(TypeError, match="doc_words must be a list"):
        Doc2Vec(texts, epochs=1).infer_vector("one string")


def test_gensims_model_opens_and_infers_near_its_own_vectors(texts, tmp_path):
    gensim = pytest.importorskip("gensim")
    documents = [gensim.models.doc2vec.TaggedDocument(words, [n]) for n, words in enumerate(texts)]
    theirs = gensim.models.Doc2Vec(documents, vector_size=20, dm=0, hs=1, sample=0, epochs=20, workers=1)
    theirs.save(str(tmp_path / "model"), sep_limit=0)
    own = fastvec.load(tmp_path / "model")
    np.testing.assert_array_equal(own.dv.vectors, theirs.dv.vectors)
    assert np.diag(fastvec.cosine_similarity(own.infer_vectors(texts), theirs.dv.vectors)).mean() > 0.95


def test_the_transformer(texts):
    vectors = Doc2VecVectorizer(vector_size=20, sample=0, epochs=30).fit_transform(" ".join(words) for words in texts)
    assert topic_share(vectors, vectors) > 0.9


def test_other_documents_without_tags_do_not_train_the_first_ones_vectors():
    documents = [["green", "tea"], ["black", "tea"], ["cats"]] * 10
    model = Doc2Vec(documents, vector_size=8, sample=0)
    before = model.dv.vectors.copy()
    with pytest.raises(InputError, match="no tags"):
        model.train(documents[5:8], total_examples=3, epochs=5)
    assert np.array_equal(model.dv.vectors, before)
    assert np.array_equal(model.infer_vectors([TaggedDocument(["tea"], [0])]), model.infer_vectors([["tea"]]))
