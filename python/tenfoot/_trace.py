"""Writes what a test saw into the trace, with the line of the test that asked."""

from __future__ import annotations

import functools
import os
import sys
import warnings
from types import FrameType
from typing import Any

import tenfoot

from . import _native
from ._images import path_in_pack

_OURS = os.path.join(os.path.dirname(__file__), "")
_STANDARD = os.path.join(os.path.dirname(os.__file__), "")
_RUNNERS = ("/_pytest/", "/pluggy/", "/pytest/", "/xdist/", "/execnet/", os.path.join(sys.prefix, "bin", ""))


@functools.cache
def is_library(path: str) -> bool:
    """Whether a file is Tenfoot's, pytest's or Python's own."""
    standard = path.startswith(_STANDARD) and "-packages/" not in path
    return standard or path.startswith((_OURS, "<frozen")) or any(part in path for part in _RUNNERS)


def source() -> str | None:
    caller: FrameType | None = sys._getframe()
    while caller and is_library(caller.f_code.co_filename):
        caller = caller.f_back
    return (
        f"{_short(caller.f_code.co_filename, tenfoot.TEST_PACK_ROOT)}:{caller.f_lineno}" if caller else None
    )


@functools.cache
def _short(path: str, _root: str | None) -> str:
    return printable(path_in_pack(path))


def warn(message: str) -> None:
    """A warning that points at the test's own line."""
    level, caller = 1, sys._getframe()
    while caller.f_back and is_library(caller.f_code.co_filename):
        level, caller = level + 1, caller.f_back
    warnings.warn(message, stacklevel=level)


def printable(text: str) -> str:
    """A file's name, or a message, may hold bytes that are not text."""
    return text.encode(errors="backslashreplace").decode()


def record(event: str, device: str | None, time: float | None = None, /, **details: Any) -> None:
    _native.trace_record({"event": event, **details}, device, source(), time)


def device_of(frame: object) -> str | None:
    return getattr(frame, "_device", None)
