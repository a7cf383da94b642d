"""The images that the test has looked for in vain since its last key, with the frames that it looked in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ._images import Image, Pixels

_MOST = 6


class Miss(NamedTuple):
    reference: Image
    frame: Pixels
    nearest: Mapping[str, Any]


#: By the image's name, the latest last.
recent: dict[str, Miss] = {}


def note(name: str, reference: Image, frame: Pixels, found: Mapping[str, Any]) -> None:
    key = reference.absolute_filename or name
    recent.pop(key, None)
    if not found["match"]:
        recent[key] = Miss(reference, frame, found)
        for old in list(recent)[:-_MOST]:
            recent.pop(old, None)
