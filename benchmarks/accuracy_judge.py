"""What counts as right in the accuracy run."""

import re

import numpy

import tenfoot

#: Estuary's focus, in BGR. Kodi tells no rectangles, so its colour tells whether a place is the right one.
KODI_FOCUS = (0xA5, 0x85, 0x0F)


def words(text):
    """A key of a keyboard may be nothing but punctuation."""
    return re.findall(r"[^\W_]+", text.casefold()) or text.split()


def same_label(read, truth):
    return "".join(words(read)) == "".join(words(truth))


def label_then_value(read, truth):
    found = words(read)
    return any(same_label(" ".join(found[:count]), truth) for count in range(1, len(found)))


def same_place(region, truth):
    """The answer may be the highlighted box or only its text, but not a panel that holds it."""
    x, y = region.x + region.width / 2, region.y + region.height / 2
    inside = truth.x <= x < truth.right and truth.y <= y < truth.bottom
    return inside and region.width * region.height <= 2 * truth.width * truth.height


def on_kodis_focus(frame, region):
    pixels = numpy.asarray(tenfoot.crop(frame, region)).reshape(-1, 3).astype(int)
    return (numpy.abs(pixels - KODI_FOCUS).max(axis=1) <= 12).mean() > 0.2


def verdict(focus, truth, frame):
    """`right`, `wrong`, `None`, or `misread` for the right place with another label."""
    if not (truth.label or truth.region):
        return "wrong" if focus else "right"
    if not focus:
        return "None"
    read = focus.text or ""
    if truth.region:
        placed = same_place(focus.region, truth.region)
    else:
        placed = same_label(read, truth.label) or on_kodis_focus(frame, focus.region)
    if not placed:
        return "wrong"
    named = not truth.label or same_label(read, truth.label) or label_then_value(read, truth.label)
    return "right" if named else "misread"
