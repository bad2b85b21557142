"""Renders an order in each test. With LEAK=audit, a module's list keeps them all."""

import json
import os

import pytest

audit: list[object] = []


def render(number: int) -> str:
    order = {"number": number, "lines": [{"item": item, "count": 1} for item in range(40)]}
    if os.environ.get("LEAK") == "audit":
        audit.append(order)
    return json.dumps(order)


@pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
def test_order(number: int) -> None:
    assert json.loads(render(number))["number"] == number
