"""A worker whose units cost next to nothing. With a second argument N, one unit in N fails."""

import json
import sys


def score(seed: int, shift: int = 0) -> float:
    return shift + seed * (7919 + 5003 * shift) % 10007 / 10007


def main(shift: int, fail_every: int = 0) -> None:
    for line in sys.stdin:
        seed = json.loads(line)["seed"]
        fails = fail_every and seed % fail_every == fail_every - 1
        sys.stdout.write(
            f'{{"seed": {seed}, "score": {"null" if fails else score(seed, shift)}}}\n'
        )
        sys.stdout.flush()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
