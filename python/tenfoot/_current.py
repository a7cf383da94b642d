"""Which device the module's functions act on."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

import tenfoot

from . import _config, _misses
from ._errors import UITestError

if TYPE_CHECKING:
    from ._device import Device

__tracebackhide__ = True

#: Set inside `Device.as_default`, and while one of a device's methods runs.
chosen: ContextVar[Device | None] = ContextVar("chosen", default=None)
open_devices: list[Device] = []
#: Told of each device that is opened, and that is about to be closed.
on_open: Callable[[Device], None] | None = None
on_close: Callable[[Device], None] | None = None

#: Set while Page Objects are being tried, which must never press a key.
only_looking: ContextVar[bool] = ContextVar("only_looking", default=False)
#: Gives the frames in a process that has no device.
stand_in: Callable[[], tenfoot.Frame] | None = None

#: The leases that the test has been given, in a run that takes turns on a daemon's devices.
booked: list[dict[str, str]] | None = None

_default: Device | None = None
_opening = threading.Lock()


def device() -> Device:
    """The device in use, which is opened the first time that it is needed."""
    global _default
    if (current := chosen.get()) is not None:
        return current
    with _opening:
        if _default is None or _default not in open_devices:
            if booked == []:
                raise UITestError("in a run on many devices, only tests and their fixtures have a device")
            asked = _config.selection.get
            _default = tenfoot.Device(
                asked("device"), source_pipeline=asked("source_pipeline"), control=asked("control")
            )
        return _default


def check_may_act(deed: str) -> None:
    """Called before every act. What was not on the screen before it says nothing of a later failure."""
    if only_looking.get():
        raise UITestError(f"a Page Object {deed} while it was only being asked what it sees")
    _misses.recent.clear()


def device_if_open() -> Device | None:
    return chosen.get() or (_default if _default in open_devices else None)


@atexit.register
def close_all() -> None:
    for open_device in open_devices.copy():
        open_device.close()
