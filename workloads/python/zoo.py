"""One of each way to hold an object. A thread is still in `worker` when the program ends."""

import asyncio
import atexit
import collections
import ctypes
import dataclasses
import functools
import threading
import weakref
from collections.abc import Callable, Iterator


class Marker:
    def __init__(self, name: str) -> None:
        self.name = name


class Plain:
    shared = Marker("class attribute")

    def __init__(self) -> None:
        self.attribute = Marker("attribute")


class Slotted:
    __slots__ = ("slot",)

    def __init__(self) -> None:
        self.slot = Marker("slot")


@dataclasses.dataclass
class Record:
    field: Marker
    count: int = 12_345
    ratio: float = 0.5
    is_open: bool = True
    parent: None = None


def closure() -> Callable[[], Marker]:
    captured = Marker("cell")
    return lambda: captured


def generator() -> Iterator[None]:
    suspended = Marker("generator")
    yield
    print(suspended)


async def coroutine() -> None:
    waiting = Marker("coroutine")
    await asyncio.sleep(0)
    print(waiting)


def fail() -> None:
    in_traceback = Marker("traceback")
    raise ValueError(in_traceback.name)


@functools.cache
def cached(key: int) -> Marker:
    return Marker("cache")


def worker(started: threading.Event) -> None:
    running = Marker("local")
    started.set()
    threading.Event().wait()
    print(running)


plain, slotted, record, with_dict = Plain(), Slotted(), Record(Marker("dataclass")), Plain()
vars(with_dict)["attribute"].name = "dictionary"
table = {"key": Marker("text key"), 700: Marker("number key"), "é\n": None}
ordered = collections.OrderedDict(first=1, second=2, third=3)
ordered.move_to_end("first")
items, pair, members = [None, Marker("list")], (Marker("tuple"), 1), {Marker("set")}
queue = collections.deque([Marker("deque"), "middle", 3.5])
queue.rotate()
callback, steps, task = closure(), generator(), coroutine()
next(steps)
task.send(None)
try:
    fail()
except ValueError as error:
    failure = error
cached(1)
atexit.register(id, Marker("exit function"))
weak = weakref.ref(plain)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(Marker("C")))
ctypes.pythonapi.Py_IncRef(ctypes.py_object(bytes(3_000_000)))
started = threading.Event()
threading.Thread(target=worker, args=(started,), name="parked", daemon=True).start()
started.wait()
