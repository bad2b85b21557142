"""Keeps over a million objects, and prints the longest that a loop was held up in the next seconds."""

import gc
import sys
import time


class Item:
    def __init__(self, number: int) -> None:
        self.name, self.sizes = f"item {number}", [number + 0.5]


items = [Item(number) for number in range(260_000)]
gc.collect()
longest, last = 0.0, time.perf_counter()
end = last + float(sys.argv[1])
while last < end:
    time.sleep(0.001)
    now = time.perf_counter()
    longest, last = max(longest, now - last), now
print(longest)
