"""Each case at one size and at ten times that, to catch what outgrows its job."""

from collections.abc import Callable
from dataclasses import dataclass

from lab import Lab
from measure import Task, peak_megabytes, print_header, print_row, seconds, timed

# Ten times the job, with room for a sort's logarithm and for falling out of a cache.
MOST_GROWTH = 15


@dataclass(frozen=True)
class Case:
    name: str
    # What the size counts.
    noun: str
    size: int
    task: Callable[[Lab, int], Task]


def sweep_one(lab: Lab, case: Case) -> bool:
    """Growth is judged by CPU time, which other load on the machine disturbs least."""
    cpus, peaks, cells = [], [], []
    for size in [case.size, 10 * case.size]:
        task = case.task(lab, size)
        peaks.append(peak_megabytes(task))
        timing = min((timed(task) for _ in range(2)), key=lambda timing: timing.cpu)
        cpus.append(timing.cpu)
        cells.append(f"{seconds(timing.wall)}, {peaks[-1]:.0f} MB")
    growths = [large / small for small, large in [cpus, peaks]]
    flagged = [f"{g:.1f}×" if g <= MOST_GROWTH else f"**{g:.1f}×**" for g in growths]
    print_row(f"`{case.name}`", f"{case.size:,} {case.noun}", *cells, *flagged)
    return max(growths) <= MOST_GROWTH


def sweep_all(lab: Lab, cases: list[Case]) -> bool:
    if cases:
        print_header("Case", "Size", "At that size", "At ten times", "CPU grows", "Memory grows")
    outcomes = [sweep_one(lab, case) for case in cases]
    return all(outcomes)
