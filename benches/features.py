"""The sweep's cases for each mode, statistic and shape of study."""

import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lab import BATCH, DATA_ARMS, STUDY, UNIT, WORKER, Lab, study, write_data, write_table
from measure import Task
from sweep import Case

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


def running(name: str, noun: str, size: int, text: Callable[[int], str]) -> Case:
    return Case(name, noun, size, lambda lab, n: lab.fresh_run(lab.draft(f"sweep-{n}", text(n))))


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


def cases() -> list[Case]:
    every_task = "every(task, lower(gain) > 0)"
    validity = '[validity]\nsane = "all(a.score >= 0)"\nsame = "identical(a, b, seed)"'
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
    ]
