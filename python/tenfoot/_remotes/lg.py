"""LG's webOS TVs. Keys go on a second WebSocket, which has no key going down or coming up."""

import socket
from typing import Any, cast

from aiowebostv import WebOsClient, endpoints, webos_client
from aiowebostv.buttons import BUTTONS
from aiowebostv.exceptions import WebOsTvPairError, WebOsTvResponseTypeError

from .driver import Address, Failure, Unsupported, within
from .remote import CONSENT_SECS, Remote, ask_for_consent

_KEYS = {
    **{f"KEY_{name}": name for name in BUTTONS},
    "KEY_OK": "ENTER",
    "KEY_SELECT": "ENTER",
    "KEY_EPG": "GUIDE",
    "KEY_SUBTITLE": "CC",
    "KEY_TEXT": "TELETEXT",
    **{name: name for name in BUTTONS},
}


class LG(Remote[WebOsClient, str]):
    keys = _KEYS

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        # The library has no arguments for these. Each process has one driver.
        webos_client.RECEIVE_TIMEOUT = CONSENT_SECS
        if address.port:
            webos_client.WS_PORT = webos_client.WSS_PORT = address.port

    async def pair(self) -> str:
        client = self._client(key=None)
        ask_for_consent()
        try:
            await within(client.connect(), CONSENT_SECS)
        except WebOsTvPairError as error:
            raise Failure("the TV refused; try again, and accept the request on its screen") from error
        return str(client.client_key)

    async def connect(self, secret: str) -> tuple[WebOsClient, socket.socket]:
        client = self._client(secret)
        try:
            await client.connect()
        except WebOsTvPairError as error:
            raise self.unpaired() from error
        if client.client_key and client.client_key != secret:
            self.pairing.save(client.client_key)
        assert client.input_connection
        return client, client.input_connection.get_extra_info("socket")

    def is_open(self, client: WebOsClient) -> bool:
        return all(each and not each.closed for each in [client.connection, client.input_connection])

    async def probe(self) -> str:
        client, _ = await self.connected()
        return f"an LG TV {client.tv_info.system.get('modelName', '')}".strip()

    async def press(self, key: str) -> None:
        code = self.code(key)
        async with self.telling() as client:
            await client.button(code)

    async def down(self, key: str) -> None:
        self.code(key)
        raise Unsupported

    up = down

    async def apps(self) -> dict[str, str]:
        async with self.asking() as client:
            # The library's annotation is wrong.
            apps = cast(list[dict[str, Any]], await client.get_apps())
        return {app["id"]: app["title"] for app in apps}

    async def launch(self, app: str) -> None:
        await self._request(endpoints.LAUNCH, {"id": app}, "check that the app is installed")

    async def text(self, text: str) -> None:
        await self._request(endpoints.INSERT_TEXT, {"text": text, "replace": 0}, "open its keyboard first")

    async def _request(self, endpoint: str, payload: dict[str, Any], remedy: str) -> None:
        async with self.asking() as client:
            try:
                await client.request(endpoint, payload)
            except WebOsTvResponseTypeError as error:
                # It holds the whole response, which may repeat what was typed.
                said = error.args[0]["error"] if isinstance(error.args[0], dict) else error
                raise Failure(f"the TV refused ({said}); {remedy}") from error

    def _client(self, key: str | None) -> WebOsClient:
        client = WebOsClient(self.address.host, key)
        self.cleanup.push_async_callback(client.disconnect)
        return client
