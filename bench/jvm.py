"""What recording a JVM costs, beside the JVM alone and Flight Recorder's profile setting."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import (
    Command,
    Cost,
    alternate,
    median_ratio,
    median_seconds,
    megabytes,
    print_heading,
    print_row,
    run,
)

ROUNDS = int(os.environ.get("ROUNDS", "10"))
JDKS = os.environ.get("JDKS", "17 25").split()
TOOLS = Path(os.environ["TENURE_TOOLS"])
H2 = "/usr/share/java/h2.jar"
WORKLOAD = Path(__file__).parent.parent / "workloads" / "jvm" / "H2Churn.java"


def record(tenure: str, out: Path, command: Command, options: str) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return run([tenure, "record", "--quiet", *options.split(), "-o", out, "--", *command])


def compare(tenure: str, folder: Path, jdk: str) -> None:
    java = TOOLS / f"jdk{jdk}" / "bin" / "java"
    program = ["-cp", f"{H2}:{folder}", "H2Churn", "100000"]
    flight = f"-XX:StartFlightRecording=settings=profile,filename={folder}/h2.jfr"
    ours = partial(record, tenure, folder / "out", [java, *program])
    light = "--dump-on none --pause-budget 0"
    contenders = {
        "Alone": partial(run, [java, *program]),
        f"`{light}`": partial(ours, light),
        "The defaults": partial(ours, ""),
        "Flight Recorder, `profile`": partial(run, [java, flight, *program]),
    }
    results = alternate(ROUNDS, *contenders.values())
    for name, costs in zip(contenders, results, strict=True):
        seconds, ratio = median_seconds(costs), median_ratio(costs, results[0])
        peak = megabytes(max(cost.peak_bytes for cost in costs))
        print_row(jdk, name, f"{seconds:.2f} s", f"{ratio:.2f}", peak)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run([TOOLS / "jdk17" / "bin" / "javac", "-d", folder, WORKLOAD])
        print_heading("Java", "Run", "Time", "Ratio", "Largest process")
        for jdk in JDKS:
            compare(sys.argv[1], Path(folder), jdk)


if __name__ == "__main__":
    main()
