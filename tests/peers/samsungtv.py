"""Our fake of a Samsung TV's WebSocket API."""

import base64
import secrets
from typing import ClassVar

from aiohttp import web

from .network_tv import NetworkTV, self_signed

ACTIONS = {"Click": "press", "Press": "down", "Release": "up"}


class SamsungTV(NetworkTV):
    scheme = "samsungtv"
    names: ClassVar = {
        "KEY_UP": "KEY_UP",
        "KEY_DOWN": "KEY_DOWN",
        "KEY_OK": "KEY_ENTER",
        "KEY_BACK": "KEY_RETURN",
    }
    lists_apps = True
    renews_tokens = False

    async def start(self, port):
        self.trusted = []
        self.tls = None if port == 8001 else self_signed()
        self.port = self.listen(web.Server(self.serve), port)

    async def serve(self, request):
        assert request.path == "/api/v2/channels/samsung.remote.control"
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        # Models with no TLS have no tokens either, and remember a client by its name.
        known = request.query.get("token" if self.tls else "name") in self.trusted
        self.prompts += not known
        if not (known or self.consents):
            await channel.send_json({"event": "ms.channel.unauthorized"})
            return channel
        data = {}
        if not self.tls:
            self.trusted = [request.query["name"]]
        elif not known or self.renews_tokens:
            data["token"] = str(10**7 + secrets.randbelow(9 * 10**7))
            self.trusted = [data["token"]]
        await channel.send_json({"event": "ms.channel.connect", "data": data})
        async for message in channel:
            await self.obey(channel, **message.json())
        return channel

    async def obey(self, channel, method, params):
        match method, params:
            case "ms.remote.control", {"TypeOfRemote": "SendRemoteKey", "Cmd": action, "DataOfCmd": key}:
                self.events.append((ACTIONS[action], key))
                if key == "KEY_POWER":
                    await channel.close()
            case "ms.remote.control", {"TypeOfRemote": "SendInputString", "Cmd": text}:
                self.text = base64.b64decode(text).decode()
            case "ms.channel.emit", {"event": "ed.installedApp.get"} if self.lists_apps:
                apps = [
                    {"appId": app, "name": name, "app_type": app_type(app)} for app, name in self.apps.items()
                ]
                await channel.send_json({"event": "ed.installedApp.get", "data": {"data": apps}})
            case "ms.channel.emit", {
                "event": "ed.apps.launch",
                "data": {"appId": app, "action_type": action},
            }:
                if action == {2: "DEEP_LINK", 4: "NATIVE_LAUNCH"}[app_type(app)]:
                    self.launched.append(app)


def app_type(app):
    return 4 if app.startswith("org.tizen.") else 2


def samsungtv(**options):
    return SamsungTV().running(**options)
