"""Single kernels on each instruction set. Run: python -m pytest benchmarks"""

import numpy as np
import pytest

import fastvec
from benchmarks.word2vec import MODES
from fastvec import _kernels
from fastvec.counts.trie import count_ngrams
from fastvec.models.glove import GloVe

TOKENS, WORDS = 200_000, 20_000


@pytest.fixture(params=_kernels.SUPPORTED)
def isa(request, monkeypatch):
    monkeypatch.setattr(_kernels, "isa", request.param)


@pytest.fixture(scope="module")
def corpus():
    return fastvec.Corpus.from_ids((WORDS ** np.random.default_rng(0).random((TOKENS // 50, 50))).astype(np.int32))


def test_scanner(benchmark, corpus):
    text = " ".join(f"w{word}" for word in corpus.ids.tolist()).encode()
    assert len(benchmark(fastvec.Tokenizer.create().scanner().scan, text)[0]) == TOKENS


def test_cooccurrence(benchmark, corpus):
    assert benchmark(fastvec.cooccurrence, corpus, 1, workers=1).sum() == 2 * (TOKENS - len(corpus))


def test_ngrams(benchmark, corpus):
    assert benchmark(count_ngrams, np.append(corpus.ids, np.int32(-1)), WORDS, 3, 1)[1][2].sum() == TOKENS - 2


@pytest.mark.usefixtures("isa")
class TestVectorised:
    @pytest.mark.parametrize("mode", MODES)
    def test_word2vec(self, benchmark, corpus, mode):
        assert benchmark(fastvec.Word2Vec, corpus, epochs=1, workers=1, **MODES[mode]).losses[0] > 0

    def test_glove(self, benchmark, corpus):
        assert benchmark(GloVe, fastvec.cooccurrence(corpus, 2), epochs=1, workers=1).losses[0] > 0

    def test_search(self, benchmark):
        rows = np.random.default_rng(0).standard_normal((WORDS, 100), np.float32)
        assert benchmark(fastvec.CosineIndex(rows).search, rows[:256], workers=1)[1][:, 0].tolist() == list(range(256))
