"""Kasa plugs and strips. The library repeats a failed request, which is safe: each names a state."""

import contextlib

from kasa import AuthenticationError, Credentials, Device, DeviceConfig, Discover

from .driver import Address, Driver, Failure, cause, option, within

_ANSWER_SECS = 3


class Kasa(Driver):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._device: Device | None = None
        username, password = option("username"), option("password")
        if (username is None) != (password is None):
            raise Failure("give both username= and password=, or neither")
        self._account = None if username is None or password is None else Credentials(username, password)

    async def probe(self) -> str:
        device = await self._refreshed()
        return f'"{_outlet(device).alias}" on a Kasa {device.model}'

    async def is_on(self) -> bool:
        return _outlet(await self._refreshed()).is_on

    async def switch(self, *, on: bool) -> None:
        outlet = _outlet(await self._refreshed())
        await (outlet.turn_on() if on else outlet.turn_off())

    async def disconnect(self) -> None:
        device, self._device = self._device, None
        if device:
            with contextlib.suppress(Exception):
                await within(device.disconnect(), 0.5)

    def explain(self, error: Exception) -> str:
        if isinstance(error, AuthenticationError):
            return "the plug refused the account; give the username= and password= of its TP-Link account"
        hint = (
            ""
            if self._account
            else "; newer firmware also needs the TP-Link account's username= and password="
        )
        return f"cannot reach the plug ({cause(error)}); check that it is at that address{hint}"

    async def _refreshed(self) -> Device:
        host, port = self.address.host, self.address.port
        if self._device is None and self._account is None:
            config = DeviceConfig(host, timeout=_ANSWER_SECS, port_override=port)
            self._device = await Device.connect(config=config)
            return self._device
        # Only its answer to discovery says which of the newer protocols a plug speaks.
        self._device = self._device or await Discover.discover_single(
            host, port=port, credentials=self._account, timeout=_ANSWER_SECS, discovery_timeout=_ANSWER_SECS
        )
        assert self._device
        await self._device.update()
        return self._device


def _outlet(device: Device) -> Device:
    """A strip is never switched as a whole, since it may power other people's boxes."""
    outlets = {str(number): each for number, each in enumerate(device.children or [device], 1)}
    wanted = option("outlet") or ("" if device.children else "1")
    if wanted not in outlets:
        choice = f"give outlet=1 to outlet={len(outlets)}" if device.children else "leave out outlet="
        raise Failure(f"the {device.model} has {len(outlets)} outlet{'s' * (len(outlets) > 1)}; {choice}")
    return outlets[wanted]
