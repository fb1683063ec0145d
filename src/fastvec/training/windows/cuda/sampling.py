"""Plans windows and noise on a GPU, with the draws that ``Sampler`` makes."""

from typing import NamedTuple

import numpy as np

from fastvec._kernels.training import sgd
from fastvec.runtime import gpu
from fastvec.runtime.gpu import DeviceArray
from fastvec.training import seeds
from fastvec.training.windows.sampling import Sampler, Text

MAX_RESIDENT_SHARE = 0.25  # A text that would take more of the device's free memory is sent to it span by span.


class DevicePlan(NamedTuple):
    """As ``Plan``. The window of ``words[first + i]`` has the sets of noise from ``blocks[i]`` to ``blocks[i + 1]``."""

    words: DeviceArray
    reach: DeviceArray
    first: int
    last: int
    noise: DeviceArray
    blocks: DeviceArray


def _running_total(counts: DeviceArray) -> DeviceArray:
    """The sum before each count, and then the whole."""
    cupy = gpu.cupy()
    totals = cupy.zeros(len(counts) + 1, np.int64)
    cupy.cumsum(counts, out=totals[1:])
    return totals


class CudaSampler:
    def __init__(self, sampler: Sampler, text: Text) -> None:
        self._kernels, self._settings = gpu.Kernels(["training/sampling.cu"]), sampler.settings
        self._entries = gpu.upload(sampler.entries)
        self._alias_table = gpu.upload(sampler.noise.alias_table) if sampler.settings.negative else None
        self._is_resident = text.ids.nbytes <= MAX_RESIDENT_SHARE * gpu.free_bytes()
        self._text = text._replace(ids=gpu.upload(text.ids)) if self._is_resident else text

    def plan(self, seed: int, start: int, stop: int) -> DevicePlan:
        cupy, settings, run = gpu.cupy(), self._settings, self._kernels.run
        text = self._text.around(start, stop, settings.window)
        size, offsets = len(text.ids), gpu.upload(text.offsets.astype(np.int64, copy=False))
        tokens = text.ids if self._is_resident else gpu.upload(text.ids), size, text.origin, self._entries

        stays = cupy.empty(size, np.int64)
        run("subsample", size, *tokens, len(self._entries) - 1, np.uint64(seed), stays)
        places = _running_total(stays)
        words, reach = cupy.empty(size, np.int32), cupy.empty((size, 2), np.int32)
        windows = settings.window, np.bool_(settings.shrink_windows), np.uint64(seed)
        run("plan_windows", size, *tokens, places, offsets, len(offsets) - 1, *windows, words, reach)
        first, last = int(places[start - text.origin]), int(places[stop - text.origin])

        counts, block_inputs = cupy.empty(last - first, np.int64), sgd.BLOCK_INPUTS if settings.sg else 1 << 40
        run("count_blocks", len(counts), reach[first:], len(counts), block_inputs, counts)
        blocks = _running_total(counts)
        noise = cupy.empty((int(blocks[-1]) if settings.negative else 0, settings.negative), np.int32)
        if (table := self._alias_table) is not None:
            noise_seed = np.uint64(seeds.of_position(seed, start))
            run("draw_noise", noise.size, table, len(table), noise_seed, noise, noise.size)
        return DevicePlan(words, reach, first, last, noise, blocks)
