"""What recording a JVM costs, beside the JVM alone and Flight Recorder's profile setting."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import alternate, print_heading, print_row, record, run

ROUNDS = int(os.environ.get("ROUNDS", "10"))
JDKS = os.environ.get("JDKS", "17 25").split()
TOOLS = Path(os.environ["TENURE_TOOLS"])
H2 = "/usr/share/java/h2.jar"
WORKLOAD = Path(__file__).parent.parent / "workloads" / "jvm" / "H2Churn.java"


def compare(tenure: str, folder: Path, jdk: str) -> None:
    java = TOOLS / f"jdk{jdk}" / "bin" / "java"
    program = ["-cp", f"{H2}:{folder}", "H2Churn", "100000"]
    flight = f"-XX:StartFlightRecording=settings=profile,filename={folder}/h2.jfr"
    ours = partial(record, tenure, folder / "out", command=[java, *program])
    light = "--dump-on none --pause-budget 0"
    contenders = {
        "Alone": partial(run, [java, *program]),
        f"`{light}`": partial(ours, light),
        "The defaults": partial(ours, ""),
        "Flight Recorder, `profile`": partial(run, [java, flight, *program]),
    }
    results = alternate(ROUNDS, *contenders.values())
    for name, costs in zip(contenders, results, strict=True):
        cells = f"{costs.seconds():.2f} s", f"{costs.ratio(results[0]):.2f}", costs.peak()
        print_row(jdk, name, *cells)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run([TOOLS / "jdk17" / "bin" / "javac", "-d", folder, WORKLOAD])
        print_heading("Java", "Run", "Time", "Ratio", "Largest process")
        for jdk in JDKS:
            compare(sys.argv[1], Path(folder), jdk)


if __name__ == "__main__":
    main()
