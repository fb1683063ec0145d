"""The cores and memory that this process may use."""

import functools
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fastvec.runtime.errors import TooLargeError

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUP = Path("/proc/self/cgroup")


def _limits(*names: str) -> Iterator[list[int]]:
    """The numbers in these control-group files, for each group around this process that sets a limit.

    loky and psutil are not asked about cores and memory, since importing either adds over 5 % to a small command.
    """
    groups = {Path()}
    with suppress(OSError):
        for line in OWN_CGROUP.read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            groups.update([group, *group.parents])
    for group in groups:
        with suppress(OSError, ValueError):  # No such file, or "max".
            paths = [CGROUPS / Path(name).parent / group / Path(name).name for name in names]
            numbers = [int(field) for path in paths for field in path.read_text().split()]
            if numbers[0] > 0:
                yield numbers


@functools.cache
def _core_quota() -> float:
    quotas = [*_limits("cpu.max"), *_limits("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")]
    return min((math.ceil(quota / period) for quota, period in quotas), default=math.inf)


def cores() -> int:
    """How many cores this process may use, given its affinity and its container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(min(allowed, _core_quota()))


@functools.cache
def memory() -> int:
    """The bytes of memory in this machine or container."""
    limits = [limit for (limit,) in (*_limits("memory.max"), *_limits("memory/memory.limit_in_bytes"))]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *limits])


def is_in_memory(folder: str) -> bool:
    """Whether files in this folder would take RAM, as in a tmpfs."""
    import psutil

    path, kinds = Path(folder).resolve(), {}
    with suppress(OSError):  # A sandbox may hide the list of mounts.
        kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((kinds[place] for place in (path, *path.parents) if place in kinds), "") in ("tmpfs", "ramfs")


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def require_memory(size: float, what: str, advice: str) -> None:
    """Refuse a job before the system would kill the process for it."""
    if size > memory():
        raise TooLargeError(
            f"{what} would take {size_text(size)}, and this machine has {size_text(memory())}. {advice}"
        )
