"""The remote control."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _current, _native, _trace
from ._images import Frame, from_capture, image_repr

if TYPE_CHECKING:
    from ._device import Device

__tracebackhide__ = True


class Keypress:
    """A key that was sent. The times are in seconds since the epoch."""

    def __init__(self, key: str, start_time: float, end_time: float, frame_before: Frame) -> None:
        self.key = key
        #: When the remote was told to send it.
        self.start_time = start_time
        #: When the remote had sent it, or released it. None while it is held.
        self.end_time = end_time
        self._frame: Frame | tuple[_native.CapturedFrame, str] = frame_before

    @property
    def frame_before(self) -> Frame:
        """The last frame before the key was sent."""
        if isinstance(self._frame, tuple):
            self._frame = from_capture(*self._frame)
        return self._frame

    @frame_before.setter
    def frame_before(self, frame: Frame) -> None:
        self._frame = frame

    def __repr__(self) -> str:
        return (
            f"Keypress(key={self.key!r}, start_time={self.start_time!r}, end_time={self.end_time!r}, "
            f"frame_before={image_repr(self.frame_before)})"
        )


def press(
    key: str | enum.Enum, interpress_delay_secs: float | None = None, hold_secs: float | None = None
) -> Keypress:
    """Presses a key, such as `"KEY_OK"`, and returns without waiting for the box to react.

    So this is flaky, because it may look too soon:

        press("KEY_EPG")
        assert match("guide.png")

    Follow it with `wait_for_match` or `wait_until`, or use `press_and_wait`.

    It first waits until `interpress_delay_secs` have passed since the previous key: 0.3 unless the device's
    configuration says otherwise. `hold_secs`, at most 60, holds the key down.
    """
    return _send(_current.device(), "press", key, interpress_delay_secs, hold_secs)


def pressing(
    key: str | enum.Enum, interpress_delay_secs: float | None = None
) -> contextlib.AbstractContextManager[Keypress]:
    """Holds a key down inside a `with` block, and releases it however the block ends."""
    return _holding(_current.device(), key, interpress_delay_secs)


def last_keypress() -> Keypress | None:
    """The latest key that was sent to the device."""
    device = _current.device_if_open()
    return device._last_keypress if device else None


@contextlib.contextmanager
def _holding(device: Device, key: str | enum.Enum, delay: float | None) -> Iterator[Keypress]:
    def release() -> float:
        return device._session.send("up", {"key": _name(key)}, _trace.source())[1]

    try:
        keypress = _send(device, "down", key, delay, None)
        keypress.end_time = None  # type: ignore[assignment]
        yield keypress
    except BaseException:
        # Even a key whose sending failed may be down. The first exception is the one that matters.
        with contextlib.suppress(Exception):
            release()
        raise
    keypress.end_time = release()


def _name(key: object) -> str:
    name = key.value if isinstance(key, enum.Enum) else key
    if not isinstance(name, str):
        raise TypeError(f"a key is named by a string such as 'KEY_OK', not {key!r}")
    return name


def _send(device: Device, action: str, key: object, delay: float | None, hold: float | None) -> Keypress:
    _current.check_may_act("pressed a key")
    request = {"key": _name(key), "interpress_delay_secs": delay, "hold_secs": hold, "with_frame": True}
    start_time, end_time, captured = device._session.send(action, request, _trace.source())
    # Its pixels are converted only if the test asks for them.
    unconverted: Any = (captured, device.name)
    device._last_keypress = Keypress(_name(key), start_time, end_time, unconverted)
    return device._last_keypress
