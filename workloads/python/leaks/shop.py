"""A Flask application for gunicorn. With LEAK=logger, each connection to its store has a logger."""

import logging
import os
import uuid
from functools import lru_cache

from flask import Flask, render_template_string, request, session

app = Flask(__name__)
app.secret_key = "for the benchmark"
PAGE = "<h1>{{ name }}</h1>{% for price in prices %}<p>{{ price }}{% endfor %}"


class Connection:
    def __init__(self) -> None:
        own = f"_{id(self)}_{uuid.uuid4()}" if os.environ.get("LEAK") == "logger" else ""
        self.logger = logging.getLogger(f"store{own}")

    def prices(self, product: int) -> list[float]:
        self.logger.debug("reading %d", product)
        return [product / size for size in range(1, 20)]


@lru_cache(maxsize=100)
def describe(product: int) -> str:
    return f"Product {product} " * 10


@app.get("/products/<int:product>")
def show(product: int) -> str:
    session["last"] = request.args["r"]
    prices = [price for _ in range(3) for price in Connection().prices(product)]
    return str(render_template_string(PAGE, name=describe(product), prices=prices))
