# mypy: disable-error-code="import-not-found, import-untyped"
"""The percentile bootstrap of the mean of N values, in batches of a million draws."""

import sys
import time

import numpy as np
from scipy.stats import bootstrap

values = np.random.default_rng(0).random(int(sys.argv[1]))
start = time.perf_counter()
bootstrap(
    (values,), np.mean, n_resamples=20_000, batch=1_000_000 // len(values), method="percentile"
)
print(time.perf_counter() - start)
