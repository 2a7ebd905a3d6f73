"""The folder that the benchmarks work in, and the projects that they make there."""

import csv
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from measure import Task, timed

HERE = Path(__file__).resolve().parent
PYTHON = Path(sys.executable).resolve()
# A pass, a fail and an inconclusive result all cost the whole analysis.
VERDICTS = (0, 1, 3)
STUDY = "prereg/s.toml"

UNIT = 'command = "perl unit.pl {seed} {shift} 0"'
SLOW_UNIT = 'command = "perl unit.pl {seed} {shift} 0.11"'
WORKER = f'mode = "worker"\ncommand = "{PYTHON} worker.py {{shift}}"'
BATCH = 'mode = "batch"\ncommand = "perl batch.pl {start} {count} {shift} {out}"'
COMMAND_ARMS = "[arms.a]\nparams = { shift = 0 }\n[arms.b]\nparams = { shift = 1 }"
DATA_ARMS = '[arms.a]\ndata = "a.csv"\n[arms.b]\ndata = "b.csv"'


def study(
    units: int,
    run: str = "",
    *,
    arms: str = COMMAND_ARMS,
    first: int = 0,
    pilot: int = 0,
    cohort: str = "",
    value: str = "mean(b.score - a.score)",
    target: float = 1,
    estimate: str = "",
    rule: str = "lower(gain) > 0",
    more: str = "",
) -> str:
    """A study of `units` confirm units, whose arms' scores differ by 1 with an sd near 0.4."""
    pilots = f'[cohorts.pilot]\nrole = "pilot"\nseeds = {{ start = {first}, count = {pilot} }}'
    seeds = f"seeds = {{ start = {first + pilot}, count = {units} }}"
    return f"""format = 1
title = "Does b outscore a?"
[run]
{run}
{arms}
{pilots if pilot else ""}
[cohorts.main]
role = "confirm"
{cohort or seeds}
[estimates.gain]
value = "{value}"
target_effect = {target}
{estimate}
[hypotheses.pays]
claim = "Arm b outscores arm a."
pass = "{rule}"
{more}
"""


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(header)
        table.writerows(rows)


def write_data(root: Path, units: int, rows: int = 1, units_of_a: int = 0) -> None:
    """The files of `DATA_ARMS`, with `rows` rows to a unit."""
    for shift, (arm, count) in enumerate([("a", units_of_a or units), ("b", units)]):
        draw = random.Random(shift).random
        table = (
            (seed, row, round(1 + shift + draw(), 6), int(draw() < 0.3 + 0.4 * shift))
            for seed in range(count)
            for row in range(rows)
        )
        write_table(root / f"{arm}.csv", ["seed", "row", "score", "won"], table)


def forget_records(root: Path) -> None:
    for folder in ["results", ".foreword"]:
        shutil.rmtree(root / folder, ignore_errors=True)


@dataclass(frozen=True)
class Lab:
    binary: Path
    work: Path

    def command(self, root: Path, *arguments: str, exits: tuple[int, ...] = (0,)) -> Task:
        return Task([self.binary, *arguments], root, exits=exits)

    def run(self, root: Path, file: str = STUDY, jobs: int = 2) -> Task:
        return self.command(root, "run", file, "--jobs", str(jobs), exits=VERDICTS)

    def fresh_run(self, root: Path) -> Task:
        return replace(self.run(root), reset=lambda: forget_records(root))

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills once, and that later runs of the benchmarks use again."""
        root = self.work / "inputs" / name
        done = root.with_name(f"{name}.done")
        if not done.exists():
            print(f"making {name}", file=sys.stderr)
            shutil.rmtree(root, ignore_errors=True)
            shutil.copytree(HERE / "arms", root)
            (root / "prereg").mkdir()
            make(root)
            done.touch()
        return root

    def draft(self, name: str, text: str, add: Callable[[Path], object] = lambda _: None) -> Path:
        root = self.kept(name, add)
        (root / STUDY).write_text(text)
        return root

    def finished(self, name: str, text: str) -> Path:
        def make(root: Path) -> None:
            (root / STUDY).write_text(text)
            timed(self.run(root))

        return self.kept(name, make)

    def project(self, name: str, studies: int, run: str, at_once: int = 1) -> Path:
        """Finished studies of 128 rows each: two arms on 16 pilot and 48 confirm seeds."""

        def make(root: Path) -> None:
            # Each start reads the others' leases, so finished studies wait aside.
            parts = {"results": root / "aside-0", ".foreword/journal": root / "aside-1"}
            files = [f"prereg/s{index:04}.toml" for index in range(studies)]
            for index, file in enumerate(files):
                own_arms = f'{run}\nenv = {{ STUDY = "{index}" }}'
                (root / file).write_text(study(48, own_arms, first=64 * index, pilot=16))
            for start in range(0, studies, at_once):
                with ThreadPoolExecutor(at_once) as pool:
                    runs = [self.run(root, file) for file in files[start : start + at_once]]
                    list(pool.map(timed, runs))
                for part, aside in parts.items():
                    aside.mkdir(exist_ok=True)
                    for path in list((root / part).iterdir()):
                        path.rename(aside / path.name)
            for part, aside in parts.items():
                aside.replace(root / part)

        return self.kept(name, make)
