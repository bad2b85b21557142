"""Checks files, each with a guide whose method is cached. With LEAK=none the cache has a bound."""

import functools
import os
import re

SOURCE = "import os\n\n" + "total = total + price * 2  # and so on\n" * 12


class Guide:
    def __init__(self, name: str) -> None:
        self.name = name
        self.ignored = [f"E{code}" for code in range(500, 506)]
        # Garbage for the collector, once the guide goes.
        self.report = self.decide

    @functools.lru_cache(maxsize=200 if os.environ.get("LEAK") == "none" else None)  # noqa: B019
    def decide(self, code: str) -> bool:
        return code in self.ignored


def check(number: int) -> int:
    guide = Guide(f"module{number}.py")
    return sum(guide.report("E501") for _ in re.findall(r"\w+", SOURCE))


for number in range(40_000):
    check(number)
