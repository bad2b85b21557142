"""What traces and dumps cost: replaying, writing a million objects, and Merlin against brute force."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from lua import PENLIGHT, WORKLOADS, record_lua
from measure import Command, alternate, megabytes, print_heading, print_row, run

ROUNDS = 5
# The tags of an extended trace, by their number of words.
WORDS = {
    tag: n
    for n, tags in enumerate([b"hs{}M", b"ROKHzSrykTWG", b"ABZCPLNYVD", b"Ui"])
    for tag in tags
}


def count_records(trace: bytes) -> int:
    at, count = 16, 0
    while at < len(trace):
        tag = trace[at]
        body = int.from_bytes(trace[at + 9 : at + 17], "little") if tag == ord("D") else 0
        at, count = at + 1 + 8 * WORDS[tag] + body, count + 1
    return count


def replay(tenure: str, out: Path) -> None:
    print_heading("Program", "`--trace` ÷ stock", "Recording", "Records", "`--replay`", "`.htrace`")
    programs: dict[str, Command] = {
        "`lint.lua` on Penlight": [WORKLOADS / "lint.lua", *PENLIGHT],
        "`trees.lua 14`": [WORKLOADS / "trees.lua", "14"],
    }
    trace = out.with_suffix(".htrace")
    for name, program in programs.items():
        stock, traced = alternate(
            ROUNDS,
            partial(run, ["lua5.4", *program]),
            partial(record_lua, tenure, out, program, "--trace"),
        )
        run([tenure, "export", out, "--to", "htrace", "-o", trace])
        records = count_records(trace.read_bytes())
        replays = alternate(
            ROUNDS,
            partial(run, [tenure, "lifetimes", "--replay", out]),
            partial(run, [tenure, "lifetimes", trace]),
        )
        print_row(
            name,
            f"{traced.ratio(stock):.2f}",
            megabytes(sum(file.stat().st_size for file in out.iterdir())),
            f"{records:,}",
            *(f"{records / costs.seconds() / 1e6:.1f} M/s" for costs in replays),
        )


def dumps(tenure: str, out: Path) -> None:
    def seconds(format_name: str) -> float:
        shutil.rmtree(out, ignore_errors=True)
        options = ["--quiet", "--dump-on", "none", "--dump-format", format_name]
        program = [str(WORKLOADS / "million.lua"), "dump"]
        return float(
            subprocess.check_output([tenure, "record", "-o", str(out), *options, *program])
        )

    print_heading("Format", "Time", "File")
    for format_name in ("heapsnapshot", "hprof"):
        median = statistics.median(seconds(format_name) for _ in range(ROUNDS))
        size = next(out.glob(f"*.{format_name}")).stat().st_size
        print_row(f"`.{format_name}`", f"{median:.2f} s", megabytes(size))


def brute_force(tenure: str, out: Path) -> None:
    program = [WORKLOADS / "lint.lua", *PENLIGHT[:8]]
    merlin, oracle = alternate(
        1,
        partial(record_lua, tenure, out, program),
        partial(record_lua, tenure, out, program, "--verify"),
    )
    print_heading("Merlin", "Brute force", "Ratio")
    times = (f"{costs.seconds():.2f} s" for costs in (merlin, oracle))
    print_row(*times, f"{oracle.ratio(merlin):.0f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for benchmark in (replay, dumps, brute_force):
            benchmark(sys.argv[1], Path(folder) / "out")


if __name__ == "__main__":
    main()
