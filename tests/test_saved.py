"""Folders that a release saved must open with the same values in every later one."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import loading
from fastvec.runtime import storage

SAVED = Path(__file__).parent / "saved"


def values_of(loaded):
    """What a user would see of an object, as JSON."""
    values = {"kind": type(loaded).__name__}
    if isinstance(wv := getattr(loaded, "wv", loaded), fastvec.KeyedVectors):
        values |= {"words": wv.index_to_key, "numbers": wv[wv.index_to_key].ravel().tolist()}
        values["numbers"] += [*wv.expandos["count"].tolist(), *getattr(loaded, "losses", [])]
        values["tokens"] = wv.tokenizer and wv.tokenizer("New York")
    if isinstance(wv, fastvec.FastTextKeyedVectors):
        values["numbers"] += wv["drinks"].tolist()
    if isinstance(loaded, fastvec.Word2Vec):
        values["numbers"] += [*loaded.score([["we", "drink", "tea"]]).tolist(), *loaded.syn1neg.ravel().tolist()]
    if hasattr(loaded, "perplexity"):
        values["numbers"] = [*values.get("numbers", []), *loaded.distribution("We drink").tolist()]
    if isinstance(loaded, fastvec.Corpus):
        values["words"] = list(loaded)
    if isinstance(loaded, fastvec.CosineIndex):
        scores, ids = loaded.search([1, 2])
        values |= {"numbers": scores.tolist(), "ids": [*ids.tolist(), loaded.next_id]}
    if isinstance(loaded, fastvec.Doc2Vec):
        values |= {"tags": loaded.dv.index_to_key, "numbers": [*values["numbers"], *loaded.dv.vectors.ravel().tolist()]}
    if isinstance(loaded, fastvec.Senses):
        values["senses"] = [[sense.name, round(sense.share, 3)] for sense in loaded["tea"]]
    if isinstance(loaded, fastvec.DocumentIndex):
        ids, scores = zip(*loaded.search("green teas"), strict=True)
        values |= {"ids": list(ids), "numbers": list(scores), "text": loaded.text(ids[0])}
    if type(loaded) is fastvec.FrozenPhrases:
        values["joined"] = loaded[["new", "york", "tea"]]
    if isinstance(loaded, fastvec.Tfidf | fastvec.Bm25):
        values["numbers"] = loaded.transform([[1, 2, 3]]).data.tolist()
    if isinstance(loaded, fastvec.Phrases):
        values["words"] = loaded.export_phrases()
    return values


@pytest.mark.parametrize(
    "folder",
    sorted(path.parent for path in SAVED.glob("*/*/fastvec.json")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_saved_folder_opens_with_the_same_values(folder):
    values, expected = values_of(fastvec.load(folder)), json.loads(folder.with_suffix(".json").read_text())
    np.testing.assert_allclose(values.pop("numbers", []), expected.pop("numbers", []), rtol=1e-4)
    assert values == expected


def test_the_current_format_has_a_folder_of_each_kind():
    kinds = {json.loads(path.read_text())["kind"] for path in SAVED.glob(f"{storage.FORMAT_VERSION}/*.json")}
    assert kinds == set(loading.KINDS)
