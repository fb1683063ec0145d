import contextlib
import os
import resource
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import fastvec
from fastvec import _kernels

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with Ctrl-C ignored.

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(params=_kernels.SUPPORTED)
def isa(request, monkeypatch):
    """Runs a test on each instruction set that this CPU has."""
    monkeypatch.setattr(_kernels, "isa", request.param)


@pytest.fixture(params=sorted({_kernels.BUILDS[name] for name in _kernels.SUPPORTED}))
def float_isa(request, monkeypatch):
    """The same, without the sets that differ in their integer instructions alone."""
    monkeypatch.setattr(_kernels, "isa", request.param)


@pytest.fixture(autouse=True)
def no_thread_is_left():
    yield
    assert [thread for thread in threading.enumerate() if thread.name.startswith("fastvec")] == []


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def write(tmp_path):
    def write(content, name="text.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def drinks():
    """Sentences in which each verb shares its contexts with one other."""
    rng = np.random.default_rng(0)
    topics = [
        (["drink", "guzzle"], ["beer", "wine", "tea", "milk"], ["thirstily", "cold", "hot"]),
        (["drive", "steer"], ["cars", "vans", "trucks", "buses"], ["slowly", "north", "home"]),
        (["read", "skim"], ["books", "papers", "poems", "notes"], ["aloud", "twice", "silently"]),
    ]
    return [
        [str(rng.choice(words)) for words in (["i", "we", "you", "they"], *topics[topic])]
        for topic in rng.integers(3, size=3000)
    ]


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and evaluation sets that FASTVEC_TEST_DATA names."""
    if not os.environ.get("FASTVEC_TEST_DATA"):
        pytest.skip("FASTVEC_TEST_DATA is not set")
    return Path(os.environ["FASTVEC_TEST_DATA"])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTVEC_CACHE", str(tmp_path / ".cache"))
    yield
    fastvec.configure()


@pytest.fixture
def short_rounds(monkeypatch):
    """Lets even a small corpus pass from one partition at a time to all of them at once."""
    monkeypatch.setattr("fastvec.training.windows.rounds.CHUNK_TOKENS", 256)
    monkeypatch.setattr("fastvec.training.windows.staleness.LEAST_AGE_SHARE", 1 / 8)
    monkeypatch.setattr("fastvec.training.windows.staleness.typical_load", lambda job: 0)


@pytest.fixture
def full_disk():
    """Within it, no file of this process grows past so many bytes."""

    @contextlib.contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
