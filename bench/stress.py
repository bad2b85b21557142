"""Asks a program that allocates as fast as it can for one dump after another, and checks each."""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from measure import Command

PLANTED = 20_000
TIMEOUT = 120
# Seconds. Tenure acts on a signal within a tenth of one.
AT_WORK = 0.15


def stress(tenure: str, out: Path, command: Command, dumps: int, loops: int) -> tuple[int, bool]:
    """Returns how many dumps had the planted objects, and whether the program then ended well."""
    recorder: Command = [tenure, "record", "--quiet", "--dump-on", "signal", "-o", out, "--"]
    with ExitStack() as stack:
        for _ in range(loops):
            loop = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(loop.kill)
        pipe = subprocess.PIPE
        run = stack.enter_context(subprocess.Popen([*recorder, *command], stdin=pipe, stdout=pipe))
        wait_for(out / "churn.tenure")
        assert run.stdin
        right, toggle = 0, partial(os.write, run.stdin.fileno(), b".")
        for number in range(1, dumps + 1):
            time.sleep(AT_WORK / 3)
            run.send_signal(signal.SIGUSR2)
            time.sleep(AT_WORK)
            # What it does once it has been forked makes no difference to the child.
            toggle()
            dump = out / f"churn-signal-{number}.heapsnapshot"
            wait_for(dump)
            # The prototype may count as one more.
            right += planted(tenure, dump) - PLANTED in (0, 1)
            toggle()
        run.communicate()
        return right, run.returncode == 0


def wait_for(file: Path) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not file.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{file.name} did not arrive")
        time.sleep(0.01)


def planted(tenure: str, dump: Path) -> int:
    command: Command = [tenure, "histogram", dump, "--json", "--filter", "^Planted$"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return 0 if report["partial"] else sum(row["count"] for row in report["classes"])
