"""Parses times that each have an offset of their own."""

import json
from datetime import datetime

from dateutil import tz


def localize(number: int) -> str:
    zone = tz.tzoffset(f"device-{number}", number % 720 * 60)
    return datetime(2024, 1, 1, tzinfo=zone).isoformat()


for number in range(150_000):
    json.loads(json.dumps({"device": number, "seen": localize(number)}))
