"""Reads each order with a converter of its own, so as to keep nothing between orders."""

from dataclasses import dataclass

from adaptix import Retort


@dataclass
class Order:
    number: int
    customer: str
    total: float


def read(number: int) -> object:
    return Retort().load({"number": number, "customer": "shop", "total": 9.5}, Order)


for number in range(2_000):
    read(number)
