import numpy as np
import pytest

import fastvec
from fastvec.cli import recipes

TREE = {"sg": True, "hs": True, "negative": 0}


@pytest.mark.parametrize(
    ("tokens", "alpha", "sample"), [(0, 0.05, 1e-3), (2_000_000, 0.0365, 5e-4), (10**9, 0.025, 5e-5)]
)
def test_a_smaller_text_gets_a_higher_rate_and_is_thinned_less(tokens, alpha, sample):
    expected = TREE | {"window": 5, "epochs": 6, "alpha": alpha, "sample": sample}
    assert recipes.with_recipe("skipgram", TREE, tokens) == expected


def test_what_the_user_gives_holds():
    given = TREE | {"window": 2, "epochs": 1, "alpha": 0.01, "sample": 0}
    assert recipes.with_recipe("skipgram", given, 1000) == given
    assert recipes.with_recipe("glove", {"epochs": 1}, 1000) == {"epochs": 1}


@pytest.mark.parametrize("given", [{"window": 50}, {"cbow_mean": False}, {"negative": 50}], ids=str)
def test_settings_that_bear_a_lower_rate_get_that_of_the_class(given):
    assert "alpha" not in recipes.with_recipe("cbow", {"hs": False, "negative": 5} | given, 1000)


@pytest.mark.parametrize(("method", "hs"), recipes.RECIPES)
@pytest.mark.parametrize("words", [3, 400])
def test_the_highest_rates_do_not_diverge_on_runs_of_one_item(rng, method, hs, words):
    ids = rng.integers(words, size=(1000, 4)).repeat(10, axis=1)
    corpus = fastvec.Corpus.from_ids(ids, words=[f"item{number:04}" for number in range(words)])
    given = {"sg": method != "cbow", "hs": hs, "negative": 0 if hs else 5, "workers": 2}
    kind = fastvec.FastText if method == "fasttext" else fastvec.Word2Vec
    assert np.abs(kind(corpus, **recipes.with_recipe(method, given, ids.size)).wv.vectors).max() < 10
