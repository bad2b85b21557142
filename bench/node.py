"""What recording a Node program costs, beside the program alone.

Takes the path of `tenure`, and then the names of the benchmarks to run if not all.
"""

import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

import stalls
from measure import Command, alternate, megabytes, print_heading, print_row, record, run
from soak import soak
from stress import stress

ROUNDS = int(os.environ.get("ROUNDS", "3"))
# A light run's cost is small beside the noise.
LIGHT_ROUNDS = int(os.environ.get("ROUNDS", "10"))
TOOLS = Path(os.environ["TENURE_TOOLS"])
NODE = TOOLS / "node24" / "bin" / "node"
WORKLOADS = Path(__file__).parent.parent / "workloads" / "node"
COMPILER: Command = [WORKLOADS / "ts-program.cjs", "--churn", "--programs", "3"]
CHURN = WORKLOADS / "churn.cjs"
FORKED_VERSIONS = [18, 20, 22, 24, 26]
# For each version, all of which run at once: how many dumps, and beside how many busy loops.
FORKS = [(195, 0), (5, 1)]
ALONE, DEFAULTS = "Node alone", "The defaults"

T = TypeVar("T")


@dataclass(frozen=True)
class Bench:
    tenure: str
    out: Path

    def compare(
        self, measure: Callable[[Command], T], command: Command, *options: str
    ) -> dict[str, list[T]]:
        """The command alone, with the defaults, and with each of `options`. They take turns."""
        commands = {ALONE: command}
        for words in ["", *options]:
            recorder: Command = [self.tenure, "record", "--quiet", *words.split(), "-o", self.out]
            commands[f"`{words}`" if words else DEFAULTS] = [*recorder, "--", *command]
        results: dict[str, list[T]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, contender in commands.items():
                shutil.rmtree(self.out, ignore_errors=True)
                results[name].append(measure(contender))
        return results


def worst(seconds: Iterable[float]) -> str:
    return f"{max(seconds) * 1000:,.0f} ms"


def beside(seconds: list[float], alone: list[float]) -> tuple[str, str]:
    """The median time, and the median of each turn's ratio."""
    ratio = median(ours / theirs for ours, theirs in zip(seconds, alone, strict=True))
    return f"{median(seconds):.2f} s", f"{ratio:.2f}"


def fastify(bench: Bench) -> None:
    load = partial(soak, loaded=30, idle=10)
    results = bench.compare(load, [NODE, WORKLOADS / "fastify.cjs"], "--dump-on every:5s")
    print_heading("Fastify under load", "Turns", "Slowest request", "p99", "Time to stop")
    for name, soaks in results.items():
        slowest, p99 = worst(one.slowest for one in soaks), worst(one.p99 for one in soaks)
        print_row(name, ROUNDS, slowest, p99, worst(one.until_closed for one in soaks))


def big(bench: Bench) -> None:
    def measure(command: Command) -> stalls.Stalls:
        # With a pipe, the program could wait for us.
        with tempfile.TemporaryFile("w+") as output:
            subprocess.run(command, stdout=output, check=True)
            output.seek(0)
            return stalls.read(output.read())

    results = bench.compare(measure, [NODE, "--trace-gc", WORKLOADS / "big.cjs", "300"])
    columns = "Longest stall", "Less V8's own collections", "Program's peak size", "Ratio"
    print_heading("A heap of 300 MB", "Turns", *columns)
    peaks = {name: median(one.peak_bytes for one in runs) for name, runs in results.items()}
    for name, runs in results.items():
        times = worst(one.longest for one in runs), worst(one.without_collections for one in runs)
        size = megabytes(round(peaks[name])), f"{peaks[name] / peaks[ALONE]:.2f}"
        print_row(name, ROUNDS, *times, *size)


def compiler(bench: Bench) -> None:
    def measure(command: Command) -> tuple[float, float]:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as whole:
            assert whole.stdout
            program = os.pidfd_open(int(whole.stdout.readline()))
            select.select([program], [], [])
            ended = time.perf_counter() - start
            os.close(program)
            whole.communicate()
        if whole.returncode != 0:
            raise subprocess.CalledProcessError(whole.returncode, command)
        return ended, time.perf_counter() - start

    says_its_id: Command = ["sh", "-c", 'echo $$ && exec "$@" >/dev/null', "sh"]
    results = bench.compare(measure, [*says_its_id, NODE, *COMPILER])
    print_heading("TypeScript", "Turns", "Program ends", "Ratio", "Command ends", "Ratio")
    alone = [whole for _, whole in results[ALONE]]
    for name, runs in results.items():
        program, whole = (beside(list(times), alone) for times in zip(*runs, strict=True))
        print_row(name, ROUNDS, *program, *whole)


def short(bench: Bench) -> None:
    def measure(command: Command) -> tuple[float, int]:
        seconds = run(command).seconds
        return seconds, sum(file.stat().st_blocks * 512 for file in bench.out.rglob("*"))

    loop: Command = ["sh", "-ec", 'for _ in $(seq 100); do "$@"; done', "sh"]
    results = bench.compare(measure, [*loop, NODE, WORKLOADS / "short.cjs"])
    print_heading("A hundred short processes", "Turns", "Time", "Ratio", "Disk")
    alone = [seconds for seconds, _ in results[ALONE]]
    for name, runs in results.items():
        times = beside([seconds for seconds, _ in runs], alone)
        print_row(name, ROUNDS, *times, megabytes(max(disk for _, disk in runs)))


def sigterm(bench: Bench) -> None:
    def measure(command: Command) -> float:
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
            assert program.stdout
            program.stdout.readline()
            time.sleep(1)
            sent = time.perf_counter()
            program.terminate()
            line, seconds = program.stdout.readline(), time.perf_counter() - sent
            program.communicate()
        if not line.startswith("flushed"):
            raise RuntimeError("the handler did not run")
        return seconds

    results = bench.compare(measure, [NODE, WORKLOADS / "term.cjs"])
    print_heading("A heap of 100 MB", "Turns", "From SIGTERM to the handler")
    for name, seconds in results.items():
        print_row(name, ROUNDS, worst(seconds))


def forks(bench: Bench) -> None:
    print_heading("Forks under heavy allocation", "Dumps asked for", "Whole and right", "Survived")

    def one(dumps: int, loops: int, version: int) -> tuple[int, bool]:
        node, out = TOOLS / f"node{version}" / "bin" / "node", bench.out / f"{version}-{loops}"
        result = stress(bench.tenure, out, [node, CHURN], dumps, loops)
        shutil.rmtree(out)
        return result

    for dumps, loops in FORKS:
        with ThreadPoolExecutor(len(FORKED_VERSIONS)) as pool:
            results = pool.map(partial(one, dumps, loops), FORKED_VERSIONS)
            for version, (right, survived) in zip(FORKED_VERSIONS, results, strict=True):
                print_row(f"Node {version}, {loops} busy loops", dumps, right, survived)


def light(bench: Bench) -> None:
    options = "--dump-on none --pause-budget 0"
    results = alternate(
        LIGHT_ROUNDS,
        partial(run, [NODE, *COMPILER]),
        partial(run, [NODE, "--heap-prof", f"--heap-prof-dir={bench.out}", *COMPILER]),
        partial(record, bench.tenure, bench.out, options, [NODE, *COMPILER]),
    )
    print_heading("A light run", "Turns", "Time", "Ratio", "Largest process")
    for name, costs in zip([ALONE, "`node --heap-prof`", f"`{options}`"], results, strict=True):
        cells = f"{costs.seconds():.2f} s", f"{costs.ratio(results[0]):.2f}", costs.peak()
        print_row(name, LIGHT_ROUNDS, *cells)


def main() -> None:
    tenure, *names = sys.argv[1:]
    benchmarks = {
        one.__name__: one for one in [fastify, big, compiler, short, sigterm, forks, light]
    }
    if not set(names) <= set(benchmarks):
        sys.exit(f"the benchmarks on Node are: {', '.join(benchmarks)}")
    packages = [TOOLS / name / "node_modules" for name in ["dump-bench", "service-bench"]]
    os.environ["NODE_PATH"] = os.pathsep.join(map(str, packages))
    with tempfile.TemporaryDirectory() as folder:
        for name in names or benchmarks:
            benchmarks[name](Bench(tenure, Path(folder) / "out"))


if __name__ == "__main__":
    main()
