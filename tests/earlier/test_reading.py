"""Whatever a release stored reads text as it did then, whatever the defaults have become."""

import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest

import fastvec
from tests.earlier.objects import reading

RECORDS = sorted(Path(__file__).parent.glob("*/*.json"))
STORED = [path for record in RECORDS for path in map(record.with_suffix, (".pickle", ".joblib", "")) if path.exists()]
OPENERS = {".pickle": lambda path: pickle.loads(path.read_bytes()), ".joblib": joblib.load, "": fastvec.load}


def stored_again(stored, path, folder):
    if not path.is_dir():
        return pickle.loads(pickle.dumps(stored))
    stored.save(folder)
    return fastvec.load(folder)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_object_reads_text_as_it_did_also_when_stored_again(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    stored = OPENERS[path.suffix](path)
    for each in (stored, stored_again(stored, path, tmp_path / "again")):
        actual = reading(each, expected["texts"])
        assert actual.get("words") == expected.get("words")
        np.testing.assert_allclose(actual.get("numbers", []), expected.get("numbers", []), rtol=1e-5)
