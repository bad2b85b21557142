"""What recording costs a Python program, beside memray's tracking of object lifetimes.

Takes the path of `tenure`. ROUNDS is how many times each is run.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import Command, Cost, alternate, megabytes, print_heading, print_row, record, run

PYTHON = Path(os.environ["TENURE_TOOLS"]) / "python-bench/bin/python"
WORKLOADS = Path(__file__).resolve().parent.parent / "workloads/python"
ROUNDS = int(os.environ.get("ROUNDS", "5"))
PROGRAMS = {"pyflakes": ["lint.py", "150"], "JSON": ["documents.py", "800"]}
#: Every birth, stack and death, and no measurement of the heap.
EVENTS_ONLY = "--dump-on none --pause-budget 0"
UNDER_MEMRAY = """
import memray, runpy, sys
output, *sys.argv = sys.argv[1:]
with memray.Tracker(output, track_object_lifetimes=True):
    runpy.run_path(sys.argv[0], run_name="__main__")
"""


def under_memray(output: Path, program: Command) -> Cost:
    output.unlink(missing_ok=True)
    return run([PYTHON, "-c", UNDER_MEMRAY, output, *program])


def compare(tenure: str, folder: Path) -> None:
    print_heading("Program", "Alone", "Every event", "Defaults", "memray", "Recording", "memray's")
    out, capture = folder / "out", folder / "memray.bin"
    for name, (script, argument) in PROGRAMS.items():
        program: Command = [WORKLOADS / script, argument]
        alone, *others = alternate(
            ROUNDS,
            partial(run, [PYTHON, *program]),
            partial(record, tenure, out, EVENTS_ONLY, [PYTHON, *program]),
            partial(record, tenure, out, "", [PYTHON, *program]),
            partial(under_memray, capture, program),
        )
        ratios = [f"{costs.ratio(alone):.2f} times" for costs in others]
        sizes = [megabytes(file.stat().st_size) for file in [*out.glob("*.tenure"), capture]]
        print_row(name, f"{alone.seconds():.2f} s", *ratios, *sizes)


def pause(tenure: str, folder: Path) -> None:
    print_heading("A million objects", "Longest stall", "Dumps")
    program: Command = [PYTHON, WORKLOADS / "million.py", "8"]
    out = folder / "million"
    recorded: Command = [tenure, "record", "-q", "--dump-on", "every:2s", "-o", out, "--", *program]
    for name, command in [("Alone", program), ("`--dump-on every:2s`", recorded)]:
        seconds = float(subprocess.run(command, capture_output=True, check=True).stdout)
        print_row(name, f"{seconds * 1000:.0f} ms", len(list(out.glob("*.heapsnapshot"))))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in [compare, pause]:
            benchmark(str(Path(sys.argv[1]).resolve()), Path(folder))


if __name__ == "__main__":
    main()
