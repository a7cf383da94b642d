"""Android TV and Google TV, by the protocol of Google's phone app."""

import socket
from pathlib import Path

from androidtvremote2 import AndroidTVRemote, ConnectionClosed, InvalidAuth
from androidtvremote2.certificate_generator import generate_selfsigned_cert
from androidtvremote2.remotemessage_pb2 import RemoteKeyCode

from .. import _native
from .driver import Failure, within
from .remote import CLIENT_NAME, HoldingRemote, ask_for_pin

_PORT = 6466
_CODES = [name for name, number in RemoteKeyCode.items() if number != RemoteKeyCode.KEYCODE_UNKNOWN]
_KEYS = {
    **{code.replace("KEYCODE_", "KEY_"): code for code in _CODES},
    **{name: _native.android_key(name) for name in _native.android_keys()},
    # As on the device's own remote. Over ADB it is ENTER.
    "KEY_OK": "KEYCODE_DPAD_CENTER",
    **{code: code for code in _CODES},
}


class AndroidTV(HoldingRemote[AndroidTVRemote, str]):
    keys = _KEYS

    async def pair(self) -> str:
        identity = b"".join(generate_selfsigned_cert(CLIENT_NAME)).decode()
        with self.pairing.draft(identity) as draft:
            client = self._client(draft)
            await within(client.async_start_pairing())
            try:
                await within(client.async_finish_pairing(ask_for_pin()))
            except (InvalidAuth, ConnectionClosed) as error:
                raise Failure("the code was refused; try again with the one that the TV shows") from error
        return identity

    async def connect(self, secret: str) -> tuple[AndroidTVRemote, socket.socket]:
        client = self._client(self.pairing.path)
        try:
            await client.async_connect()
        except InvalidAuth as error:
            raise self.unpaired() from error
        assert client._transport
        return client, client._transport.get_extra_info("socket")

    def is_open(self, client: AndroidTVRemote) -> bool:
        # On a closed connection the library drops keys without a word.
        return client._transport is not None and not client._transport.is_closing()

    async def probe(self) -> str:
        client, _ = await self.connected()
        info = client.device_info
        return f"an Android TV, {info['manufacturer']} {info['model']}" if info else "an Android TV"

    async def press(self, key: str) -> None:
        code = self.code(key)
        async with self.telling() as client:
            client.send_key_command(code)

    async def move(self, client: AndroidTVRemote, code: str, *, down: bool) -> None:
        client.send_key_command(code, "START_LONG" if down else "END_LONG")

    async def launch(self, app: str) -> None:
        async with self.telling() as client:
            client.send_launch_app_command(app)

    def _client(self, identity: Path) -> AndroidTVRemote:
        port = self.address.port or _PORT
        client = AndroidTVRemote(
            CLIENT_NAME,
            certfile=str(identity),
            keyfile=str(identity),
            host=self.address.host,
            api_port=port,
            pair_port=port + 1,
            # With it, some devices hide the on-screen keyboard that tests look for.
            enable_ime=False,
        )
        self.cleanup.callback(client.disconnect)
        return client
