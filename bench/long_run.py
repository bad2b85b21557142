"""A Node service with a slow leak, dumped every 20 s within 300 MB: the disk, our memory and the finding.

Takes the path of `tenure`. It runs for MINUTES.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from measure import Command, megabytes, print_heading, print_row
from soak import soak

SECONDS = 60 * float(os.environ.get("MINUTES", "30"))
NODE = Path(os.environ["TENURE_TOOLS"]) / "node24/bin/node"
SERVICE = Path(__file__).resolve().parent.parent / "workloads/node/slow-leak.cjs"
OPTIONS = ["--quiet", "--dump-on", "every:20s,exit", "--dump-limit", "300MB"]
PARTS = 6


def sizes(out: Path) -> tuple[int, int]:
    """Of the folder, and of the `tenure` process that fills it."""
    disk = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    process = next(out.glob(".scratch-*")).name.split("-")[1]
    pages = Path(f"/proc/{process}/statm").read_text().split()[1]
    return disk, int(pages) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    tenure = sys.argv[1]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        out, seen = Path(folder) / "out", []
        command: Command = [tenure, "record", *OPTIONS, "-o", out, "--", NODE, SERVICE]
        service = pool.submit(soak, command, SECONDS, 0)
        while not service.done():
            # Files come and go.
            with suppress(OSError, StopIteration):
                seen.append(sizes(out))
            time.sleep(0.1)
        print_heading("Part of the run", "Most disk", "Tenure, least", "Tenure, most")
        for part in range(PARTS):
            some = seen[len(seen) * part // PARTS : len(seen) * (part + 1) // PARTS]
            disk, memory = zip(*some, strict=True)
            print_row(
                f"{part + 1} of {PARTS}", *map(megabytes, [max(disk), min(memory), max(memory)])
            )
        judged = subprocess.run([tenure, "leaks", out, "--json"], capture_output=True, check=True)
        report = json.loads(judged.stdout)
        print(f"\nThe slowest request took {service.result().slowest * 1000:.0f} ms.")
        print("Kept:", *sorted(file.name for file in out.iterdir()))
        print(f"{report['verdict']}:", *(leak["holder"] for leak in report["leaks"]))


if __name__ == "__main__":
    main()
