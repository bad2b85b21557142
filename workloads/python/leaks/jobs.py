"""Gives each job a log file of its own, and closes it."""

import os

import structlog


def run(number: int) -> None:
    with open(os.devnull, "w") as file:
        log = structlog.wrap_logger(structlog.WriteLogger(file))
        log.info("finished", job=number)


for number in range(25_000):
    run(number)
