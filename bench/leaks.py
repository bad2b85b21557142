"""Records every leak case with the default options, and scores the verdict and the holder.

Takes the path of `tenure`, and then a regular expression for the cases to run if not all. With
KEEP set to a folder, recordings stay there, and those that are there already are only judged.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Command, print_heading, print_row
from soak import soak

ROUNDS = int(os.environ.get("ROUNDS", "5"))
CONDITIONS = os.environ.get("CONDITIONS", "plain idle busy busy,idle").split()
TOOLS = Path(os.environ["TENURE_TOOLS"])
WORKLOADS = Path(__file__).parent.parent / "workloads"
LOAD_SECONDS = 20
OUTCOMES = ["right", "inconclusive", "wrong holder", "wrong verdict"]


@dataclass(frozen=True)
class Case:
    file: str
    arguments: list[str]
    #: For a service, what $LEAK is.
    leak: str | None
    #: What the first findings must have in their holder or their cut, in any order.
    holders: list[str]

    def name(self) -> str:
        return "-".join([self.file, *self.arguments, *filter(None, [self.leak])])

    def command(self, idles: bool) -> Command | None:
        stem, kind = self.file.split(".")
        if kind == "java":
            return [TOOLS / "jdk17/bin/java", *["Idle"] * idles, stem, *self.arguments]
        if kind.endswith("js"):
            preload = ["-r", "./idle.cjs"] * (idles and self.leak is None)
            return [TOOLS / "node24/bin/node", *preload, self.file, *self.arguments]
        # Nothing makes the others idle.
        return None if idles else [TOOLS / "dart/bin/dart" if kind == "dart" else "lua", self.file]


def read_cases() -> list[Case]:
    lists = [(WORKLOADS / folder / "cases.json").read_text() for folder in ["leaks", "growth"]]
    return [
        Case(
            row["file"],
            row.get("arguments", "").split(),
            row.get("leak"),
            [holder for holder in [row["holder"], row.get("second")] if holder],
        )
        for text in lists
        for row in json.loads(text)
    ]


def record(command: Command, case: Case, condition: str) -> None:
    with ExitStack() as stack:
        for _ in range((os.cpu_count() or 1) * ("busy" in condition)):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
        if case.leak is None:
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        else:
            idle = LOAD_SECONDS * ("idle" in condition)
            soak(["env", f"LEAK={case.leak}", *command], LOAD_SECONDS, idle)


def is_held_by(leak: dict[str, Any], holder: str) -> bool:
    """The pattern may fit the holder, or any step from the cut on."""
    steps = leak["steps"]
    cut = next((at for at, step in enumerate(steps) if step.get("cut")), len(steps))
    names = [leak["holder"], *(step[key] for step in steps[cut:] for key in ["edge", "class"])]
    return any(re.search(holder, name) for name in names if name)


def score(report: dict[str, Any], case: Case) -> str:
    if report["verdict"] == "inconclusive":
        return "inconclusive"
    if (report["verdict"] == "growing") != bool(case.holders):
        return "wrong verdict"
    first = report["leaks"][: len(case.holders)]
    is_named = all(any(is_held_by(leak, holder) for leak in first) for holder in case.holders)
    return "right" if is_named else "wrong holder"


def run_case(tenure: str, out: Path, case: Case, condition: str) -> str | None:
    command = case.command("idle" in condition)
    if command is None:
        return None
    if not out.exists():
        record([tenure, "record", "--quiet", "-o", out, "--", *command], case, condition)
    judged = subprocess.run([tenure, "leaks", out, "--json"], capture_output=True, check=True)
    if "KEEP" not in os.environ:
        shutil.rmtree(out)
    return score(json.loads(judged.stdout), case)


def prepare(folder: Path) -> None:
    for name in ["leaks", "growth"]:
        shutil.copytree(WORKLOADS / name, folder, dirs_exist_ok=True)
    shutil.copy(WORKLOADS / "node" / "fastify.cjs", folder)
    (folder / "node_modules").symlink_to(TOOLS / "growth-bench" / "node_modules")
    subprocess.run([TOOLS / "jdk17/bin/javac", *folder.glob("*.java")], check=True)


def main() -> None:
    tenure, wanted = str(Path(sys.argv[1]).resolve()), "".join(sys.argv[2:])
    cases = [case for case in read_cases() if re.search(wanted, case.name())]
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        os.chdir(folder)
        kept = Path(os.environ.get("KEEP", folder))
        print_heading("Condition", *map(str.capitalize, OUTCOMES), "Not right")
        for condition in CONDITIONS:
            outcomes = [
                (
                    case,
                    run_case(tenure, kept / f"{case.name()}.{condition}.{turn}", case, condition),
                )
                for case in cases
                for turn in range(ROUNDS)
            ]
            counts = Counter(outcome for _, outcome in outcomes)
            missed = {f"{case.name()} ({it})" for case, it in outcomes if it not in (None, "right")}
            print_row(condition, *(counts[it] for it in OUTCOMES), ", ".join(sorted(missed)))


if __name__ == "__main__":
    main()
