"""Apple TV, by its Companion protocol. pyatv's own remote cannot hold a key, so this uses the layer below."""

import asyncio
import socket
from ipaddress import IPv4Address
from typing import Any

import pyatv
from pyatv import conf, exceptions
from pyatv.auth.hap_pairing import parse_credentials
from pyatv.const import Protocol
from pyatv.core import create_core
from pyatv.interface import BaseConfig, BaseService
from pyatv.protocols.companion.api import CompanionAPI, HidCommand, MediaControlCommand

from .driver import Failure, within
from .remote import CLIENT_NAME, HoldingRemote, ask_for_pin

_Code = HidCommand | MediaControlCommand

_MEDIA = [
    MediaControlCommand.Play,
    MediaControlCommand.Pause,
    MediaControlCommand.NextTrack,
    MediaControlCommand.PreviousTrack,
]
#: These are sent as a release alone.
_POWER = [HidCommand.Sleep, HidCommand.Wake]
_KEYS: dict[str, _Code] = {
    "KEY_UP": HidCommand.Up,
    "KEY_DOWN": HidCommand.Down,
    "KEY_LEFT": HidCommand.Left,
    "KEY_RIGHT": HidCommand.Right,
    "KEY_OK": HidCommand.Select,
    "KEY_SELECT": HidCommand.Select,
    "KEY_ENTER": HidCommand.Select,
    "KEY_BACK": HidCommand.Menu,
    "KEY_MENU": HidCommand.Menu,
    "KEY_HOME": HidCommand.Home,
    "KEY_TV": HidCommand.Home,
    "KEY_PLAYPAUSE": HidCommand.PlayPause,
    "KEY_PLAY": MediaControlCommand.Play,
    "KEY_PAUSE": MediaControlCommand.Pause,
    "KEY_NEXT": MediaControlCommand.NextTrack,
    "KEY_PREVIOUS": MediaControlCommand.PreviousTrack,
    "KEY_VOLUMEUP": HidCommand.VolumeUp,
    "KEY_VOLUMEDOWN": HidCommand.VolumeDown,
    "KEY_CHANNELUP": HidCommand.ChannelIncrement,
    "KEY_CHANNELDOWN": HidCommand.ChannelDecrement,
    "KEY_EPG": HidCommand.Guide,
    "KEY_GUIDE": HidCommand.Guide,
    "KEY_VOICECOMMAND": HidCommand.Siri,
    "KEY_SCREENSAVER": HidCommand.Screensaver,
    "KEY_CONTROLPANEL": HidCommand.PageDown,
    "KEY_SLEEP": HidCommand.Sleep,
    "KEY_WAKEUP": HidCommand.Wake,
    **{code.name.upper(): code for code in HidCommand},
    **{code.name.upper(): code for code in _MEDIA},
}


class AppleTV(HoldingRemote[CompanionAPI, _Code]):
    keys = _KEYS

    async def pair(self) -> str:
        config, _ = await within(self._find())
        handler = await pyatv.pair(config, Protocol.Companion, asyncio.get_running_loop(), name=CLIENT_NAME)
        self.cleanup.push_async_callback(handler.close)
        await within(handler.begin())
        pin = ask_for_pin()
        if not (pin.isdecimal() and len(pin) == 4):
            raise Failure("the code is not 4 digits; try again")
        handler.pin(int(pin))
        try:
            await within(handler.finish())
        except exceptions.PairingError as error:
            raise Failure("the code was refused; try again with the one that the TV shows") from error
        return str(handler.service.credentials)

    async def connect(self, secret: str) -> tuple[CompanionAPI, socket.socket]:
        try:
            parse_credentials(secret)
        except (exceptions.InvalidCredentialsError, ValueError):
            raise self.unpaired("has a damaged pairing file") from None
        config, service = await self._find()
        service.credentials = secret
        core = await create_core(config, service)
        self.cleanup.push_async_callback(core.session_manager.close)
        core.settings.info.name = CLIENT_NAME
        api = CompanionAPI(core)
        self.cleanup.push_async_callback(api.disconnect)
        try:
            await api.connect()  # type: ignore[no-untyped-call]
        except exceptions.AuthenticationError as error:
            raise self.unpaired() from error
        return api, _transport(api).get_extra_info("socket")

    def is_open(self, client: CompanionAPI) -> bool:
        return _transport(client) is not None

    async def probe(self) -> str:
        return f"an Apple TV with {len(await self.apps())} apps"

    async def press(self, key: str) -> None:
        code = self.code(key)
        async with self.asking() as api:
            if isinstance(code, MediaControlCommand):
                await api.mediacontrol_command(code)
            else:
                if code not in _POWER:
                    await api.hid_command(True, code)
                await api.hid_command(False, code)

    def holdable(self, key: str) -> _Code:
        if (code := self.code(key)) in [*_MEDIA, *_POWER]:
            raise Failure(f"{key} is a command, not a button, so it cannot be held; press it instead")
        return code

    async def move(self, client: CompanionAPI, code: _Code, *, down: bool) -> None:
        assert isinstance(code, HidCommand)
        await client.hid_command(down, code)

    async def apps(self) -> dict[str, str]:
        async with self.asking() as api:
            return dict((await api.app_list())["_c"])

    async def launch(self, app: str) -> None:
        async with self.asking() as api:
            await api.launch_app(app)

    async def text(self, text: str) -> None:
        async with self.telling() as api:
            if await api.text_input_command(text, clear_previous_input=True) is None:
                raise Failure("no text field has the focus; open the on-screen keyboard first")

    async def _find(self) -> tuple[BaseConfig, BaseService]:
        loop = asyncio.get_running_loop()
        ip = str((await loop.getaddrinfo(self.address.host, None, family=socket.AF_INET))[0][4][0])
        config = conf.AppleTV(IPv4Address(ip), self.address.host)
        port = self.address.port or await _companion_port(ip)
        service = conf.ManualService(str(self.address), Protocol.Companion, port, {})
        config.add_service(service)
        return config, service


async def _companion_port(ip: str) -> int:
    """It can change when the device restarts."""
    for found in await pyatv.scan(asyncio.get_running_loop(), timeout=4, hosts=[ip]):
        if service := found.get_service(Protocol.Companion):
            return service.port
    raise Failure(
        f"no Apple TV at {ip} answers mDNS; check that it is on and on this subnet, "
        "or give the port of its _companion-link service as appletv:HOST:PORT"
    )


def _transport(api: CompanionAPI) -> Any:
    return api._connection and api._connection.transport
