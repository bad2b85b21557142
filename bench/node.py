"""What recording a Node program costs, beside Node alone and its own sampling profiler."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import Cost, alternate, print_heading, print_row, record, run

ROUNDS = int(os.environ.get("ROUNDS", "10"))
TOOLS = Path(os.environ["TENURE_TOOLS"])
NODE = TOOLS / "node24" / "bin" / "node"
WORKLOAD = Path(__file__).parent.parent / "workloads" / "node" / "ts-program.cjs"
PROGRAM: list[str | Path] = [WORKLOAD, "--churn", "--programs", "3"]


def compare(rounds: int, contenders: dict[str, partial[Cost]]) -> None:
    alone, *others = alternate(rounds, partial(run, [NODE, *PROGRAM]), *contenders.values())
    for name, costs in zip(["Node alone", *contenders], [alone, *others], strict=True):
        cells = f"{costs.seconds():.2f} s", f"{costs.ratio(alone):.2f}", costs.peak()
        print_row(name, rounds, *cells)


def main() -> None:
    os.environ["NODE_PATH"] = str(TOOLS / "dump-bench" / "node_modules")
    with tempfile.TemporaryDirectory() as folder:
        ours = partial(record, sys.argv[1], Path(folder) / "out", command=[NODE, *PROGRAM])
        profiler = partial(run, [NODE, "--heap-prof", f"--heap-prof-dir={folder}", *PROGRAM])
        light = "--dump-on none --pause-budget 0"
        print_heading("Run", "Turns", "Time", "Ratio", "Largest process")
        compare(ROUNDS, {"`node --heap-prof`": profiler, f"`{light}`": partial(ours, light)})
        compare(ROUNDS // 3, {"The defaults": partial(ours, "")})


if __name__ == "__main__":
    main()
