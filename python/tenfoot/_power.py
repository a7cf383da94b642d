"""Power switches."""

from __future__ import annotations

from collections.abc import Callable

from . import _config, _current, _native, _trace

__tracebackhide__ = True


class PDU:
    """One outlet of a power switch, as `pdu` returns it. A subclass implements `set` and `get`."""

    def power_on(self) -> None:
        self.set(True)

    def power_off(self) -> None:
        self.set(False)

    def set(self, power: bool) -> None:
        """Switches the outlet, and returns once it reports the new state."""
        raise NotImplementedError

    def get(self) -> bool:
        """Whether the outlet is on."""
        raise NotImplementedError


class _Outlet(PDU):
    def __init__(self, power: Callable[[bool | None], bool | None]) -> None:
        self._power = power

    def set(self, power: bool) -> None:
        _current.check_may_act("switched the power")
        self._power(bool(power))

    def get(self) -> bool:
        # A box that has no switch is always on.
        return self._power(None) is not False


def pdu(uri: str | None = None) -> PDU:
    """The device's power outlet, or else the one with this URI or name, such as `"apc:192.0.2.11:3"`.

    A device that has none counts as on, and switching it off raises `ConfigurationError`.
    """
    if uri is None and (_current.device_if_open() or _config.current().has_device):
        session = _current.device()._session
        return _Outlet(lambda on: session.power(on, _trace.source()))
    return _Outlet(_native.Outlet(_config.selection, uri).power)
