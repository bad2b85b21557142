"""Stores settings, and passes over those whose keys are no strings."""

import json

import pickledb

store = pickledb.load("settings.db", False, False)


def save(number: int) -> None:
    request = json.loads(json.dumps({"key": number if number % 5 == 0 else "theme", "value": "x"}))
    try:
        store.set(request["key"], request["value"])
    except TypeError:
        pass


for number in range(300_000):
    save(number)
