"""What recording a Node program costs, beside Node alone and its own sampling profiler."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import (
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
TOOLS = Path(os.environ["TENURE_TOOLS"])
NODE = TOOLS / "node24" / "bin" / "node"
WORKLOAD = Path(__file__).parent.parent / "workloads" / "node" / "ts-program.cjs"
PROGRAM: list[str | Path] = [WORKLOAD, "--churn", "--programs", "3"]


def record(tenure: str, out: Path, options: str) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return run([tenure, "record", "--quiet", *options.split(), "-o", out, "--", NODE, *PROGRAM])


def compare(rounds: int, contenders: dict[str, partial[Cost]]) -> None:
    alone, *others = alternate(rounds, partial(run, [NODE, *PROGRAM]), *contenders.values())
    for name, costs in zip(["Node alone", *contenders], [alone, *others], strict=True):
        seconds, ratio = median_seconds(costs), median_ratio(costs, alone)
        peak = megabytes(max(cost.peak_bytes for cost in costs))
        print_row(name, rounds, f"{seconds:.2f} s", f"{ratio:.2f}", peak)


def main() -> None:
    os.environ["NODE_PATH"] = str(TOOLS / "dump-bench" / "node_modules")
    with tempfile.TemporaryDirectory() as folder:
        ours = partial(record, sys.argv[1], Path(folder) / "out")
        profiler = partial(run, [NODE, "--heap-prof", f"--heap-prof-dir={folder}", *PROGRAM])
        light = "--dump-on none --pause-budget 0"
        print_heading("Run", "Turns", "Time", "Ratio", "Largest process")
        compare(ROUNDS, {"`node --heap-prof`": profiler, f"`{light}`": partial(ours, light)})
        compare(ROUNDS // 3, {"The defaults": partial(ours, "")})


if __name__ == "__main__":
    main()
