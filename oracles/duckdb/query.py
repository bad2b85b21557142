"""Prints the rows of a query as JSON. Usage: query.py SQL"""

import json
import sys

import duckdb

print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))
