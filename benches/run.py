"""Times the release binary beside its peers, then sweeps every feature at two sizes.

Prints Markdown, and exits 1 if a target is missed or something outgrows its job.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import commands
import features
from lab import HERE, Lab
from races import race_all
from sweep import sweep_all


def build() -> dict[str, Path]:
    """The release binary and the bootstrap kernel's timer, by their targets' names."""
    command = "cargo build --release --bin foreword --bench bootstrap --message-format=json"
    built = subprocess.run(command.split(), cwd=HERE, check=True, stdout=subprocess.PIPE)
    messages = map(json.loads, built.stdout.splitlines())
    return {m["target"]["name"]: Path(m["executable"]) for m in messages if m.get("executable")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "filter",
        nargs="?",
        default="",
        help="a pattern for names such as peers/check or sweep/pins",
    )
    parser.add_argument("--binary", type=Path, help="time this foreword, and build nothing")
    parser.add_argument("--kernel", type=Path, help="with --binary: the built benches/bootstrap.rs")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/foreword-bench",
        help="keeps the inputs and the peers; on a real disk, outside any git repository",
    )
    options = parser.parse_args()
    built = {"foreword": options.binary, "bootstrap": options.kernel} if options.binary else build()
    lab = Lab(built["foreword"].resolve(), options.work.resolve())
    kernel = (built["bootstrap"] or lab.work / "no-kernel").resolve()
    load, pattern = os.getloadavg()[0], re.compile(options.filter)
    met = race_all(lab, kernel, lambda name: bool(pattern.search(f"peers/{name}")))
    print()
    cases = [*features.cases(), *commands.cases()]
    linear = sweep_all(lab, [case for case in cases if pattern.search(f"sweep/{case.name}")])
    print(
        f"\n{os.cpu_count()} cores; load average {load:.1f} before, {os.getloadavg()[0]:.1f} after."
    )
    return 0 if met and linear else 1


if __name__ == "__main__":
    sys.exit(main())
