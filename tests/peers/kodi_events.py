"""Watching a real Kodi from inside a test."""

import contextlib
import json
import re
import socket
import sys
import threading

from helpers import OFFLINE, ROOT, run


def passed_in_a_namespace(request):
    """Runs this same test where Kodi may be started, unless that is where it is."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return False
    run(OFFLINE, sys.executable, "-m", "pytest", "-m", "", request.node.nodeid, cwd=ROOT, timeout=300)
    return True


def call(method, **parameters):
    with socket.create_connection(("127.0.0.1", 9090), timeout=30) as kodi:
        kodi.sendall(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}).encode())
        kodi.recv(1)


@contextlib.contextmanager
def notifications():
    """Yields a function that lists the messages of Kodi's `NotifyAll` so far."""
    heard = bytearray()

    def listen():
        while data := kodi.recv(65536):
            heard.extend(data)

    with socket.create_connection(("127.0.0.1", 9090)) as kodi:
        thread = threading.Thread(target=listen)
        thread.start()
        try:
            yield lambda: re.findall(r'"Other\.(\w+)"', heard.decode(errors="replace"))
        finally:
            kodi.shutdown(socket.SHUT_RDWR)
            thread.join()
