"""A real VNC server, and `xev` to see which keys reach an X display."""

import contextlib
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .processes import eventually, running
from .servers import free_port

PASSWORD = "hunter2!"
#: VNC's password files are scrambled with a fixed key.
PASSWORD_FILE = bytes.fromhex("7c8a85e784454e9d")


@dataclass
class Xvnc:
    port: int
    display: str
    log: Path

    def codes(self):
        """("down" or "up", the number). A box's codes are on no keyboard, so `xev` cannot always name them."""
        found = re.findall(r"Key (pressed|released): (0x\w+)", self.log.read_text())
        return [("down" if action == "pressed" else "up", code) for action, code in found]


@contextlib.contextmanager
def xvnc(security="None"):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as announcement:
        password, log, told = Path(folder, "password"), Path(folder, "log"), announcement.fileno()
        password.write_bytes(PASSWORD_FILE)
        command = [
            *("Xtigervnc", "-displayfd", told, "-geometry", "64x64", "-nolisten", "tcp", "-noreset", "-r"),
            *("-interface", "127.0.0.1", "-rfbport", port, "-Log", "VNCSConnST:stderr:100"),
            *("-SecurityTypes", security, "-PasswordFile", password),
        ]
        with log.open("w") as errors, running(command, pass_fds=[told], stderr=errors):
            number = eventually(lambda: re.match(rb"(\d+)\n", os.pread(told, 10, 0)))[1]
            yield Xvnc(port, f":{number.decode()}", log)


@contextlib.contextmanager
def xev(display):
    """Yields a function that lists ("down" or "up", the keysym's name)."""
    with tempfile.NamedTemporaryFile() as output:

        def keys():
            pattern = r"Key(Press|Release) event.*?keysym \w+, (\w+)\)"
            found = re.findall(pattern, Path(output.name).read_text(), re.DOTALL)
            return [("down" if kind == "Press" else "up", name) for kind, name in found]

        command = ["stdbuf", "-oL", "xev", "-display", display, "-geometry", "1280x720"]
        with running(command, stdout=output):
            eventually(lambda: "Expose" in Path(output.name).read_text())
            yield keys
