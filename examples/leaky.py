"""A small server loop with two faults: a leak, and garbage that only the cycle collector frees."""

import sys
import time


class Session:
    def __init__(self, key: int, user: str) -> None:
        self.key, self.user, self.opened, self.hits = key, user, time.time(), 0

    def close(self) -> None:
        del sessions[self.key]


class Request:
    def __init__(self, line: str) -> None:
        self.fields = dict(pair.split("=") for pair in line.split())
        self.response = Response(self)


class Response:
    def __init__(self, request: Request) -> None:
        self.request = request  # This closes a cycle, so neither is freed when the request is done.


sessions: dict[int, Session] = {}


def open_session(key: int, user: str) -> Session:
    sessions[key] = Session(key, user)
    return sessions[key]


def handle(key: int, line: str) -> str:
    request = Request(line)
    session = sessions.get(key) or open_session(key, request.fields["user"])
    session.hits += 1
    if request.fields["page"] == "missing":
        return f"404 {key}"  # The leak: this path forgets to close the session.
    session.close()
    return f"200 {key}"


requests = int(sys.argv[1]) if len(sys.argv) > 1 else 600_000
for key in range(requests):
    handle(key, f"user=user{key % 50} page={'home' if key % 4 else 'missing'}")
print(f"served {requests} requests")
