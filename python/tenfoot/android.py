"""Android devices through the `adb` program, under stb-tester's names."""

from __future__ import annotations

import contextlib
import enum
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy

from . import _config, _current, _native, _trace
from ._errors import ConfigurationError, RemoteError
from ._geometry import Named, Region
from ._images import Frame, Pixels

__all__ = ["AdbDevice", "AdbError", "CoordinateSystem", "adb"]
__tracebackhide__ = True

_PORT = 5555
_LONG, _SHORT = 1280, 720
_SCREENSHOT_ATTEMPTS = 3


class CoordinateSystem(Named):
    """How the frames that a test looks at show the device's screen, and so where its taps land."""

    #: As they are on the device.
    ADB_NATIVE = 0
    #: Scaled to 1280x720, or to 720x1280 if the screen is upright.
    ADB_720P = enum.auto()
    #: Always 1280x720. An upright screen stands in the middle, between black bars.
    HDMI_720P = enum.auto()
    #: Always 1280x720. An upright screen lies on its left side.
    CAMERA_720P = enum.auto()


class AdbError(Exception):
    """The device is not ready for commands, or failed one. `devices` is what `adb devices -l` said."""

    def __init__(
        self,
        message: str,
        returncode: int | None = None,
        cmd: Sequence[str] | None = None,
        output: str | None = None,
        devices: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.returncode = returncode
        self.cmd = cmd
        self.output = output
        self.devices = devices


def adb(args: Sequence[str], **subprocess_kwargs: Any) -> subprocess.CompletedProcess[Any]:
    """`AdbDevice.adb` for the device that the configuration names."""
    return AdbDevice().adb(args, **subprocess_kwargs)


class AdbDevice:
    """An Android device, by its IP address or its serial number, or else the only one that ADB has.

    `address` defaults to the setting `device_under_test.ip_address`, and the next four arguments to the
    settings of their names in the section `android`. `adb_server` is the host that runs ADB's server.
    `tcpip` says that `address` is on the network, which an IP address always is. A device on the network is
    connected to at once, unless `lazy_connect` is set.

    An ADB server that this starts offers the pack's `config/android/adbkey` as well as the user's key.
    """

    def __init__(
        self,
        address: str | None = None,
        adb_server: str | None = None,
        adb_binary: str | None = None,
        tcpip: bool | None = None,
        coordinate_system: CoordinateSystem | None = None,
        lazy_connect: bool = False,
    ) -> None:
        self.address = address or _config.get_config("device_under_test", "ip_address", None)
        self.adb_server = adb_server or _config.get_config("android", "adb_server", None)
        self.adb_binary = adb_binary or _config.get_config("android", "adb_binary", "adb")
        self.coordinate_system = coordinate_system or _config.get_config(
            "android", "coordinate_system", CoordinateSystem.HDMI_720P, CoordinateSystem
        )
        is_ip_address = bool(re.fullmatch(r"\d+(\.\d+){3}(:\d+)?", self.address or ""))
        self.tcpip = _config.get_config("android", "tcpip", is_ip_address, bool) if tcpip is None else tcpip
        if self.tcpip:
            if not self.address:
                raise ConfigurationError(
                    "tcpip needs an address, or the setting device_under_test.ip_address"
                )
            if ":" not in self.address:
                self.address += f":{_PORT}"
            if not lazy_connect:
                self._connect()

    def adb(
        self, args: Sequence[str], *, timeout: float | None = None, **subprocess_kwargs: Any
    ) -> subprocess.CompletedProcess[Any]:
        """Runs `adb` with these arguments on this device. The rest is as in `subprocess.run`.

        The device's own shell reads what follows `"shell"`, so pass any text in it through `shlex.quote`.
        Raises `AdbError` if the device is away or has not allowed debugging.
        """
        return subprocess.run([*self._connect(), *args], timeout=timeout, **subprocess_kwargs)

    def devices(self) -> str:
        """What `adb devices -l` prints."""
        # The server may have to be started, and then with the pack's key.
        with contextlib.suppress(RemoteError):
            self._find(None)
        return self._list_devices()

    def get_frame(self, coordinate_system: CoordinateSystem | None = None) -> Frame:
        """A screenshot, shaped like the frames of `coordinate_system`. Its `time` is when it began."""
        for _ in range(_SCREENSHOT_ATTEMPTS):
            asked = time.time()
            done = self.adb(["shell", "screencap", "-p"], timeout=60, input=b"", capture_output=True)
            if (screen := _decode(done.stdout)) is not None:
                return Frame(_as_captured(screen, coordinate_system or self.coordinate_system), time=asked)
        said = (done.stderr or done.stdout)[:200].decode(errors="replace").strip()
        message = f"{self.address} gave no screenshot, as when an app protects its picture: {said!r}"
        raise AdbError(message, done.returncode, done.args, said)

    def press(self, key: str) -> None:
        """Presses a key, named as in `KEY_HOME` or as in Android's `KEYCODE_HOME`."""
        code, started = _native.android_key(key), time.time()
        self._input("keyevent", code)
        _trace.record("key", None, key=key, action="press", start_time=started)

    def swipe(self, start_position: Region | tuple[int, int], end_position: Region | tuple[int, int]) -> None:
        """Swipes between two places in the frame. A region stands for its centre."""
        self._input("swipe", *self._on_screen(start_position, end_position))

    def tap(self, position: Region | tuple[int, int]) -> None:
        """Taps a place in the frame. A region stands for its centre."""
        self._input("tap", *self._on_screen(position))

    @contextlib.contextmanager
    def logcat(
        self, filename: str | os.PathLike[str] = "logcat.log", logcat_args: Sequence[str] | None = None
    ) -> Iterator[None]:
        """Clears the device's log, and writes it to a file inside a `with` block, through any reboots."""
        self.adb(["logcat", "--clear"], timeout=10, input=b"")
        stop = threading.Event()
        with open(filename, "wb") as log:
            thread = threading.Thread(target=self._follow, args=(logcat_args or [], log, stop), daemon=True)
            thread.start()
            try:
                yield
            finally:
                stop.set()
                thread.join()

    def _follow(self, arguments: Sequence[str], log: BinaryIO, stop: threading.Event) -> None:
        while not stop.is_set():
            with contextlib.suppress(AdbError):
                command = [*self._connect(), "logcat", *arguments]
                with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log) as logcat:
                    while logcat.poll() is None and not stop.wait(0.1):
                        pass
                    logcat.kill()
            stop.wait(0.5)

    def _program(self) -> list[str]:
        return [self.adb_binary, *(["-H", self.adb_server] if self.adb_server else [])]

    def _find(self, address: str | None) -> str:
        folder = os.path.join(_config.pack_root(), "config")
        return _native.adb_connect(
            {"address": address, "binary": self.adb_binary, "server": self.adb_server, "pack_config": folder}
        )

    def _list_devices(self) -> str:
        command = [*self._program(), "devices", "-l"]
        return subprocess.run(command, timeout=5, capture_output=True, text=True).stdout

    def _connect(self) -> list[str]:
        """Returns the start of a command for the device, once it is ready for one."""
        try:
            self.address = self._find(self.address)
        except RemoteError as error:
            devices = None
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                devices = self._list_devices()
            raise AdbError(str(error), devices=devices) from None
        return [*self._program(), "-s", self.address]

    def _shell(self, *words: str) -> str:
        done = self.adb(["shell", *words], timeout=10, input="", capture_output=True, errors="replace")
        output: str = done.stdout + done.stderr
        if done.returncode:
            message = f"`{words[0]}` failed on {self.address}: {output[:300].strip()}"
            raise AdbError(message, done.returncode, done.args, output)
        return output

    def _input(self, *words: object) -> None:
        _current.check_may_act("sent input through ADB")
        self._shell("input", *map(str, words))

    def _on_screen(self, *places: Region | tuple[int, int]) -> list[int]:
        """The device's x and y for each place."""
        points = [_centre(place) for place in places]
        if self.coordinate_system != CoordinateSystem.ADB_NATIVE:
            windows = self._shell("dumpsys", "window")
            # Unlike `wm size`, this follows the screen as it turns.
            size = re.search(r"cur=(\d+)x(\d+)", windows.partition("Display:")[2])
            if not size:
                raise AdbError(
                    "`dumpsys window` gave no size; use CoordinateSystem.ADB_NATIVE", output=windows
                )
            width, height = map(int, size.groups())
            points = [_from_captured(x, y, width, height, self.coordinate_system) for x, y in points]
        return [number for point in points for number in point]


def _centre(place: Any) -> tuple[int, int]:
    match place.center if isinstance(place, Region) else place:
        case (x, y):
            return int(x), int(y)
    raise TypeError(f"a place is a Region or (x, y), not {place!r}")


def _decode(png: bytes) -> Pixels | None:
    with tempfile.NamedTemporaryFile(suffix=".png", buffering=0) as file:
        # Before Android 7 the shell has a terminal, which puts CR before every LF.
        file.write(png.replace(b"\r\n", b"\n") if png.startswith(b"\x89PNG\r\r") else png)
        try:
            return _native.with_channels(_native.load_image(file.name), 3)
        except (OSError, ValueError):
            return None


def _as_captured(screen: Pixels, system: CoordinateSystem) -> Pixels:
    height, width = screen.shape[:2]
    if system == CoordinateSystem.ADB_NATIVE:
        return screen
    if width > height:
        return _native.resize(screen, _LONG, _SHORT)
    if system == CoordinateSystem.HDMI_720P:
        shown = width * _SHORT // height
        left = (_LONG - shown) // 2
        return numpy.pad(
            _native.resize(screen, shown, _SHORT), [(0, 0), (left, _LONG - shown - left), (0, 0)]
        )
    upright = _native.resize(screen, _SHORT, _LONG)
    return numpy.rot90(upright).copy() if system == CoordinateSystem.CAMERA_720P else upright


def _from_captured(x: int, y: int, width: int, height: int, system: CoordinateSystem) -> tuple[int, int]:
    if width > height:
        return x * width // _LONG, y * height // _SHORT
    if system == CoordinateSystem.HDMI_720P:
        # A column that is partly black counts as bar.
        left = -((width * _SHORT // height - _LONG) // 2)
        if not left <= x < _LONG - left:
            raise ValueError(f"({x}, {y}) is on a black bar: the screen spans x={left} to {_LONG - left - 1}")
        return (x - left) * width // (_LONG - 2 * left), y * height // _SHORT
    if system == CoordinateSystem.CAMERA_720P:
        x, y = _SHORT - y, x
    return x * width // _SHORT, y * height // _LONG
