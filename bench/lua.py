"""What recording costs beside stock Lua 5.4, and whether memory follows the length of a run."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import Command, Cost, alternate, megabytes, print_heading, print_row, record, run

PAIRS = 9
WORKLOADS = Path(__file__).parent.parent / "workloads" / "lua"
PENLIGHT = sorted(Path("/usr/share/lua/5.4/pl").glob("*.lua"))

PROGRAMS: dict[str, Command] = {
    "`lint.lua` on Penlight": [WORKLOADS / "lint.lua", *PENLIGHT],
    "`json.lua`": [WORKLOADS / "json.lua"],
    "`trees.lua 16`": [WORKLOADS / "trees.lua", "16"],
}

# The same live heap, for a run and for one ten times as long.
LENGTHS: dict[str, tuple[Command, Command]] = {
    "`json.lua`": ([WORKLOADS / "json.lua", "2000", "10"], [WORKLOADS / "json.lua", "2000", "100"]),
    "`cycles.lua`": ([WORKLOADS / "cycles.lua", "300000"], [WORKLOADS / "cycles.lua", "3000000"]),
    "`closures.lua`": (
        [WORKLOADS / "closures.lua", "100000"],
        [WORKLOADS / "closures.lua", "1000000"],
    ),
}
REPORTS = ["report", "histogram", "allocs", "timeline", "lifetimes"]


def record_lua(tenure: str, out: Path, program: Command, options: str = "") -> Cost:
    return record(tenure, out, f"--dump-on none {options}", ["lua", *program])


def speed(tenure: str, out: Path) -> None:
    print_heading("Program", "Objects", "Stock Lua", "Recorded", "Ratio", "Per object", "`report`")
    for name, program in PROGRAMS.items():
        stock, ours, reports = alternate(
            PAIRS,
            partial(run, ["lua5.4", *program]),
            partial(record_lua, tenure, out, program),
            partial(run, [tenure, "report", out]),
        )
        allocs = json.loads(subprocess.check_output([tenure, "allocs", "--json", out]))
        objects = allocs["total"]["count"]
        size = sum(file.stat().st_size for file in out.iterdir())
        print_row(
            name,
            f"{objects:,}",
            f"{stock.seconds():.2f} s",
            f"{ours.seconds():.2f} s",
            f"{ours.ratio(stock):.2f}",
            f"{size / objects:.2f} B",
            f"{reports.seconds():.2f} s",
        )


def memory(tenure: str, out: Path) -> None:
    def peaks(program: Command) -> list[int]:
        costs = [record_lua(tenure, out, program), *(run([tenure, name, out]) for name in REPORTS)]
        return [cost.peak_bytes for cost in costs]

    print_heading("Program", *(f"`{name}`" for name in ["record", *REPORTS]))
    for name, (short, long) in LENGTHS.items():
        pairs = zip(peaks(short), peaks(long), strict=True)
        print_row(name, *(f"{megabytes(a)} × {b / a:.2f}" for a, b in pairs))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in (speed, memory):
            benchmark(sys.argv[1], Path(folder) / "out")


if __name__ == "__main__":
    main()
