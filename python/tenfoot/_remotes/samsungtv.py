"""Samsung's Tizen TVs, by their WebSocket API."""

import os
import socket

from samsungtvws.async_remote import SamsungTVWSAsyncRemote
from samsungtvws.exceptions import ConnectionFailure
from samsungtvws.remote import ChannelEmitCommand, SendInputString, SendRemoteKey
from websockets.protocol import State

from .driver import Address, Failure, Unsupported, within
from .remote import CLIENT_NAME, CONSENT_SECS, HoldingRemote, ask_for_consent

_PLAIN_PORT, _TLS_PORT = 8001, 8002
#: For the handshake, and for the list of apps, which some models never send.
_ANSWER_SECS = 4
#: The `app_type` of apps that are started by a deep link.
_WEB_APP = 2

# The TV ignores a name that it does not know, so only a list can catch a slip. Service menus are left out.
_OWN_NAMES = """
    UP DOWN LEFT RIGHT ENTER RETURN EXIT HOME MENU TOPMENU TOOLS INFO GUIDE HELP CONTENTS APP_LIST MORE
    0 1 2 3 4 5 6 7 8 9 11 12 PLUS100 CHUP CHDOWN PRECH FAVCH CH_LIST VOLUP VOLDOWN MUTE
    PLAY PAUSE STOP REWIND FF REC LIVE INSTANT_REPLAY RED GREEN YELLOW CYAN
    POWER POWEROFF SLEEP AMBIENT SOURCE TV DTV HDMI HDMI1 HDMI2 HDMI3 HDMI4 AV1 AV2 COMPONENT1 COMPONENT2
    CAPTION SUB_TITLE AD MTS TTX_MIX PMODE PICTURE_SIZE ASPECT PIP_ONOFF ESAVING
"""
_KEYS = {
    **{f"KEY_{name}": f"KEY_{name}" for name in _OWN_NAMES.split()},
    "KEY_OK": "KEY_ENTER",
    "KEY_SELECT": "KEY_ENTER",
    "KEY_BACK": "KEY_RETURN",
    "KEY_EPG": "KEY_GUIDE",
    "KEY_CHANNELUP": "KEY_CHUP",
    "KEY_CHANNELDOWN": "KEY_CHDOWN",
    "KEY_LAST": "KEY_PRECH",
    "KEY_FAVORITES": "KEY_FAVCH",
    "KEY_LIST": "KEY_CH_LIST",
    "KEY_VOLUMEUP": "KEY_VOLUP",
    "KEY_VOLUMEDOWN": "KEY_VOLDOWN",
    "KEY_FASTFORWARD": "KEY_FF",
    "KEY_RECORD": "KEY_REC",
    "KEY_BLUE": "KEY_CYAN",
    "KEY_SUBTITLE": "KEY_SUB_TITLE",
    "KEY_TEXT": "KEY_TTX_MIX",
}


class _Client(SamsungTVWSAsyncRemote):
    def _is_ssl_connection(self) -> bool:
        # The library knows TLS, and so tokens, only on 8002, which a forwarded port is not.
        return self.port != _PLAIN_PORT


class SamsungTV(HoldingRemote[_Client, str]):
    keys = _KEYS

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._native_apps: set[str] = set()
        # `websockets` would go through the web proxy, which would then be what acknowledges keys.
        os.environ["no_proxy"] = "*"

    async def pair(self) -> str:
        client = self._client(token=None)
        ask_for_consent()
        try:
            await within(client.open(), CONSENT_SECS)
        except ConnectionFailure as error:
            raise Failure(
                "the TV refused; allow Tenfoot in its Device Connection Manager, and try again"
            ) from error
        return client.token or ""

    async def connect(self, secret: str) -> tuple[_Client, socket.socket]:
        client = self._client(secret or None)
        try:
            await client.start_listening()
        except ConnectionFailure as error:
            raise self.unpaired() from error
        if client.token and client.token != secret:
            self.pairing.save(client.token)
        assert client.connection
        return client, client.connection.transport.get_extra_info("socket")

    def is_open(self, client: _Client) -> bool:
        return client.connection is not None and client.connection.state is State.OPEN

    async def probe(self) -> str:
        await self.connected()
        return "a Samsung TV"

    async def press(self, key: str) -> None:
        command = SendRemoteKey.click(self.code(key))
        async with self.telling() as client:
            await client.send_command(command)

    async def move(self, client: _Client, code: str, *, down: bool) -> None:
        await client.send_command(SendRemoteKey.press(code) if down else SendRemoteKey.release(code))

    async def apps(self) -> dict[str, str]:
        async with self.telling() as client:
            apps = await client.app_list()
        if apps is None:
            # A list that came late would stop the library's reader.
            await self.disconnect()
            raise Unsupported
        self._native_apps = {app["appId"] for app in apps if app.get("app_type", _WEB_APP) != _WEB_APP}
        return {app["appId"]: app["name"] for app in apps}

    async def launch(self, app: str) -> None:
        action = "NATIVE_LAUNCH" if app in self._native_apps else "DEEP_LINK"
        async with self.telling() as client:
            await client.send_command(ChannelEmitCommand.launch_app(app, action))

    async def text(self, text: str) -> None:
        async with self.telling() as client:
            await client.send_commands([ChannelEmitCommand.text_received(), SendInputString.send(text)])

    def _client(self, token: str | None) -> _Client:
        client = _Client(
            self.address.host,
            token,
            port=self.address.port or _TLS_PORT,
            timeout=_ANSWER_SECS,
            key_press_delay=0,
            name=CLIENT_NAME,
        )
        self.cleanup.push_async_callback(client.close)
        return client
