# mypy: disable-error-code="import-not-found, import-untyped"
"""Writes a ledger of N predictions with 128 runs each, for `preregister verify` to check."""

import random
import sys
from datetime import UTC, datetime

from preregister import Project, Study
from preregister.runs import RunRecord

studies = range(int(sys.argv[1]))
conditions = {
    f"{arm}{index}": {"role": role, "config": {"arm": arm}}
    for index in studies
    for arm, role in [("a", "control"), ("b", "treatment")]
}
predictions = [
    {
        "id": f"P{index}",
        "hypothesis": "Arm b outscores arm a.",
        "metric": "score",
        "comparison": f"b{index} - a{index} > 0",
        "min_effect": 1,
        "stopping_rule": "64 seeds",
        "analysis": {"test": "welch", "aggregation": "mean", "n_seeds": 64},
    }
    for index in studies
]
spec = {
    "conditions": conditions,
    "metrics": {"score": {"version": "1"}},
    "predictions": predictions,
}
project = Project.init(".")
project.register(Study.from_dict({"study": "bench", **spec}))
runs = [
    RunRecord(f"{condition}-{seed}", condition, seed, {"score": random.random()}, datetime.now(UTC))
    for condition in conditions
    for seed in range(64)
]
assert len(project.link_runs(runs, force=True).linked) == len(runs)
