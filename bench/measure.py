"""Times commands side by side, since only ratios from one run mean anything on a shared machine."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    processor_seconds: float = 0


class Costs(list[Cost]):
    def seconds(self) -> float:
        return statistics.median(cost.seconds for cost in self)

    def ratio(self, other: "Costs") -> float:
        return statistics.median(a.seconds / b.seconds for a, b in zip(self, other, strict=True))

    def busy_cores(self) -> float:
        return statistics.median(cost.processor_seconds / cost.seconds for cost in self)

    def peak(self) -> str:
        return megabytes(max(cost.peak_bytes for cost in self))


def run(command: Command) -> Cost:
    """Runs a command that must succeed, and discards its output."""
    # A process inherits its parent's peak size, so a small parent has to do the measuring.
    report, write_end = os.pipe()
    timed = ["/usr/bin/time", "-f", "%M %U %S", "-o", f"/dev/fd/{write_end}", *command]
    start = time.perf_counter()
    subprocess.run(timed, stdout=subprocess.DEVNULL, pass_fds=[write_end], check=True)
    seconds = time.perf_counter() - start
    os.close(write_end)
    with os.fdopen(report) as figures:
        kilobytes, user, system = figures.read().split()
    return Cost(seconds, int(kilobytes) * 1024, float(user) + float(system))


def run_warm(file: Path, command: Command) -> Cost:
    """Reads `file` first, so that no contender pays for the disk."""
    with file.open("rb", buffering=0) as reader:
        while reader.read(1 << 20):
            pass
    return run(command)


def record(tenure: str, out: Path, options: str, command: Command) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    return run([tenure, "record", "--quiet", *options.split(), "-o", out, "--", *command])


def alternate(rounds: int, *contenders: Callable[[], Cost]) -> list[Costs]:
    """Each contender's costs. They take turns, so that a noisy moment hits them alike."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]
    return [Costs(costs) for costs in zip(*results, strict=True)]


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
