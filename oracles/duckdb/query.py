"""Prints the rows of each query as a line of JSON. Usage: query.py SQL..."""

import json
import sys

import duckdb

for sql in sys.argv[1:]:
    print(json.dumps(duckdb.sql(sql).fetchall()))
