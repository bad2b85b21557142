"""Adds up sales by city. It keeps every sale until the end, unless it is given --stream."""

import sys
from collections import Counter
from collections.abc import Iterator


class Sale:
    def __init__(self, number: int) -> None:
        self.city = f"city {number % 50}"
        self.prices = [number / 100 + item for item in range(8)]


def read() -> Iterator[Sale]:
    return (Sale(number) for number in range(200_000))


sales = read() if "--stream" in sys.argv else list(read())
totals: Counter[str] = Counter()
for sale in sales:
    totals[sale.city] += round(sum(sale.prices))
print(len(totals), "cities")
