"""Starts a server, loads it from the moment that it listens, leaves it idle, and stops it."""

import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from measure import Command

HOST = "127.0.0.1"
CLIENTS = 4
REQUESTS_PER_SECOND = 200
TIMEOUT = 120


@dataclass(frozen=True)
class Soak:
    """In seconds."""

    slowest: float
    p99: float
    until_closed: float


@dataclass(frozen=True)
class Load:
    path: Callable[[int], str] = lambda number: f"/products/{number}?r={number}"
    keeps_cookies: bool = True
    #: Called with the share of the load that has been sent. Requests may then fail for a while.
    disturb: Callable[[float], None] | None = None


def soak(command: Command, loaded: float, idle: float, load: Load | None = None) -> Soak:
    """The server must listen on $PORT, answer every request, and end well on SIGTERM."""
    with socket.socket() as free:
        free.bind((HOST, 0))
        port = free.getsockname()[1]
    environment = {**os.environ, "PORT": str(port)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(port, listening=True)
            requests = int(loaded * REQUESTS_PER_SECOND)
            send = partial(client, load or Load(), port, time.monotonic(), requests)
            with ThreadPoolExecutor(CLIENTS) as pool:
                waits = sorted(wait for some in pool.map(send, range(CLIENTS)) for wait in some)
            time.sleep(idle)
        finally:
            server.terminate()
        until_closed = wait_until(port, listening=False)
    if server.returncode not in (0, 128 + signal.SIGTERM):
        raise subprocess.CalledProcessError(server.returncode, command)
    return Soak(waits[-1], waits[len(waits) * 99 // 100], until_closed)


def client(load: Load, port: int, start: float, requests: int, first: int) -> list[float]:
    """Each wait counts from when its request was due, so a stall delays those behind it too."""
    connection, waits = http.client.HTTPConnection(HOST, port, timeout=TIMEOUT), []
    headers: dict[str, str] = {}
    for number in range(first, requests, CLIENTS):
        due = start + number / REQUESTS_PER_SECOND
        time.sleep(max(0, due - time.monotonic()))
        if load.disturb and first == 0:
            load.disturb(number / requests)
        connection.request("GET", load.path(number), headers=headers)
        response = connection.getresponse()
        response.read()
        if load.keeps_cookies and (cookie := response.getheader("set-cookie")):
            headers["Cookie"] = cookie.split(";")[0]
        if response.status != 200 and not load.disturb:
            raise RuntimeError(f"request {number} got status {response.status}")
        waits.append(time.monotonic() - due)
    connection.close()
    return waits


def wait_until(port: int, listening: bool) -> float:
    start = time.monotonic()
    while time.monotonic() < start + TIMEOUT:
        with socket.socket() as probe:
            if (probe.connect_ex((HOST, port)) == 0) == listening:
                return time.monotonic() - start
        time.sleep(0.01)
    raise TimeoutError(f"the server did not {'start' if listening else 'stop'}")
