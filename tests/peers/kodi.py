"""Runs a command while a fresh Kodi is up on a display of its own:

scripts/offline .venv/bin/python tests/peers/kodi.py .venv/bin/tenfoot run ...
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

from peers.processes import eventually, running, xvfb

SETTINGS = {
    "services.zeroconf": "false",
    "services.upnp": "false",
    "services.wsdiscovery": "false",
    "services.airplay": "false",
    "services.webserver": "false",
    "services.esallinterfaces": "false",
    "services.esenabled": "true",
    "general.addonupdates": "2",
    "screensaver.mode": "",
    "input.enablemouse": "false",
}


def home_has_focus():
    request = {"properties": ["currentwindow", "currentcontrol"]}
    try:
        with socket.create_connection(("127.0.0.1", 9090), timeout=5) as kodi:
            kodi.sendall(
                json.dumps(
                    {"jsonrpc": "2.0", "id": 1, "method": "GUI.GetProperties", "params": request}
                ).encode()
            )
            state = json.JSONDecoder().raw_decode(kodi.recv(65536).decode())[0]["result"]
    except (OSError, ValueError, KeyError):
        return False
    return state["currentwindow"]["label"] == "Home" and state["currentcontrol"]["label"]


@contextlib.contextmanager
def kodi(lircd_socket=None, home=None, pulse=None, size="1280x720"):
    """Yields the name of its display. It takes keys from that lircd's remote named `devinput`.

    `home` is a home folder that the caller puts files in, and `pulse` a sound server to play to.
    """
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this under scripts/offline"
    [program] = Path("/usr/lib").glob("*/kodi/kodi.bin")
    with tempfile.TemporaryDirectory() as empty, xvfb(size=size) as (_, display):
        home = home or empty
        userdata = Path(home, ".kodi/userdata")
        userdata.mkdir(parents=True, exist_ok=True)
        settings = "".join(f'<setting id="{name}">{value}</setting>' for name, value in SETTINGS.items())
        (userdata / "guisettings.xml").write_text(
            f'<settings version="2">{settings}<resolutions/></settings>'
        )
        Path(home, ".asoundrc").write_text("pcm.!default { type null }\nctl.!default { type null }\n")
        environment = {"HOME": home, "DISPLAY": display, "KODI_AE_SINK": "ALSA", "LIBGL_ALWAYS_SOFTWARE": "1"}
        if pulse:
            environment |= {"KODI_AE_SINK": "PULSE", "PULSE_SERVER": pulse}
        if lircd_socket:
            environment["LIRC_SOCKET_PATH"] = str(lircd_socket)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with running([program, "--windowing=x11", "-fs"], env=environment, cwd=home, **quiet) as process:
            eventually(home_has_focus, timeout_secs=90)
            try:
                yield display
            finally:
                process.kill()


if __name__ == "__main__":
    with kodi() as name:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "DISPLAY": name}))
