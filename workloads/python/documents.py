"""Writes and reads a JSON document of 2,000 records, as many times as its argument says."""

import json
import sys

records = [
    {"id": number, "name": f"item {number}", "price": number / 4, "tags": ["new", f"t{number % 9}"]}
    for number in range(2000)
]
for _ in range(int(sys.argv[1])):
    records = json.loads(json.dumps(records))
print(len(records))
