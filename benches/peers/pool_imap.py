"""N results of the benchmark worker's function, from a pool of two."""

import multiprocessing
import runpy
import sys
import time

SCORE = runpy.run_path("worker.py")["score"]


def result(seed: int) -> dict[str, float]:
    return {"seed": seed, "score": SCORE(seed)}


if __name__ == "__main__":
    start = time.perf_counter()
    with multiprocessing.Pool(2) as pool:
        results = list(pool.imap(result, range(int(sys.argv[1]))))
    print(time.perf_counter() - start)
