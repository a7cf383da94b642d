"""Listing and launching apps."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
from collections.abc import Iterator
from typing import BinaryIO

from . import _config, _current, _native, _trace

__tracebackhide__ = True

_ROKU_CONSOLE_PORT = 8085


def list_apps() -> dict[str, str]:
    """The names of the device's apps, by their ids."""
    return dict(_current.device()._session.apps())


def launch_app(name: str) -> None:
    """Starts the app with this name or id, and returns without waiting for it to appear."""
    _current.check_may_act("launched an app")
    _current.device()._session.launch_app(name, _trace.source())


class _NetworkRemote:
    def __init__(self, scheme: str, address: str | None) -> None:
        self.address: str = address or _config.get_config("device_under_test", "ip_address")
        self._remote = _native.Remote(_config.selection, f"{scheme}:{self.address}")

    def _launch(self, name: object) -> None:
        _current.check_may_act("launched an app")
        _trace.record("launch", None, app=self._remote.launch(str(name)))


class AppleTV(_NetworkRemote):
    """An Apple TV that `tenfoot pair` has paired with, at `address` or `device_under_test.ip_address`."""

    def __init__(self, address: str | None = None) -> None:
        super().__init__("appletv", address)

    def launch_app(self, name: str) -> None:
        """Starts the app with this name or bundle id."""
        self._launch(name)

    def list_apps(self) -> dict[str, str]:
        """The apps' names, by their bundle ids."""
        return dict(self._remote.apps())

    def set_text(self, text: str) -> None:
        """Replaces the contents of the text field that has the focus."""
        _current.check_may_act("entered text")
        self._remote.set_text(text)


class Roku(_NetworkRemote):
    """A Roku's apps and its log. Its keys are pressed by the device's remote."""

    def __init__(self, address: str) -> None:
        super().__init__("roku", address)

    @staticmethod
    def from_config() -> Roku:
        """The Roku at `device_under_test.ip_address`."""
        return Roku(_config.get_config("device_under_test", "ip_address"))

    def query_apps(self) -> dict[str, str]:
        """The apps' names, by their ids."""
        return dict(self._remote.apps())

    def launch_app(self, id_or_name: str | int) -> None:
        self._launch(id_or_name)

    @contextlib.contextmanager
    def save_logs(self, filename: str | os.PathLike[str] = "roku.log") -> Iterator[None]:
        """Writes the debug console to a file inside a `with` block, through any reboots."""
        host, colon, port = self.address.rpartition(":")
        console = ((host if colon and port.isdigit() else self.address).strip("[]"), _ROKU_CONSOLE_PORT)
        stop = threading.Event()
        with socket.create_connection(console, timeout=5) as first, open(filename, "wb", buffering=0) as log:
            thread = threading.Thread(target=_follow, args=(first, console, log, stop), daemon=True)
            thread.start()
            try:
                yield
            finally:
                stop.set()
                thread.join()


def _follow(
    connection: socket.socket, console: tuple[str, int], log: BinaryIO, stop: threading.Event
) -> None:
    _copy(connection, log, stop)
    while not stop.wait(0.5):
        with contextlib.suppress(OSError), socket.create_connection(console, timeout=2) as again:
            _copy(again, log, stop)


def _copy(connection: socket.socket, log: BinaryIO, stop: threading.Event) -> None:
    """Returns when the connection ends, or after one more read once it is told to stop."""
    connection.settimeout(0.1)
    # A box that loses power closes nothing, and only these probes show that it has gone.
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
        connection.setsockopt(socket.IPPROTO_TCP, option, 2)
    stopping = False
    while not stopping:
        stopping = stop.is_set()
        try:
            data = connection.recv(1 << 20)
        except OSError as error:
            if error.errno is None:
                continue
            return
        if not data:
            return
        log.write(data)
