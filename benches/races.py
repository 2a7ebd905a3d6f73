"""foreword beside its peers. The sides take turns, so that a drifting machine favours none."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from lab import DATA_ARMS, HERE, PYTHON, SLOW_UNIT, STUDY, UNIT, WORKER, Lab, study, write_data
from measure import Task, peak_megabytes, print_header, print_row, seconds, timed

PACKAGES = ["falsify", "hyperqueue", "numba", "pandas", "preregister", "scipy"]
LEAST_ROUNDS, MOST_ROUNDS, SECONDS_PER_RACE = 5, 51, 60


@dataclass(frozen=True)
class Target:
    ours: str
    peer: str
    ratio: float
    megabytes: float | None = None


@dataclass(frozen=True)
class Race:
    title: str
    sides: dict[str, Task]
    targets: list[Target]


class Races:
    def __init__(self, lab: Lab, kernel: Path) -> None:
        self.lab, self.kernel = lab, kernel

    @cached_property
    def venv(self) -> Path:
        def install(root: Path) -> None:
            subprocess.run([PYTHON, "-m", "venv", root], check=True)
            subprocess.run([root / "bin/pip", "install", "--quiet", *PACKAGES], check=True)

        return self.lab.kept("venv", install) / "bin"

    def peer(self, script: str, root: Path, *arguments: object) -> Task:
        argv = [self.venv / "python", HERE / "peers" / script]
        return Task([*argv, *map(str, arguments)], root, self_timed=True)

    def processes(self, count: int) -> Race:
        line = '{"score": @}'
        run = f"command = ['echo', '{line.replace('@', '{seed}')}']\ninputs = []"
        text = study(count, run, arms="[arms.a]", value="mean(a.score)", target=1000)
        root = self.lab.draft("processes", text)
        (root / "seeds").write_text("".join(f"{seed}\n" for seed in range(count)))
        each = ["-a", "seeds", "-I@", "echo", line]
        sides = {
            "run": self.lab.fresh_run(root),
            "xargs -P2": Task(["xargs", "-P2", *each], root),
            "HyperQueue": self.peer("hyperqueue_echo.py", root, count),
            "parallel --joblog": Task(["parallel", "-j2", "--joblog", "log", "-q", *each], root),
        }
        ratios = {"xargs -P2": 1, "HyperQueue": 2, "parallel --joblog": 6}
        targets = [Target("run", peer, ratio) for peer, ratio in ratios.items()]
        return Race(f"{count:,} processes", sides, targets)

    def workers(self, count: int) -> Race:
        arm = "[arms.a]\nparams = { shift = 0 }"
        root = self.lab.draft("workers", study(count, WORKER, arms=arm, value="mean(a.score)"))
        sides = {
            "run": self.lab.fresh_run(root),
            "Pool.imap": self.peer("pool_imap.py", root, count),
        }
        return Race(f"{count:,} worker results", sides, [Target("run", "Pool.imap", 4)])

    def bootstrap(self, n: int) -> Race:
        text = study(n, arms=DATA_ARMS, estimate='method = "bootstrap"')
        root = self.lab.draft(f"bootstrap-{n}", text, lambda root: write_data(root, n))
        sides = {
            "kernel": Task([self.kernel, str(n)], root, self_timed=True),
            "run": self.lab.fresh_run(root),
            "scipy": self.peer("scipy_bootstrap.py", root, n),
            "numba": self.peer("numba_bootstrap.py", root, n),
            "numba fastmath": self.peer("numba_bootstrap.py", root, n, "fastmath"),
        }
        targets = [
            Target("kernel", "scipy", 12),
            Target("kernel", "numba", 2),
            Target("kernel", "numba fastmath", 2),
            Target("run", "scipy", 6, megabytes=100),
        ]
        return Race(f"Bootstrap, n = {n:,}", sides, targets)

    def audit_studies(self, count: int, slow: bool) -> Race:
        name, run, at_once = ("slow", SLOW_UNIT, 20) if slow else ("quick", UNIT, 1)
        root = self.lab.project(f"{name}-{count}", count, run, at_once)
        events = sum(log.read_bytes().count(b"\n") for log in root.glob("results/*/log.jsonl"))
        write = [self.venv / "python", HERE / "peers/preregister_ledger.py"]
        ledger = self.lab.kept(f"ledger-{count}", lambda at: timed(Task([*write, str(count)], at)))
        sides = {
            "audit": self.lab.command(root, "audit"),
            "preregister verify": Task([self.venv / "preregister", "verify"], ledger),
        }
        title = f"{count} studies of {name} units, {events / count:.0f} events each"
        return Race(title, sides, [Target("audit", "preregister verify", 20)])

    def audit_rows(self, rows: int) -> Race:
        root = self.lab.finished(f"rows-{rows}", study(rows // 2, WORKER))
        sides = {
            "audit": self.lab.command(root, "audit"),
            "pandas": self.peer("pandas_load.py", root, *root.glob("results/s/rows/*/*.jsonl")),
        }
        return Race(f"One study of {rows:,} rows", sides, [Target("audit", "pandas", 2, 300)])

    def check(self) -> Race:
        root = self.lab.finished("check", study(48, UNIT, pilot=16))
        claim = shutil.copy(HERE / "peers/claim.prml.yaml", root)
        timed(Task([self.venv / "falsify", "lock", claim], root))
        sides = {
            "check": self.lab.command(root, "check", STUDY),
            "falsify verify": Task([self.venv / "falsify", "verify", claim, "--observed=1"], root),
        }
        return Race("One finished study", sides, [Target("check", "falsify verify", 5)])

    def by_name(self) -> dict[str, Callable[[], Race]]:
        return {
            "processes": partial(self.processes, 2000),
            "workers": partial(self.workers, 200_000),
            "bootstrap-small": partial(self.bootstrap, 10_000),
            "bootstrap-large": partial(self.bootstrap, 100_000),
            "audit-quick": partial(self.audit_studies, 300, slow=False),
            "audit-slow": partial(self.audit_studies, 300, slow=True),
            "audit-rows": partial(self.audit_rows, 1_000_000),
            "check": self.check,
        }


def rounds() -> Iterator[int]:
    end = time.monotonic() + SECONDS_PER_RACE
    return (turn for turn in range(MOST_ROUNDS) if turn < LEAST_ROUNDS or time.monotonic() < end)


def hold(race: Race) -> bool:
    """Prints a row for each target, and says whether they were all met."""
    sides = [(name, task) for name, task in race.sides.items() if shutil.which(task.argv[0])]
    # This round also warms the caches.
    peaks = {name: peak_megabytes(task) for name, task in sides}
    walls: dict[str, list[float]] = {name: [] for name, _ in sides}
    for turn in rounds():
        for name, task in reversed(sides) if turn % 2 else sides:
            walls[name].append(timed(task).wall)
    median = {name: statistics.median(times) for name, times in walls.items()}
    cell = {name: f"`{name}` {seconds(median[name])}, {peaks[name]:.0f} MB" for name in median}
    all_met = True
    for target in race.targets:
        wanted = f"{target.ratio}×" + (f", {target.megabytes} MB" if target.megabytes else "")
        if not {target.ours, target.peer} <= median.keys():
            print_row(
                race.title, f"`{target.ours}`", f"`{target.peer}`", "", wanted, "not measured"
            )
            continue
        ratio = median[target.peer] / median[target.ours]
        met = ratio >= target.ratio and peaks[target.ours] < (target.megabytes or float("inf"))
        all_met &= met
        outcome = "met" if met else "**missed**"
        print_row(
            race.title, cell[target.ours], cell[target.peer], f"{ratio:.2f}×", wanted, outcome
        )
    return all_met


def race_all(lab: Lab, kernel: Path, wanted: Callable[[str], bool]) -> bool:
    races = [make() for name, make in Races(lab, kernel).by_name().items() if wanted(name)]
    if races:
        print_header("Path", "foreword", "Peer", "Ratio", "Target", "Outcome")
    outcomes = [hold(race) for race in races]
    return all(outcomes)
