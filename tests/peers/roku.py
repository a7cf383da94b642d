"""The `emulated-roku` package's web server, without the SSDP that would announce it."""

import asyncio
import contextlib
import threading
import warnings

import emulated_roku
from aiohttp import web

from .servers import Relay, free_port


class Roku(emulated_roku.EmulatedRokuCommandHandler):
    def __init__(self, network):
        self.network = network
        self.uri = f"roku:{network.address}"
        self.events, self.launched = [], []

    def on_keypress(self, usn, key):
        self.events.append(("press", key))

    def on_keydown(self, usn, key):
        self.events.append(("down", key))

    def on_keyup(self, usn, key):
        self.events.append(("up", key))

    def launch(self, usn, app):
        self.launched.append(app)


@contextlib.contextmanager
def roku():
    port, loop = free_port(), asyncio.new_event_loop()
    with contextlib.closing(loop), Relay(port) as network:
        box = Roku(network)
        apps = "12:Films &amp; Télé,dev/../?x:News"
        server = emulated_roku.EmulatedRokuServer(
            loop, box, "box", "127.0.0.1", network.port, custom_apps=apps
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "loop argument")
            runner = loop.run_until_complete(server._setup_app())
        loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", port).start())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield box
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())
