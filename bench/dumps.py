"""Opens two big, real dumps beside the fastest other tools. The dumps are made on the first run.

Usage: dumps.py TENURE [ROW...], with rows counted from 1.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Command, Costs, alternate, megabytes, print_heading, print_row, run_warm

ROUNDS = int(os.environ.get("ROUNDS", "3"))
TOOLS = Path(os.environ["TENURE_TOOLS"])
WORKLOADS = Path(__file__).parent.parent / "workloads"
PACKAGES = TOOLS / "dump-bench" / "node_modules"
SNAPSHOT = TOOLS / "dump-bench" / "typescript.heapsnapshot"
HPROF = TOOLS / "dump-bench" / "h2.hprof"


def make_snapshot(out: Path) -> None:
    node: Command = [TOOLS / "node24/bin/node", "--max-old-space-size=6000"]
    options: Command = ["--api", "--programs", "6", "--out", out]
    command: Command = [*node, WORKLOADS / "node/ts-program.cjs", *options]
    subprocess.run(command, env={**os.environ, "NODE_PATH": str(PACKAGES)}, check=True)


def make_hprof(out: Path, customers: int = 0) -> None:
    java: Command = [TOOLS / "jdk17/bin/java", "-Xmx3g", "-XX:+UseParallelGC"]
    program: Command = ["-cp", "/usr/share/java/h2.jar", WORKLOADS / "jvm/H2Fill.java", "2000000"]
    command: Command = [*java, *program, str(customers)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as jvm:
        assert jvm.stdout is not None and jvm.stdout.readline() == b"ready\n"
        dump: Command = [TOOLS / "jdk17/bin/jcmd", str(jvm.pid), "GC.heap_dump", out]
        subprocess.run(dump, stdout=subprocess.DEVNULL, check=True)


def provide(dump: Path, make: Callable[[Path], None]) -> None:
    if not dump.exists():
        unfinished = dump.with_stem("unfinished")
        unfinished.unlink(missing_ok=True)
        make(unfinished)
        unfinished.rename(dump)


def figures(costs: Costs) -> str:
    return f"{costs.seconds():.2f} s, {costs.peak()}"


def compare(work: str, dump: Path, ours: Command, peer_name: str, peer: Command) -> None:
    mine, theirs = alternate(ROUNDS, partial(run_warm, dump, ours), partial(run_warm, dump, peer))
    cores, ratio = f"{mine.busy_cores():.2f}", f"{theirs.ratio(mine):.1f}"
    print_row(work, figures(mine), cores, peer_name, figures(theirs), ratio)


def main() -> None:
    provide(SNAPSHOT, make_snapshot)
    provide(HPROF, make_hprof)
    tenure, cargo = sys.argv[1], TOOLS / "cargo/bin"
    libraries = TOOLS / "glibc239/x86_64-conda-linux-gnu/sysroot/lib64"
    loader: Command = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    tool: Command = [*loader, PACKAGES / "@heap-snapshot/linux-x64/heap-snapshot", "summary"]
    report: Command = [tenure, "report", HPROF]
    with tempfile.TemporaryDirectory() as folder:
        analyzer: Command = [cargo / "hprof-analyzer", HPROF, Path(folder) / "out.json"]
        contests: list[tuple[str, Path, Command, str, Command]] = [
            (
                f"{megabytes(SNAPSHOT.stat().st_size)} V8 snapshot, `histogram --retained`",
                SNAPSHOT,
                [tenure, "histogram", "--retained", SNAPSHOT],
                "@heap-snapshot/tool",
                [*tool, SNAPSHOT],
            ),
            (
                f"{megabytes(HPROF.stat().st_size)} HPROF, `histogram`",
                HPROF,
                [tenure, "histogram", HPROF],
                "hprof-slurp",
                [cargo / "hprof-slurp", HPROF],
            ),
            (
                "the same",
                HPROF,
                [tenure, "histogram", HPROF],
                "heaptrail",
                [cargo / "heaptrail", "-i", HPROF],
            ),
            (
                "the same, `histogram --retained`",
                HPROF,
                [tenure, "histogram", "--retained", HPROF],
                "heaptrail",
                [cargo / "heaptrail", "-i", HPROF, "--retained-size"],
            ),
            ("the same, `report`", HPROF, report, "hprof-analyzer", analyzer),
            (
                "the same, `report --max-memory 400MB`",
                HPROF,
                [*report, "--max-memory", "400MB"],
                "`report`",
                report,
            ),
        ]
        contests += [
            (
                f"{name}, `leaks`",
                dump,
                [tenure, "leaks", dump],
                "`histogram --retained`",
                [tenure, "histogram", "--retained", dump],
            )
            for name, dump in [("The snapshot", SNAPSHOT), ("The HPROF file", HPROF)]
        ]
        print_heading("Work", "Tenure", "Busy cores", "Beside", "Its cost", "Times faster")
        for number, contest in enumerate(contests, 1):
            if str(number) in sys.argv[2:] or not sys.argv[2:]:
                compare(*contest)


if __name__ == "__main__":
    main()
