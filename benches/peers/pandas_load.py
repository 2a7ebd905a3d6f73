# mypy: disable-error-code="import-not-found, import-untyped"
"""Loads files of JSON Lines, and does nothing with them."""

import sys
import time

import pandas as pd

start = time.perf_counter()
frames = [pd.read_json(path, lines=True) for path in sys.argv[1:]]
print(time.perf_counter() - start)
