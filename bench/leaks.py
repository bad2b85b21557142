"""Records every leak case with the default options, and scores the verdict, the holder and the cut.

Takes the path of `tenure`, and then a regular expression for the cases to run if not all. JOBS cases
run at once. With KEEP set to a folder, the recordings that were not right stay there, and any that
are there already are only judged.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from leak_cases import Case, prepare, read_cases
from measure import print_heading, print_row

ROUNDS = int(os.environ.get("ROUNDS", "5"))
JOBS = int(os.environ.get("JOBS", "1"))
CONDITIONS = os.environ.get("CONDITIONS", "plain idle busy busy,idle").split()
OUTCOMES = ["right", "inconclusive", "no holder", "wrong holder", "wrong verdict"]


def is_held_by(leak: dict[str, Any], holder: str) -> bool:
    """The pattern must fit the holder, or the reference to cut, or the collection behind that."""
    steps = leak["steps"]
    cut = next((at for at, step in enumerate(steps) if step.get("cut")), len(steps))
    names = [leak["holder"], *(step[key] for step in steps[cut:][:2] for key in ["edge", "class"])]
    return any(re.search(holder, name) for name in names if name)


def score(report: dict[str, Any], passes: bool, case: Case) -> str:
    if case.is_job:
        is_leak = report["verdict"] == "growing" and not report["may_be_a_job"]
        without_peak = "wrong verdict" if is_leak else "no holder"
        return "right" if report["summary"]["leads_with_peak"] else without_peak
    if passes != (not case.holders):
        return "inconclusive" if report["verdict"] == "inconclusive" else "wrong verdict"
    if passes:
        return "right"
    if report["verdict"] != "growing":
        return "inconclusive"
    first = report["leaks"][: len(case.holders)]
    if not any(leak["holder"] for leak in report["leaks"]):
        return "no holder"
    is_named = all(any(is_held_by(leak, holder) for leak in first) for holder in case.holders)
    site = (
        "{file}:{line}".format(**first[0]["allocated_at"])
        if is_named and first[0]["allocated_at"]
        else ""
    )
    is_named = is_named and re.search(case.site, site) is not None
    return "right" if is_named else "wrong holder"


def run_case(tenure: str, kept: Path, condition: str, turn: tuple[int, Case]) -> str:
    number, case = turn
    out = kept / f"{case.name()}.{condition}.{number}"
    is_new = not out.exists()
    if is_new:
        case.run(tenure, out, "idle" in condition)
    judged = subprocess.run([tenure, "leaks", out, "--json"], capture_output=True, check=True)
    report = json.loads(judged.stdout)
    gate: list[str | Path] = [tenure, "check", out, "--no-leaks"]
    passes = (
        report["verdict"] != "growing"
        and subprocess.run(gate, capture_output=True, check=False).returncode == 0
    )
    outcome = score(report, passes, case)
    if is_new and (outcome == "right" or "KEEP" not in os.environ):
        shutil.rmtree(out)
    return outcome


def run_all(tenure: str, kept: Path, condition: str, cases: list[Case]) -> None:
    cases = [case for case in cases if case.can_idle() or "idle" not in condition]
    turns = [(number, case) for number in range(ROUNDS) for case in cases]
    with ExitStack() as stack:
        for _ in range((os.cpu_count() or 1) * ("busy" in condition)):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
        pool = stack.enter_context(ThreadPoolExecutor(JOBS))
        outcomes = list(pool.map(partial(run_case, tenure, kept, condition), turns))
    counts = Counter(outcomes)
    missed = Counter(
        f"{case.name()} {it}"
        for (_, case), it in zip(turns, outcomes, strict=True)
        if it != "right"
    )
    not_right = ", ".join(f"{what} ({times})" for what, times in sorted(missed.items()))
    print_row(condition, *(counts[it] for it in OUTCOMES), not_right)


def main() -> None:
    tenure, wanted = str(Path(sys.argv[1]).resolve()), "".join(sys.argv[2:])
    cases = [case for case in read_cases() if re.search(wanted, case.name())]
    with tempfile.TemporaryDirectory() as folder:
        kept = Path(os.environ.get("KEEP", folder)).resolve()
        os.chdir(folder)
        prepare()
        print_heading("Condition", *map(str.capitalize, OUTCOMES), "Not right")
        for condition in CONDITIONS:
            run_all(tenure, kept, condition, cases)


if __name__ == "__main__":
    main()
