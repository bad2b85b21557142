"""Builds structures of many kinds. With an argument, prints the bytes that guppy3 has each retain."""

import collections
import json
import sys


class Tree:
    __slots__ = ("label", "left", "right")
    left: "Tree | None"
    right: "Tree | None"

    def __init__(self, depth: int) -> None:
        self.label = f"depth {depth}"
        self.left, self.right = (Tree(depth - 1), Tree(depth - 1)) if depth else (None, None)


shared = [f"shared {number}" for number in range(1000)]
rows = [
    {"id": 1000 + number, "name": f"row {number}", "label": number / 7} for number in range(3000)
]
index = {f"key {number}": (number + 0.5, bytes(100 + number)) for number in range(2000)}
members = {frozenset([1000 + number, f"member {number}"]) for number in range(1500)}
queue = collections.deque(bytearray(300 + number) for number in range(1000))
tree = Tree(10)
borrower = [[text] for text in shared]

if len(sys.argv) > 1:
    from guppy import hpy

    names = ["shared", "rows", "index", "members", "queue", "tree", "borrower"]
    sizes = {name: hpy().iso(globals()[name]).domisize for name in names}
    # Like the collector, it is not shown the keys of a dictionary that has only strings for keys.
    sizes["index"] += sum(map(sys.getsizeof, index))
    print(json.dumps(sizes))
