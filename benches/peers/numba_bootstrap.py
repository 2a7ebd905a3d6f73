# mypy: disable-error-code="import-not-found, import-untyped"
"""The same resamples as foreword draws, from a parallel kernel.

With `fastmath` after N it may reorder its sums, so that its bits vary from machine to machine.
"""

import sys
import time

import numba
import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

STEP = 0x6D2B79F5


def resampled_means(values: NDArray[np.float64], resamples: int) -> NDArray[np.float64]:
    n = len(values)
    means = np.empty(resamples)
    for resample in numba.prange(resamples):
        state, total = uint32(0xB0075EED + resample * n * STEP), 0.0
        for _ in range(n):
            state = uint32(state + uint32(STEP))
            t = uint32(uint32(state ^ (state >> uint32(15))) * uint32(state | uint32(1)))
            t = uint32(t ^ uint32(t + uint32(t ^ (t >> uint32(7))) * uint32(t | uint32(61))))
            draw = uint32(t ^ (t >> uint32(14)))
            total += values[(uint64(draw) * uint64(uint32(n))) >> uint64(32)]
        means[resample] = total / n
    return means


kernel = numba.njit(parallel=True, fastmath="fastmath" in sys.argv)(resampled_means)
sample = np.random.default_rng(0).random(int(sys.argv[1]))
kernel(sample, 2)
start = time.perf_counter()
np.quantile(kernel(sample, 20_000), [0.05, 0.95])
print(time.perf_counter() - start)
