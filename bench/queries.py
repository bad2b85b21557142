"""Questions about a big HPROF file once it is loaded, beside hprof-analyzer's OQL.

Usage: queries.py TENURE. The peer's figures are left out if it is not installed.
"""

import json
import re
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from dumps import HPROF, ROUNDS, TOOLS, make_hprof, provide
from measure import Command, megabytes, print_heading, print_row, run_warm

CUSTOMERS = 1_000_000
WITH_MAP = HPROF.with_stem("h2-customers")
PEER = TOOLS / "cargo/bin/hprof-analyzer"

Ask = Callable[[str], Any]


def peak(process: subprocess.Popen[str]) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024


@contextmanager
def started(command: Command) -> Iterator[subprocess.Popen[str]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:
        try:
            yield process
        finally:
            process.kill()


def ask_prompt(prompt: subprocess.Popen[str], line: str) -> Any:
    assert prompt.stdin is not None and prompt.stdout is not None
    prompt.stdin.write(f"{line}\n")
    return json.loads(prompt.stdout.readline())


def ask_peer(port: int, oql: str) -> Any:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/", oql.encode()) as response:
        answer = json.load(response)
    assert answer["ok"], answer
    return answer["result"]


@contextmanager
def peer(dump: Path) -> Iterator[Ask]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with started([PEER, "server", dump, "--port", str(port)]) as server:
        while server.poll() is None:
            try:
                socket.create_connection(("127.0.0.1", port)).close()
                break
            except ConnectionRefusedError:
                time.sleep(0.1)
        ask = partial(ask_peer, port)
        ask("SELECT COUNT(*) FROM java.lang.Thread")
        yield ask


def timed(ask: Ask, question: str) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = ask(question)
    return time.perf_counter() - start, answer


def milliseconds(times: list[float]) -> str:
    return f"{statistics.median(times) * 1000:,.0f}, {max(times) * 1000:,.0f}"


def group(ask: Ask, dump: Path, name: str, field: str) -> None:
    sql = f"SELECT field(id, '{field}'), count(*) FROM objects WHERE class = '{name}' GROUP BY 1;"
    oql = f"SELECT x.{field}, COUNT(*) FROM {name} x GROUP BY x.{field}"
    ours, answers = zip(*(timed(ask, sql) for _ in range(ROUNDS)), strict=True)
    counts = sorted(count for _, count in answers[0]["rows"])
    cells = [f"Group {sum(counts):,} objects by `{field}`", milliseconds(list(ours)), "", ""]
    if PEER.exists():
        with peer(dump) as other:
            theirs, answers = zip(*(timed(other, oql) for _ in range(ROUNDS)), strict=True)
        ratio = statistics.median(theirs) / statistics.median(ours)
        is_same = counts == sorted(count["v"] for _, count in answers[0]["rows"])
        cells[2:] = [milliseconds(list(theirs)), f"{ratio:.1f}" if is_same else "Other groups"]
    print_row(*cells)


def page(ask: Ask, work: str, offset: int) -> None:
    times = []
    # An answer is kept, so each turn asks for another page.
    for turn in range(ROUNDS):
        command = f"inspect H2Fill.CUSTOMERS --limit 100 --offset {offset - 100 * turn}"
        seconds, answer = timed(ask, command)
        assert (answer["collection"]["size"], len(answer["entries"])) == (CUSTOMERS, 100)
        times.append(seconds)
    print_row(work, milliseconds(times), "", "")


def on_database(ask: Ask) -> None:
    group(ask, HPROF, "org.h2.value.ValueTimestamp", "dateValue")


def on_map(ask: Ask) -> None:
    group(ask, WITH_MAP, "H2Fill$Customer", "orders")
    group(ask, WITH_MAP, "H2Fill$Customer", "region")
    page(ask, "An early page of the map", 100 * ROUNDS)
    page(ask, "A late page", CUSTOMERS - 100)


def main() -> None:
    provide(HPROF, make_hprof)
    provide(WITH_MAP, partial(make_hprof, customers=CUSTOMERS))
    tenure, memory = sys.argv[1], []
    print_heading("Median and slowest, in ms", "Tenure", "hprof-analyzer", "Times faster")
    for dump, questions in [(HPROF, on_database), (WITH_MAP, on_map)]:
        report = run_warm(dump, [tenure, "report", dump]).peak_bytes
        with started([tenure, "query", "--json", dump]) as prompt:
            ask = partial(ask_prompt, prompt)
            # This reads the dump and finds its dominators.
            ask("inspect H2Fill")
            questions(ask)
            memory.append((dump, peak(prompt), report))
    print_heading("Peak memory", "The prompt", "`report`", "Ratio")
    for dump, ours, report in memory:
        size = megabytes(dump.stat().st_size)
        print_row(f"{size} HPROF", megabytes(ours), megabytes(report), f"{ours / report:.2f}")


if __name__ == "__main__":
    main()
