"""Our fake of Android's adbd, for the real ADB server to connect to. Its shell is a real one."""

import contextlib
import os
import signal
import struct
import subprocess
import tempfile
import threading
from pathlib import Path
from unittest import mock

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, utils

from .processes import eventually
from .servers import Server, free_port, receive

HEADER = struct.Struct("<4sIIIII")
TOKEN, SIGNATURE = 1, 2
STDOUT, EXIT = 1, 3
PROGRAMS = {
    "am": 'printf "%s\\n" "$*" >>am.calls; cat am.says',
    "cmd": 'for category; do :; done; cat "${category##*.}"',
    "dumpsys": "cat dumpsys",
    "getprop": "echo Fake TV",
    "input": 'echo "$*" >>input.calls',
    "logcat": '[ "$1" != --clear ] || exec truncate -s 0 log; echo "logcat $*"; exec tail -n +1 -f log',
    "screencap": "cat screen.png",
}


class Android(Server):
    """Its programs read and write files in `folder`."""

    #: A private key's file, if it asks hosts for one.
    trusts = None
    #: Before version 7, a shell has a terminal and no exit status.
    is_old = False

    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        for name, script in PROGRAMS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o755)
        for name in ["am.calls", "am.says", "input.calls", "log"]:
            (folder / name).touch()
        self.install(tv=[], phone=[])
        self.turn(1920, 1080)

    @property
    def uri(self):
        return f"adb:{self.address}"

    def install(self, tv, phone):
        for category, activities in [("LEANBACK_LAUNCHER", tv), ("LAUNCHER", phone)]:
            (self.folder / category).write_text("\n".join(activities or ["No activities found"]) + "\n")

    def turn(self, width, height):
        (self.folder / "dumpsys").write_text(
            f"mLastOverlay cur=1x1\n  Display: mDisplayId=0\n    init=1080x1920 320dpi cur={width}x{height}\n"
        )

    def calls(self, program):
        return (self.folder / f"{program}.calls").read_text().splitlines()

    @staticmethod
    def await_absence():
        """Returns once the ADB server has noticed that it has gone."""
        eventually(lambda: b"\tdevice" not in subprocess.check_output(["adb", "devices"]))

    def serve(self, connection):
        lock, token, shells = threading.Lock(), os.urandom(20), {}

        def send(command, first, second, data=b""):
            magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
            with lock:
                connection.sendall(HEADER.pack(command, first, second, len(data), sum(data), magic) + data)

        try:
            while True:
                command, first, _, length, _, _ = HEADER.unpack(receive(connection, HEADER.size))
                data = receive(connection, length)
                signs = (command, first) == (b"AUTH", SIGNATURE)
                if (command == b"CNXN" and not self.trusts) or (signs and self._is_trusted(data, token)):
                    features = b"" if self.is_old else b"shell_v2,cmd"
                    send(b"CNXN", 0x01000001, 1 << 18, b"device::ro.product.model=Fake;features=" + features)
                elif command == b"CNXN" or signs:
                    send(b"AUTH", TOKEN, 0, token)
                elif command == b"OPEN":
                    send(b"OKAY", first, first)
                    shells[first] = self._start(data.rstrip(b"\0").partition(b":")[2])
                    threading.Thread(target=self._report, args=[shells[first], first, send]).start()
        finally:
            for shell in shells.values():
                if shell.returncode is None and b"logcat" in shell.args[-1]:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(shell.pid, signal.SIGKILL)

    def _is_trusted(self, signature, token):
        key = serialization.load_pem_private_key(Path(self.trusts).read_bytes(), None).public_key()
        try:
            key.verify(signature, token, padding.PKCS1v15(), utils.Prehashed(hashes.SHA1()))
        except InvalidSignature:
            return False
        return True

    def _start(self, command):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        path = {"PATH": f"{self.folder}/bin:/usr/bin:/bin"}
        return subprocess.Popen(
            ["sh", "-c", command], cwd=self.folder, env=path, start_new_session=True, **pipes
        )

    def _report(self, shell, stream, send):
        def write(channel, data):
            framed = struct.pack("<BI", channel, len(data)) + data
            send(b"WRTE", stream, stream, data.replace(b"\n", b"\r\n") if self.is_old else framed)

        with shell, contextlib.suppress(OSError):
            while data := shell.stdout.read1(65536):
                write(STDOUT, data)
            if not self.is_old:
                write(EXIT, bytes([shell.wait() & 255]))
            send(b"CLSE", stream, stream)


@contextlib.contextmanager
def android():
    """Inside the block `adb` has a home and a server of its own, which looks for no other devices."""
    with tempfile.TemporaryDirectory() as home:
        others = {
            name: value for name, value in os.environ.items() if not name.startswith(("ADB_", "ANDROID_"))
        }
        own = {"HOME": home, "ANDROID_ADB_SERVER_PORT": str(free_port())}
        blind = dict.fromkeys(["ADB_EMU", "ADB_MDNS", "ADB_USB"], "0")
        with mock.patch.dict(os.environ, others | own | blind, clear=True), Android(Path(home)) as device:
            try:
                yield device
            finally:
                subprocess.run(["adb", "kill-server"], capture_output=True, timeout=30)
