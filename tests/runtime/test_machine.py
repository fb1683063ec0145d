import os
import subprocess
import sys

import pytest

from fastvec.runtime import machine, parallel


@pytest.fixture
def cgroups(tmp_path, write, monkeypatch):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUP", write("0::/pod/job\n", "own"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(machine, "_core_quota", machine._core_quota.__wrapped__)


@pytest.mark.usefixtures("cgroups")
@pytest.mark.parametrize(
    ("limits", "cores"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000"}, 16),
        ({"pod/cpu.max": "250000 100000", "pod/job/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_all_cores_means_those_that_the_process_may_use(write, limits, cores):
    for name, content in limits.items():
        write(content, name)
    assert parallel.resolve_workers(-1) == parallel.resolve_workers(None) == cores


@pytest.mark.usefixtures("cgroups")
def test_a_container_limits_the_memory(write):
    write("5000000", "pod/job/memory.max")
    assert machine.memory.__wrapped__() == 5_000_000


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)


def test_the_environment_chooses_the_instruction_set():
    code = "import fastvec; print(fastvec.instruction_set())"
    assert python(code, FASTVEC_ISA="baseline").stdout == "baseline\n"
    assert "this CPU runs only: baseline" in python(code, FASTVEC_ISA="mmx").stderr


def test_importing_loads_no_heavy_dependency():
    heavy = {"scipy", "rich", "click", "smart_open", "psutil", "platformdirs"}
    code = f"from fastvec import *; import sys; print({heavy} & set(sys.modules))"
    assert python(code).stdout == "set()\n"
