"""Prints how many objects of each class the collector lists at the end of a varied program."""

import argparse
import asyncio
import atexit
import collections
import decimal
import email.parser
import gc
import json
import logging
import xml.dom.minidom

kept = [
    argparse.ArgumentParser(),
    [asyncio.Queue[int]() for _ in range(7)],
    decimal.Context(),
    email.parser.Parser().parsestr("To: you\n\nHello"),
    [logging.getLogger(f"shop.{number}") for number in range(30)],
    xml.dom.minidom.parseString("<a>" + "<b c='d'>e</b>" * 500 + "</a>"),
]
xml.dom.minidom.parseString("<garbage>" + "<b/>" * 500 + "</garbage>")


def name(kind: type) -> str:
    own = kind.__qualname__.rpartition("<locals>.")[2]
    return own if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}.{own}"


def count() -> None:
    # The first time fills the caches that counting uses.
    for _ in range(2):
        gc.collect()
        counts = json.dumps(collections.Counter(map(name, map(type, gc.get_objects()))))
    print(counts)


# By then the threads have been shut down, which frees a few objects.
atexit.register(count)
