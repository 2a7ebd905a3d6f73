"""The sweep's cases for each command, on a large study and in a large project."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from lab import BATCH, STUDY, UNIT, WORKER, Lab, forget_records, study, write_data
from measure import Task, timed
from sweep import Case

INCOMPLETE = (6,)


def drafting(arguments: list[str], lab: Lab, n: int) -> Task:
    tune = f'[cohorts.trial]\nrole = "tune"\nseeds = {{ start = {2 * n}, count = {n} }}'
    root = lab.draft(f"sweep-{n}", study(n, WORKER, pilot=n, more=tune))
    return replace(lab.fresh_run(root), argv=[lab.binary, *arguments])


def halted(lab: Lab, n: int) -> Path:
    """A run whose last unit fails."""

    def make(root: Path) -> None:
        (root / STUDY).write_text(study(n, WORKER.replace("{shift}", f"{{shift}} {n}")))
        timed(replace(lab.run(root), exits=INCOMPLETE))

    return lab.kept(f"resume-{n}", make)


def finished(lab: Lab, rows: int) -> Path:
    return lab.finished(f"rows-{rows}", study(rows // 2, WORKER))


def project(lab: Lab, studies: int) -> Path:
    return lab.project(f"batch-{studies}", studies, BATCH, at_once=4)


def reading(source: Callable[[Lab, int], Path], arguments: list[str], lab: Lab, n: int) -> Task:
    return lab.command(source(lab, n), *arguments)


def changing(source: Callable[[Lab, int], Path], arguments: list[str], lab: Lab, n: int) -> Task:
    """The command works only once, so each timing takes a new copy."""
    original, root = source(lab, n), lab.work / "copy"

    def reset() -> None:
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(original, root)

    return replace(lab.command(root, *arguments), reset=reset)


def edited(lab: Lab, n: int) -> Path:
    """A halted run whose study awaits an amendment."""
    original = halted(lab, n)

    def make(root: Path) -> None:
        shutil.copytree(original, root, dirs_exist_ok=True)
        text = (root / STUDY).read_text()
        (root / STUDY).write_text(text.replace("[run]", "[run]\nretries = 1"))

    return lab.kept(f"edited-{n}", make)


def resume(lab: Lab, n: int) -> Task:
    return replace(lab.run(halted(lab, n)), exits=INCOMPLETE)


def replay(lab: Lab, n: int) -> Task:
    return lab.command(finished(lab, 2 * n), "audit", "--replay", str(n))


def through_agents(lab: Lab, n: int) -> Task:
    task = lab.fresh_run(lab.draft(f"sweep-{n}", study(n, WORKER)))
    return replace(task, argv=[*task.argv, "--on", "env"])


def signed(lab: Lab, n: int) -> Task:
    def make(root: Path) -> None:
        timed(Task(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"], root))
        (root / "signers").write_text(f"bench {(root / 'key.pub').read_text()}")
        for index in range(n):
            file = f"prereg/s{index}.toml"
            (root / file).write_text(study(48, UNIT, first=64 * index))
            timed(lab.command(root, "run", file, "--sign", "key"))

    return lab.command(lab.kept(f"signed-{n}", make), "audit", "--allowed-signers", "signers")


def floor_of_files(lab: Lab, n: int) -> Task:
    root = lab.kept(f"floor-{n}", lambda root: write_data(root, n))
    return lab.command(root, "floor", "a.csv", "b.csv", "--metric", "score")


def start_in_project(lab: Lab, n: int) -> Task:
    others = project(lab, n)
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
    others = project(lab, n)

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
    reason = [STUDY, "--reason", "timed"]
    of_study = [["audit"], ["check"], ["status"], ["report", STUDY], ["run", STUDY]]
    of_project = [["audit"], ["check"], ["status"], ["report"], ["seeds"], ["seeds", "next", "9"]]
    markdown = ["report", STUDY, "--format", "md"]
    return [
        Case("plan", "pilot units", 10_000, partial(drafting, ["plan", STUDY])),
        Case("freeze", "pilot units", 10_000, partial(drafting, ["freeze", STUDY])),
        Case("tune", "units", 10_000, partial(drafting, ["run", STUDY, "--cohort", "trial"])),
        Case("agents", "units", 20_000, through_agents),
        Case("halted-status", "units", 20_000, partial(reading, halted, ["status", STUDY])),
        Case("resume", "units", 20_000, resume),
        Case("amend", "units", 20_000, partial(changing, edited, ["amend", *reason])),
        Case("stop", "units", 20_000, partial(changing, halted, ["stop", *reason])),
        Case("withdraw", "rows", 100_000, partial(changing, finished, ["withdraw", *reason])),
        Case("replay", "units", 5000, replay),
        Case("floor", "pairs", 50_000, floor_of_files),
        *(
            Case(f"study-{words[0]}", "rows", 100_000, partial(reading, finished, words))
            for words in of_study
        ),
        Case("study-markdown", "rows", 100_000, partial(reading, finished, markdown)),
        *(
            Case(
                "-".join(["project", *words[:2]]), "studies", 300, partial(reading, project, words)
            )
            for words in of_project
        ),
        Case("project-new", "studies", 300, partial(changing, project, ["new", "another"])),
        Case("project-start", "studies", 300, start_in_project),
        Case("project-git", "commits", 300, git_history),
        Case("project-signed", "studies", 30, signed),
    ]
