"""Figures that a test stores with its result."""

from __future__ import annotations

from collections.abc import Callable
from typing import SupportsFloat

from . import _trace

__tracebackhide__ = True

_LONGEST_NAME = 100
_MOST_NAMES = 100
_MOST_VALUES = 20_000

#: Those of the test that is running.
values: dict[str, list[float]] = {}
#: Told of each, so that a test with no device gets a result too.
on_measure: Callable[[], None] | None = None


def measure(name: str, value: SupportsFloat) -> float:
    """Stores a figure with the test's result, and returns it. A name may be given many values."""
    if not isinstance(name, str) or not name.isprintable() or not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise ValueError(f"a measurement's name must be a line of 1 to {_LONGEST_NAME} characters")
    if isinstance(value, str | bytes | None) or not abs(float(value)) < 1e100:
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if len(values.keys() | {name}) > _MOST_NAMES or sum(map(len, values.values())) >= _MOST_VALUES:
        raise ValueError(f"a test may store {_MOST_VALUES} values, under {_MOST_NAMES} names")
    values.setdefault(name, []).append(float(value))
    if on_measure:
        on_measure()
    _trace.record("measurement", None, name=name, value=float(value))
    return float(value)
