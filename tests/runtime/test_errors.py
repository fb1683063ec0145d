import pickle

import pytest

import fastvec
from fastvec.runtime import errors

ERRORS = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, errors.FastvecError)]


@pytest.mark.parametrize("kind", ERRORS)
def test_every_error_is_public_and_is_pickled_under_that_name(kind):
    cause = [UnicodeDecodeError("utf-8", b"\xff", 0, 1, "bad")] if kind is errors.UndecodableError else []
    stored = pickle.dumps(error := kind("message", *cause))
    assert getattr(fastvec, kind.__name__) is kind
    assert b"runtime" not in stored
    assert (type(pickle.loads(stored)), str(pickle.loads(stored))) == (kind, str(error))


def test_a_users_subclass_keeps_its_own_module():
    class Own(fastvec.InputError):
        pass

    assert Own.__module__ == __name__
