"""A TV interface that we did not draw: web_tv_app, on Enact's Sandstone, in Chromium on a display of its own.

As a program, it builds the app in the folder that it is given.
"""

import contextlib
import functools
import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

from peers.processes import eventually, running, xvfb

SOURCE = Path(__file__).with_name("web_tv_app")
FLAGS = [
    "--kiosk",
    "--window-position=0,0",
    "--window-size=1280,720",
    "--lang=en-US",
    "--test-type",
    "--disable-gpu",
    "--disable-lcd-text",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def build(folder):
    """Needs the network the first time, so call it outside scripts/offline."""
    shutil.copytree(SOURCE, folder, dirs_exist_ok=True)
    install = ["install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    for command in [install, ["run", "build"]]:
        subprocess.run(
            ["npm", "--loglevel=error", *command], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.focus = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def web_tv(folder):
    """Yields its display, its remote, and a function that gives the focus: None, or its `label` and `region`."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this under scripts/offline"
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
    server.focus = None
    with server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, xvfb() as (_, display):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        keymap = Path(home, "keymap.txt")
        keymap.write_text("KEY_BACK Escape\n")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [
            "chromium",
            *FLAGS,
            *as_root,
            f"--user-data-dir={home}",
            f"http://127.0.0.1:{server.server_port}",
        ]
        environment = {"HOME": home, "DISPLAY": display, "PATH": os.environ["PATH"]}
        try:
            with running(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
                eventually(lambda: server.focus, timeout_secs=90)
                yield display, f"x11:{display},{keymap}", lambda: server.focus
        finally:
            server.shutdown()


if __name__ == "__main__":
    build(sys.argv[1])
