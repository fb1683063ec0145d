import io
import pickle

import numpy as np
import pytest

import fastvec
from fastvec import InputError
from fastvec.runtime import pickling
from tests.earlier.objects import made, reading

PUBLIC = {("fastvec", name) for name in fastvec.__all__}
PUBLIC |= {("fastvec.sklearn", name) for name in ("CountVectorizer", "TfidfVectorizer", "MeanVectorizer")}


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("fastvec") or (module, name) in PUBLIC
        return super().find_class(module, name)


def reopened(stored):
    return PublicOnly(io.BytesIO(pickle.dumps(stored))).load()


@pytest.mark.parametrize("name", made())
def test_a_pickle_names_only_public_classes_also_after_use(name):
    stored, texts = made()[name]
    expected = reading(stored, texts)
    assert reading(reopened(stored), texts) == expected


def test_so_do_those_of_the_small_classes(write):
    assert list(reopened(fastvec.LineSentence(write("a b\n")))) == [["a", "b"]]
    assert type(reopened(fastvec.CallbackAny2Vec())) is fastvec.CallbackAny2Vec
    assert str(reopened(fastvec.UnknownWordError("tee", ["tea", "teee"]))).endswith("'teee'.")


def test_a_pickle_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "STATE_VERSION", pickling.STATE_VERSION + 1)
        stored = pickle.dumps(fastvec.KeyedVectors.from_matrix(["a"], np.eye(1)))
    with pytest.raises(InputError, match="Upgrade fastvec"):
        pickle.loads(stored)
