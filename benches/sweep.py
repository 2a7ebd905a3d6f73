"""Each case at one size and at ten times that, to catch what outgrows its job."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from lab import Lab
from measure import Task, peak_megabytes, print_header, print_row, seconds, timed

# Ten times the job, with room for a sort's logarithm and for falling out of a cache.
MOST_GROWTH = 15
ROUNDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    # What the size counts.
    noun: str
    size: int
    task: Callable[[Lab, int], Task]


def sweep_one(lab: Lab, case: Case) -> bool:
    """Growth is judged by CPU time, and the sizes take turns: other load disturbs that least."""
    tasks = [case.task(lab, size) for size in [case.size, 10 * case.size]]
    # This round also warms the caches.
    peaks = [peak_megabytes(task) for task in tasks]
    rounds = [[timed(task) for task in tasks] for _ in range(ROUNDS)]
    walls = [statistics.median(turn[side].wall for turn in rounds) for side in range(2)]
    cells = [f"{seconds(wall)}, {peak:.0f} MB" for wall, peak in zip(walls, peaks, strict=True)]
    cpu_growth = statistics.median(large.cpu / small.cpu for small, large in rounds)
    growths = [cpu_growth, peaks[1] / peaks[0]]
    flagged = [f"{g:.1f}×" if g <= MOST_GROWTH else f"**{g:.1f}×**" for g in growths]
    print_row(f"`{case.name}`", f"{case.size:,} {case.noun}", *cells, *flagged)
    return max(growths) <= MOST_GROWTH


def sweep_all(lab: Lab, cases: list[Case]) -> bool:
    if cases:
        print_header("Case", "Size", "At that size", "At ten times", "CPU grows", "Memory grows")
    outcomes = [sweep_one(lab, case) for case in cases]
    return all(outcomes)
