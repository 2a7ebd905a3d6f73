"""Timing one command."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Task:
    argv: Sequence[str | Path]
    cwd: Path
    # Runs before each timing, and is not part of it.
    reset: Callable[[], object] = lambda: None
    # It prints its own seconds last, so that imports and compilation do not count against it.
    self_timed: bool = False
    exits: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float


def timed(task: Task, wrapper: Sequence[str | Path] = ()) -> Timing:
    task.reset()
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(
            [*wrapper, *task.argv], cwd=task.cwd, stdin=subprocess.DEVNULL, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in task.exits:
            said = (out.read()[-2000:] + err.read()[-2000:]).decode(errors="replace")
            command = " ".join(map(str, task.argv))
            raise RuntimeError(f"`{command}` exited {child.returncode} in {task.cwd}:\n{said}")
        if task.self_timed:
            wall = float(out.read().split()[-1])
    return Timing(wall, usage.ru_utime + usage.ru_stime)


def peak_megabytes(task: Task) -> float:
    """Of its largest process. GNU time starts it, since a child inherits its parent's peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed(task, ["time", "--format=%M", f"--output={report.name}"])
        return int(report.read().split()[-1]) * 1024 / 1e6


def seconds(amount: float) -> str:
    return f"{amount:.2f} s" if amount >= 1 else f"{amount * 1000:.3g} ms"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
