"""Plants the lines of secrets.txt as values, keys, names and characters. Leaks sessions, and the
entries under a secret key."""

import collections
import gc
import string
import sys
import threading
import types
from pathlib import Path
from typing import Any

secrets = Path("secrets.txt").read_text().split()
word, other = secrets[:2]


class Spelt:
    """The alphabet, and then the letters of the first secret."""

    def __init__(self, letters: str) -> None:
        self.characters = list(letters)
        self.integers = [ord(letter) for letter in letters]
        self.bytes = [bytes([ord(letter)]) for letter in letters]


class Session:
    def __init__(self, number: int) -> None:
        self.rows = [number + 0.5] * 20
        setattr(self, word, secrets[number % len(secrets)])


class Registry:
    def __init__(self) -> None:
        self.sessions = [Session(number) for number in range(9000)]


def plant(secret: str) -> list[Any]:
    name = "_" + "".join(letter if letter.isalnum() else "_" for letter in secret)
    module = sys.modules[secret] = types.ModuleType(secret)
    source = "class X:\n __slots__ = ('X_',)\ndef X_(X):\n yield [X] * 100\nmade = X(), X_(1)"
    exec(compile(source.replace("X", name), secret, "exec"), vars(module))  # noqa: S102
    next(module.made[1])
    setattr(module.made[0], f"{name}_", secret)
    kind = type(secret, (), {secret: [bytes(1000) for _ in range(300)], "__module__": secret})
    globals()[secret] = kind
    thread = threading.Thread(name=secret, target=threading.Event().wait, daemon=True)
    thread.start()
    garbage = kind()
    setattr(garbage, secret, garbage)
    pair = collections.namedtuple(f"n{name}", [f"f{name}"])(secret)
    number = int(secret) if secret.isdigit() else 0
    return [kind(), {secret: secret.encode()}, {number: float(number)}, pair, ValueError(secret)]


gc.set_threshold(1_000_000)
planted = [Spelt(string.ascii_lowercase + word), *map(plant, secrets)]
registry = Registry()
by_user = {other: [bytes(500) for _ in range(2000)]}
