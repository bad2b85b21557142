"""Reads what workloads/node/big.cjs prints under --trace-gc."""

import re
from dataclasses import dataclass

TURN = r"turn (?P<turn>[\d.]+) ms"
COLLECTION = (
    r"\[(?P<isolate>\d+:0x\w+)[^\]]*\] +\d+ ms: .*? -> (?P<megabytes>[\d.]+) "
    r".*? (?P<pause>[\d.]+) / [\d.]+ ms(?P<reason>.*)"
)
# V8's reasons for a collection that someone asked for.
FORCED = re.compile("profiler|debugger|low memory notification|testing")


@dataclass(frozen=True)
class Stalls:
    """Times are in seconds, from one turn of the program's timer to the next."""

    longest: float
    without_collections: float
    peak_bytes: int


def read(output: str) -> Stalls:
    events = list(re.finditer(f"{TURN}|{COLLECTION}", output))
    # The agent's thread has a heap too, whose collections do not stop the program.
    main = max(events, key=lambda event: float(event["megabytes"] or 0))["isolate"]
    longest = without_collections = collecting = 0.0
    for event in events:
        if event["turn"]:
            longest = max(longest, float(event["turn"]))
            without_collections = max(without_collections, float(event["turn"]) - collecting)
            collecting = 0.0
        elif event["isolate"] == main and not FORCED.search(event["reason"]):
            collecting += float(event["pause"])
    (peak,) = re.findall(r"peak (\d+) bytes", output)
    return Stalls(longest / 1000, without_collections / 1000, int(peak))
