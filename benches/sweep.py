"""Every command and feature at one size and at ten times that, to catch what outgrows its job."""

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lab import (
    BATCH,
    DATA_ARMS,
    STUDY,
    UNIT,
    WORKER,
    Lab,
    forget_records,
    study,
    write_data,
    write_table,
)
from measure import Task, peak_megabytes, print_header, print_row, seconds, timed

# Ten times the job, with room for a sort's logarithm and for falling out of a cache.
MOST_GROWTH = 15
MEAN = "mean(b.score - a.score)"
# Each with its threshold and its target.
STATISTICS = {
    "mean": (MEAN, 0, 1),
    "rate": ("mean(b.won)", 0.5, 0.7),
    "paired-rate": ("mean(b.won - a.won)", 0, 0.4),
    "filter": ("mean(b.score - a.score where a.won == 1)", 0, 1),
    "ratio": ("mean(b.score) / mean(a.score)", 1, 1.6),
    "median": ("median(b.score - a.score)", 0, 1),
    "quantiles": ("quantile(b.score, 0.9) - quantile(a.score, 0.9)", 0, 1),
    "iqm": ("iqm(b.score - a.score)", 0, 1),
    "geomean": ("geomean(b.score / a.score)", 1, 1.6),
    "sd": ("sd(b.score)", 0.1, 0.3),
    "sum": ("sum(b.score - a.score)", 0, 100_000),
    "corr": ("corr(a.score, a.score + b.score)", 0, 0.7),
    "spearman": ("spearman(a.score, a.score + b.score)", 0, 0.7),
}


@dataclass(frozen=True)
class Case:
    name: str
    # What the size counts.
    noun: str
    size: int
    task: Callable[[Lab, int], Task]


def running(name: str, noun: str, size: int, text: Callable[[int], str]) -> Case:
    return Case(name, noun, size, lambda lab, n: lab.fresh_run(lab.draft("sweep", text(n))))


def reading(words: list[str], name: str, noun: str, size: int, text: Callable[[int], str]) -> Case:
    """A command on a finished study: it runs no arm, whose cost could hide foreword's own."""

    def task(lab: Lab, n: int) -> Task:
        return lab.command(lab.finished(f"shape-{name}-{n}", text(n)), *words)

    return Case(f"{words[0]}-{name}", noun, size, task)


def data(lab: Lab, n: int, text: str, rows: int = 1) -> Path:
    return lab.draft(f"data-{n}x{rows}", text, lambda root: write_data(root, n, rows, 2 * n))


def statistic(name: str, method: str, rows: int, lab: Lab, n: int) -> Task:
    value, threshold, target = STATISTICS[name]
    text = study(
        n,
        'row_id = "row"' if rows > 1 else "",
        arms=DATA_ARMS,
        value=value,
        target=target,
        estimate=f'method = "{method}"',
        rule=f"lower(gain) > {threshold}",
    )
    return lab.fresh_run(data(lab, n, text, rows))


def covariate(lab: Lab, n: int) -> Task:
    arms = DATA_ARMS.replace('"a.csv"', '"a.csv"\nunits_factor = 2')
    keys = 'covariate = "a.score"'
    return lab.fresh_run(data(lab, n, study(n, arms=arms, value="mean(b.score)", estimate=keys)))


def items(keys: str, rule: str, lab: Lab, n: int) -> Task:
    """Items in groups of 50, each with a row in both data arms."""

    def write(root: Path) -> None:
        write_data(root, 50 * n)
        write_table(root / "items.csv", ["item", "group"], ((i, i // 50) for i in range(50 * n)))

    cohort = f'items = "items.csv"\n{keys}'
    text = study(0, 'id = "seed"', arms=DATA_ARMS, cohort=cohort, rule=rule, target=2)
    return lab.fresh_run(lab.draft(f"items-{n}", text, write))


def row_strata(lab: Lab, n: int) -> Task:
    text = study(50, 'row_id = "row"', arms=DATA_ARMS, rule="every(row, lower(gain) > 0)", target=2)
    return lab.fresh_run(data(lab, 50, text, n))


def scattered(n: int) -> str:
    return study(n, WORKER, cohort=f"seeds = {random.Random(0).sample(range(2**32), n)}")


def data_conditions(lab: Lab, n: int) -> Task:
    text = study(50, f"conditions = {{ row = {list(range(n))} }}", arms=DATA_ARMS, target=2)
    return lab.fresh_run(data(lab, 50, text, n))


def metrics(lab: Lab, n: int) -> Task:
    def write(root: Path) -> None:
        for shift, arm in enumerate("ab"):
            draw = random.Random(shift).random
            table = ([seed, *(shift + draw() for _ in range(n + 1))] for seed in range(100))
            write_table(root / f"{arm}.csv", ["seed", "score", *(f"m{i}" for i in range(n))], table)

    more = "".join(f'[estimates.e{i}]\nvalue = "mean(b.m{i} - a.m{i})"\n' for i in range(n))
    return lab.fresh_run(lab.draft(f"metrics-{n}", study(100, arms=DATA_ARMS, more=more), write))


def conditions(n: int, rule: str = "lower(gain) > 0") -> str:
    return study(32, f"{WORKER}\nconditions = {{ task = {list(range(n))} }}", rule=rule, target=2)


def looks(count: int, units: int) -> str:
    """The true gain lies between the threshold and the target, so that no look ends the run."""
    half_width = 1.2 / units**0.5
    rule, more = f"lower(gain) > {1 - half_width / 2}", f"[analysis]\nlooks = {count}"
    return study(units, WORKER, pilot=400, rule=rule, target=1 + half_width, more=more)


def failing(on_failure: str, n: int) -> str:
    return study(n, WORKER.replace("{shift}", "{shift} 100") + f"\non_failure = {on_failure}")


def estimates(n: int) -> str:
    more = (f'[estimates.e{i}]\nvalue = "mean(b.score - {i} * a.score)"\n' for i in range(n))
    return study(100, BATCH, more="".join(more))


def hypotheses(n: int) -> str:
    more = "".join(f'[hypotheses.h{i}]\npass = "lower(gain) > {-i}"\n' for i in range(n))
    return study(100, BATCH, more=f'[analysis]\ncorrection = "holm"\n{more}')


def arms(n: int) -> str:
    tables = (f"[arms.a{i}]\nparams = {{ shift = {i} }}\n" for i in range(n))
    more = (f'[estimates.e{i}]\nvalue = "mean(a{i}.score - a0.score)"\n' for i in range(1, n))
    return study(100, BATCH, arms="".join(tables), value="mean(a1.score)", more="".join(more))


def pinned_tree(lab: Lab, n: int) -> Task:
    def write(root: Path) -> None:
        for index in range(n):
            file = root / f"tree/{index // 100}/{index}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{index}\n" * 200)

    return lab.fresh_run(lab.draft(f"tree-{n}", study(200, f'{UNIT}\ninputs = ["tree/**"]'), write))


def resume(lab: Lab, n: int) -> Task:
    """Takes up a run whose last unit fails, and fails on it again."""
    text = study(n, WORKER.replace("{shift}", f"{{shift}} {n}"))

    def again(root: Path) -> Task:
        return replace(lab.run(root), exits=(6,))

    def make(root: Path) -> None:
        (root / STUDY).write_text(text)
        timed(again(root))

    return again(lab.kept(f"resume-{n}", make))


def floor_of_files(lab: Lab, n: int) -> Task:
    root = lab.kept(f"floor-{n}", lambda root: write_data(root, n))
    return lab.command(root, "floor", "a.csv", "b.csv", "--metric", "score")


def on_large_study(arguments: list[str], lab: Lab, n: int) -> Task:
    return lab.command(lab.finished(f"rows-{n}", study(n // 2, WORKER)), *arguments)


def on_project(arguments: list[str], lab: Lab, n: int) -> Task:
    return lab.command(lab.project(f"batch-{n}", n, BATCH, at_once=4), *arguments)


def start_in_project(lab: Lab, n: int) -> Task:
    others = on_project([], lab, n).cwd
    root = lab.kept(f"start-{n}", lambda root: shutil.copytree(others, root, dirs_exist_ok=True))

    def reset() -> None:
        # Seeds never become fresh again, so each timing takes a new study.
        index = len(list((root / "prereg").iterdir()))
        (root / f"prereg/s{index}.toml").write_text(study(48, BATCH, first=64 * index, pilot=16))
        arguments[2] = f"prereg/s{index}.toml"

    arguments = list(lab.run(root).argv)
    return replace(lab.run(root), argv=arguments, reset=reset)


def git_history(lab: Lab, n: int) -> Task:
    """A fresh clone's view: no journal, and a commit for each study."""
    others = on_project([], lab, n).cwd

    def make(root: Path) -> None:
        def git(*arguments: str) -> None:
            settings = ["user.name=bench", "user.email=bench@example.org", "gc.auto=0"]
            timed(
                Task(["git", *(part for key in settings for part in ("-c", key)), *arguments], root)
            )

        forget_records(root)
        git("init")
        for file in sorted((others / "prereg").iterdir()):
            shutil.copy(file, root / "prereg")
            shutil.copytree(others / "results" / file.stem, root / "results" / file.stem)
            git("add", f"prereg/{file.name}", f"results/{file.stem}")
            git("commit", "--quiet", "--untracked-files=no", "--message", file.stem)
        git("gc", "--quiet")

    return lab.command(lab.kept(f"git-{n}", make), "audit")


def cases() -> list[Case]:
    every_task = "every(task, lower(gain) > 0)"
    validity = '[validity]\nsane = "all(a.score >= 0)"\nsame = "identical(a, b, seed)"'
    of_study = [["audit"], ["check"], ["status"], ["report", STUDY], ["run", STUDY]]
    of_project = [["audit"], ["check"], ["status"], ["report"], ["seeds"], ["seeds", "next", "9"]]
    shapes: list[tuple[str, str, int, Callable[[int], str]]] = [
        ("arms", "arms", 90, arms),
        ("seed-list", "scattered seeds", 30_000, scattered),
        ("conditions", "conditions", 1000, conditions),
        ("hypotheses", "hypotheses", 300, hypotheses),
        ("estimates", "estimates", 90, estimates),
        ("strata", "strata", 100, partial(conditions, rule=every_task)),
        ("looks", "looks", 10, lambda n: looks(n, 20_000)),
        ("drops", "units", 30_000, partial(failing, "{ drop = 0.02 }")),
        ("scored", "units", 30_000, partial(failing, "{ score = { score = 0 } }")),
        ("pilot", "pilot units", 30_000, lambda n: study(100, WORKER, pilot=n)),
        ("batches", "batches", 500, lambda n: study(n, f"{BATCH}\nbatch_size = 1")),
    ]
    return [
        running("mode-unit", "units", 200, lambda n: study(n, UNIT)),
        running("mode-worker", "units", 20_000, lambda n: study(n, WORKER)),
        running("mode-batch", "units", 20_000, lambda n: study(n, BATCH)),
        running(
            "mode-batches", "batches", 50, lambda n: study(10 * n, f"{BATCH}\nbatch_size = 10")
        ),
        running("pilot", "pilot units", 10_000, lambda n: study(100, WORKER, pilot=n)),
        running("seed-list", "scattered seeds", 10_000, scattered),
        running("conditions", "conditions", 300, conditions),
        Case("data-metrics", "columns", 90, metrics),
        Case("data-conditions", "conditions", 300, data_conditions),
        running("strata-conditions", "strata", 100, partial(conditions, rule=every_task)),
        Case("strata-items", "strata", 100, partial(items, "", "every(group, lower(gain) > 0)")),
        Case("strata-rows", "strata", 100, row_strata),
        Case("clusters", "clusters", 200, partial(items, 'cluster = "group"', "lower(gain) > 0")),
        running("looks", "looks", 10, lambda n: looks(n, 20_000)),
        running("looks-units", "units", 20_000, partial(looks, 5)),
        running("drops", "units", 10_000, partial(failing, "{ drop = 0.02 }")),
        running("scored", "units", 10_000, partial(failing, "{ score = { score = 0 } }")),
        running("validity", "units", 20_000, lambda n: study(n, WORKER, more=validity)),
        running("estimates", "estimates", 90, estimates),
        running("hypotheses", "hypotheses", 30, hypotheses),
        running("arms", "arms", 30, arms),
        *(reading(words, *shape) for words in [["audit"], ["report", STUDY]] for shape in shapes),
        *(
            Case(f"auto-{name}", "units", 10_000, partial(statistic, name, "auto", 1))
            for name in STATISTICS
        ),
        *(
            Case(f"rows-{name}", "units of 20 rows", 500, partial(statistic, name, "auto", 20))
            for name in ["mean", "median", "iqm", "spearman"]
        ),
        *(
            Case(f"resample-{name}", "units", 200, partial(statistic, name, "bootstrap", 1))
            for name in ["ratio", "median", "iqm", "sd", "spearman"]
        ),
        Case("auto-covariate", "units", 10_000, covariate),
        Case("pins", "files", 2000, pinned_tree),
        Case("resume", "units", 20_000, resume),
        Case("floor", "pairs", 50_000, floor_of_files),
        *(
            Case(f"study-{arguments[0]}", "rows", 100_000, partial(on_large_study, arguments))
            for arguments in of_study
        ),
        *(
            Case("-".join(["project", *words[:2]]), "studies", 300, partial(on_project, words))
            for words in of_project
        ),
        Case("project-start", "studies", 300, start_in_project),
        Case("project-git", "commits", 300, git_history),
    ]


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


def sweep_all(lab: Lab, wanted: Callable[[str], bool]) -> bool:
    chosen = [case for case in cases() if wanted(case.name)]
    if chosen:
        print_header("Case", "Size", "At that size", "At ten times", "CPU grows", "Memory grows")
    outcomes = [sweep_one(lab, case) for case in chosen]
    return all(outcomes)
