"""Our fake of an LG TV's WebSocket API. Like newer models it wants TLS, except on port 3000."""

import re
import secrets
from typing import ClassVar

from aiohttp import web

from .network_tv import NetworkTV, self_signed


class LG(NetworkTV):
    scheme = "lg"
    names: ClassVar = {"KEY_UP": "UP", "KEY_DOWN": "DOWN", "KEY_OK": "ENTER", "KEY_BACK": "BACK"}

    async def start(self, port):
        self.trusted = []
        self.buttons_path = f"/resources/{secrets.token_hex()}/netinput.pointer.sock"
        self.tls = None if port == 3000 else self_signed()
        self.port = self.listen(web.Server(self.serve), port)

    async def serve(self, request):
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        registered = False
        async for message in channel:
            if request.path == self.buttons_path:
                self.events.append(("press", re.fullmatch(r"type:button\nname:(\w+)\n\n", message.data)[1]))
                continue
            asked = message.json()
            for reply in self.replies(asked, registered):
                registered |= reply["type"] == "registered"
                await channel.send_json({"id": asked["id"], "payload": {}, **reply})
        return channel

    def replies(self, asked, registered):
        if asked["type"] == "hello":
            yield {"type": "hello"}
        elif asked["type"] == "register":
            yield from self.register(asked["payload"]["client-key"])
        elif not registered and asked["uri"] != "ssap://system/getSystemInfo":
            yield {"type": "error", "error": "401 insufficient permissions (not registered)"}
        elif isinstance(result := self.result(asked["uri"].removeprefix("ssap://"), asked["payload"]), str):
            yield {"type": "error", "error": result}
        else:
            yield {"type": "response", "payload": {"returnValue": True, **result}}

    def register(self, key):
        if key not in self.trusted:
            self.prompts += 1
            yield {"type": "response", "payload": {"pairingType": "PROMPT", "returnValue": True}}
            if not self.consents:
                yield {"type": "error", "error": "403 User denied access"}
                return
            self.trusted = [key := secrets.token_hex(16)]
        yield {"type": "registered", "payload": {"client-key": key}}

    def result(self, service, payload):
        """The payload of the response, or the text of an error."""
        match service:
            case "system/getSystemInfo":
                return {"modelName": "OLED55"}
            case "com.webos.service.networkinput/getPointerInputSocket":
                return {
                    "socketPath": f"{'wss' if self.tls else 'ws'}://127.0.0.1:{self.port}{self.buttons_path}"
                }
            case "com.webos.applicationManager/listLaunchPoints":
                return {"launchPoints": [{"id": app, "title": name} for app, name in self.apps.items()]}
            case "system.launcher/launch":
                if payload["id"] not in self.apps:
                    return "500 Application error"
                self.launched.append(payload["id"])
                return {}
            case "com.webos.service.ime/insertText":
                self.text += payload["text"]
                return {}
            case "tv/getExternalInputList":
                return {"devices": []}
            case "tv/getChannelList":
                return {"channelList": []}
            case _:
                return {}


def lg(**options):
    return LG().running(**options)
