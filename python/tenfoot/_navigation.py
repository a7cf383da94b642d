"""Looking at a screen and finding the way through it, with no Page Object."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tenfoot

from . import _config, _current, _native, _trace
from ._geometry import Region, to_native
from ._images import Pixels, bgr
from ._screen import Screen, screen_from_native

if TYPE_CHECKING:
    from ._device import Device

__tracebackhide__ = True


def _run(errand: str | dict[str, Any], timeout_secs: float = 60, device: Device | None = None) -> Screen:
    device = device or _current.device()
    return screen_from_native(device._mind.run(device._session, errand, timeout_secs, _trace.source()))


def _act(errand: str | dict[str, Any], timeout_secs: float = 60) -> Screen:
    _current.check_may_act("pressed a key")
    return _run(errand, timeout_secs)


def _text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {text!r}")
    return text


def describe(frame: Pixels | None = None) -> Screen:
    """The title, the items and the focus of a frame, or of the screen as it is now. It never presses.

    On a device it learns how the focus looks from the arrow keys that the test presses anyway. It does not
    wait for the box to react to them: use `settle` or `expect` after a press.
    """
    if frame is None and not _current.stand_in:
        return _run("describe")
    frame = tenfoot.get_frame() if frame is None else frame
    sources = [device for device in _current.open_devices if device.name == _trace.device_of(frame)]
    mind = sources[0]._mind if len(sources) == 1 else _native.Mind(_config.selection)
    return screen_from_native(mind.describe(bgr(frame), getattr(frame, "signal", True) is not False))


def settle(timeout_secs: float = 10) -> Screen:
    """Waits for the screen to come to rest, leaving out what moves by itself, and describes it."""
    return _run("settle", timeout_secs)


def goto(label: str, timeout_secs: float = 60) -> Screen:
    """Moves the focus to a label with the arrow keys, scrolling to find it.

    Case, spacing, punctuation and slips of OCR do not count. It raises `NavigationFailed` if the label is not
    there, or is there twice.
    """
    return _act({"goto": _text(label)}, timeout_secs)


def select(*labels: str, timeout_secs: float = 60) -> Screen:
    """Goes to each label in turn and presses OK on it, as in `select("Settings", "Network")`.

    OK is pressed only when the focus is confirmed to be on the label. `timeout_secs` is for each label.
    """
    return _act({"select": [_text(label) for label in labels]}, timeout_secs)


def type_text(text: str, clear: bool = False) -> Screen:
    """Types on the keyboard that is on the screen, after what the field has, or in its place with `clear`.

    It does not submit. If the keyboard lacks a character, it raises `NavigationFailed` before it types any.
    """
    return _act({"type": {"text": _text(text), "clear": bool(clear)}})


def press_and_settle(key: str) -> Screen:
    """Presses a key, and waits for its effect and then for rest. A key with no effect is no failure."""
    return _act({"press": _text(key)})


def set_value(label: str, value: str, key: str = "KEY_OK") -> Screen:
    """Goes to a setting, and presses `key` until `value` stands beside it. It may be so already."""
    return _act({"set_value": [_text(label), _text(value), _text(key)]})


def enter_pin(pin: str) -> Screen:
    """Presses the keys of these digits, which stay out of the evidence."""
    return _act({"pin": _text(pin)})


def click(target: str | Region, timeout_secs: float = 10) -> Screen:
    """Clicks on a label once it is there, or on the middle of a region. It needs an X display."""
    if isinstance(target, Region):
        return _act({"click_point": (int(target.center.x), int(target.center.y))})
    return _act({"click": _text(target)}, timeout_secs)


def goto_screen(name: str, model: str | os.PathLike[str] | None = None) -> Screen:
    """Goes to a screen from any other, by the pack's model of the interface or by the one given."""
    return _act({"goto_screen": [_text(name), model and os.fspath(model)]})


def learn_focus() -> Screen:
    """Learns how the focus looks, by moving it with the arrow keys and putting it back."""
    return _act("learn")


def teach_focus(region: Region, frame: Pixels | None = None) -> None:
    """Tells the device how its focus looks, by where it is in a frame, or on the screen now."""
    _current.device()._mind.teach(bgr(tenfoot.get_frame() if frame is None else frame), to_native(region))


def save_profile(path: str | os.PathLike[str] | None = None) -> Path:
    """Adds what the device has learned to the pack's profile, or to another, and returns that file."""
    return _current.device()._mind.save_profile(path)


class Expectations:
    """Assertions that wait, and never press. Each returns the screen, or raises `NavigationFailed`."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def to_show(self, text: str, timeout_secs: float = 10) -> Screen:
        """Waits for these whole words to be on the screen, or in the dialog if there is one."""
        return _run({"expect": {"show": _text(text)}}, timeout_secs, self._device)

    def not_to_show(self, text: str, timeout_secs: float = 10) -> Screen:
        """Waits for these words to go, and to stay away for a moment."""
        return _run({"expect": {"not_show": _text(text)}}, timeout_secs, self._device)

    def to_focus(self, label: str, timeout_secs: float = 10) -> Screen:
        """Waits for the focus to be on this label."""
        return _run({"expect": {"focus": _text(label)}}, timeout_secs, self._device)

    def to_be_on(
        self, name: str, model: str | os.PathLike[str] | None = None, timeout_secs: float = 10
    ) -> Screen:
        """Waits for a screen of a model: the pack's, or the one given."""
        return _run({"expect_screen": [_text(name), model and os.fspath(model)]}, timeout_secs, self._device)


def expect(device: Device | None = None) -> Expectations:
    """Starts an assertion about a device, as in `expect(device).to_show("Connected")`."""
    if device is not None and not isinstance(device, tenfoot.Device):
        raise TypeError(f"expect takes a Device, as in expect(device).to_show(text), not {device!r}")
    return Expectations(device or _current.device())
