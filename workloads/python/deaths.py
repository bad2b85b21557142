"""Makes and drops objects at random, by the seed that it is given. Prints what became of each.

A model of the references says when each became unreachable. Weak references say in which order they
were freed, and whether the collector was running. Times count the births of `Node`s.
"""

import gc
import json
import random
import sys
import weakref
from functools import partial

ROOTS, FIELDS, STEPS = 12, 2, 6000


class Node:
    def __init__(self, number: int) -> None:
        self.number = number
        self.fields: list[Node | None] = [None] * FIELDS


roots: list[Node | None] = [None] * ROOTS
model_roots: list[int | None] = [None] * ROOTS
model: list[list[int | None]] = []
reachable: set[int] = set()
unreachable_at: dict[int, int] = {}
freed: list[tuple[int, bool]] = []
watchers: list[weakref.ref[Node]] = []
phases = ["stop"]


def on_freed(number: int, _: object) -> None:
    freed.append((number, phases[-1] == "start"))


def mark() -> None:
    found, pending = set(), list(model_roots)
    while pending:
        number = pending.pop()
        if number is not None and number not in found:
            found.add(number)
            pending += model[number]
    unreachable_at.update(dict.fromkeys(reachable - found, len(model)))
    reachable.clear()
    reachable.update(found)


def step(chance: random.Random) -> None:
    slot, other, kind = chance.randrange(ROOTS), chance.randrange(ROOTS), chance.random()
    if kind < 0.45:
        roots[slot] = node = Node(len(model))
        watchers.append(weakref.ref(node, partial(on_freed, node.number)))
        model_roots[slot] = node.number
        model.append([None] * FIELDS)
    elif kind < 0.5:
        roots[slot] = model_roots[slot] = None
    elif kind < 0.505:
        gc.collect(chance.randrange(3))
    elif owner := roots[slot]:
        field = chance.randrange(FIELDS)
        owner.fields[field], model[owner.number][field] = roots[other], model_roots[other]


gc.callbacks.append(lambda phase, _: phases.append(phase))
chance = random.Random(int(sys.argv[1]))
for _ in range(STEPS):
    step(chance)
    mark()
gc.collect()
print(json.dumps({"freed": freed, "unreachable_at": unreachable_at, "born": len(model)}))
