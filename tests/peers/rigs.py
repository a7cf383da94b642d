"""Every remote with its peer, behind one interface."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import tenfoot
from helpers import write

from . import android, androidtv, appletv, blaster, desktops, kodi, kodi_events, lg, lircd, roku, samsungtv
from .network_tv import NetworkTV
from .old_samsung import OldSamsung
from .processes import xvfb
from .servers import Relay
from .transmitters import IrNetBox, ITach, RedRatHub

KEYS = ["KEY_UP", "KEY_DOWN", "KEY_OK"]
#: Costs next to nothing, for tests that do not look.
TINY_VIDEO = "videotestsrc is-live=true ! video/x-raw,format=BGR,width=64,height=36"


def remote(uri):
    return tenfoot.Device(source_pipeline=TINY_VIDEO, control=uri)


@dataclass
class Rig:
    device: tenfoot.Device
    #: What has arrived: one of `KEYS` for a key that went down, "up", and "repeat".
    events: Callable[[], list[str]]
    #: What shows a hold: "up" at its end, or "repeat" or the key again while it lasts. None if there are no holds.
    hold: str | None
    switch_off: Callable[[], None] | None = None
    switch_on: Callable[[], None] | None = None
    #: It may return a function that mends the line.
    lose_next_answer: Callable[[], Callable[[], None] | None] | None = None
    remedy: str = "Check the address"
    #: What becomes of a name that does not exist: "suggests", "refuses" or "sends".
    unknown_key: str = "suggests"
    #: False if the peer can lose the answer only by losing the key.
    lost_key_arrives: bool = True

    def presses(self):
        return [event for event in self.events() if event not in ("up", "repeat")]


@contextlib.contextmanager
def behind_a_relay(peer, uri, request, events, hold, **traits):
    """`uri` has {} for the address, and `request` is the pattern of a key on the wire."""
    with Relay(peer) as network, remote(uri.format(network.address, display=network.port - 6000)) as device:
        faults = network.switch_off, network.switch_on, lambda: network.lose_the_answer_to(request)
        yield Rig(device, events, hold, *faults, **traits)


def translated(events, *names):
    """Takes (action, name) pairs, and the peer's names for `KEYS`."""
    keys = dict(zip(names, KEYS, strict=True))
    return lambda: ["up" if action == "up" else keys.get(name, name) for action, name in events()]


def codes():
    return write("tv.lircd.conf", lircd.REMOTE)


@contextlib.contextmanager
def adb():
    with android.android() as box:
        names = ["KEYCODE_DPAD_UP", "KEYCODE_DPAD_DOWN", "KEYCODE_ENTER"]
        events = translated(lambda: map(str.split, box.calls("input")), *names)
        with behind_a_relay(box.port, "adb:{}", b"keyevent", events, None) as rig:
            cut = rig.switch_off
            rig.switch_off = lambda: (cut(), box.await_absence())
            yield rig


@contextlib.contextmanager
def demo():
    def events():
        state = device.demo.state()
        keys = [key["key"].upper() for key in state.keys]
        return keys + ["up"] * (bool(keys) and not state.held_key)

    with tenfoot.Device("demo") as device:
        yield Rig(device, events, "up")


@contextlib.contextmanager
def program():
    script = write(
        "remote.sh",
        """
        #!/bin/sh
        while read -r verb key; do
            [ ! -e off ] || { echo "error the box is off; switch it on"; continue; }
            key=$(echo "$key" | tr a-z A-Z)
            case $key in
                KEY_UP | KEY_DOWN | KEY_OK) echo "$verb $key" >>keys ;;
                *) echo "unknown KEY_UP KEY_DOWN KEY_OK"; continue ;;
            esac
            ! rm crash 2>/dev/null || exit 3
            echo ok
        done
        """,
    )
    script.chmod(0o755)
    keys, off = write("keys", ""), Path("off")
    events = translated(lambda: map(str.split, keys.read_text().splitlines()), *KEYS)
    with remote("exec:./remote.sh") as device:
        yield Rig(device, events, "up", off.touch, off.unlink, Path("crash").touch, "switch it on")


@contextlib.contextmanager
def irnetbox():
    with IrNetBox() as box:
        uri = f"irnetbox:{{}}:1:{codes()}"
        with behind_a_relay(box.port, uri, b"^#\0.\x30", box.sent, None) as rig:
            yield rig


@contextlib.contextmanager
def itach():
    with ITach() as box:
        uri = f"itach:{{}},codes={codes()}"
        with behind_a_relay(box.port, uri, b"sendir", box.sent, "repeat") as rig:
            yield rig


@contextlib.contextmanager
def real_kodi():
    buttons = zip(["up", "down", "select"], KEYS, strict=True)
    actions = "".join(f"<{button}>NotifyAll(test,{key})</{button}>" for button, key in buttons)
    write(".kodi/userdata/keymaps/test.xml", f"<keymap><global><remote>{actions}</remote></global></keymap>")
    with (
        kodi.kodi(home=Path.cwd()),
        kodi_events.notifications() as events,
        behind_a_relay(9090, "kodi:{}", b"ButtonEvent", events, "KEY_DOWN") as rig,
    ):
        yield rig


@contextlib.contextmanager
def lirc():
    with lircd.lircd() as box, behind_a_relay(box.socket, "lirc:{}:tv", b"SEND_", box.sent, "repeat") as rig:
        yield rig


@contextlib.contextmanager
def our_blaster():
    def lose_next_answer():
        # The firmware reports the end of a signal, which comes after its first light.
        dark, answering = len(board.pin_edges()), threading.Event()
        board.to_host = lambda data: data if answering.is_set() or len(board.pin_edges()) == dark else b""
        return answering.set

    def plug():
        earlier.extend(unplugged)
        board.plug()

    def unplug():
        unplugged[:] = board.sent()
        board.unplug()

    earlier, unplugged = [], []
    with blaster.blaster() as board, remote(board.uri) as device:
        yield Rig(device, lambda: earlier + board.sent(), "repeat", unplug, plug, lose_next_answer, "plug")


@contextlib.contextmanager
def redrat_hub():
    def events():
        return [key.upper() for _, key in hub.commands]

    with (
        RedRatHub() as hub,
        behind_a_relay(
            hub.port, "redrat-ir:{}:24:1", b"Command=", events, None, unknown_key="refuses"
        ) as rig,
    ):
        yield rig


@contextlib.contextmanager
def emulated_roku():
    with roku.roku() as box, remote(box.uri) as device:
        events, network = translated(lambda: box.events, "Up", "Down", "Select"), box.network
        faults = network.switch_off, network.switch_on, lambda: network.lose_the_answer_to(b"/keypress")
        yield Rig(device, events, "up", *faults)


@contextlib.contextmanager
def samsung():
    with OldSamsung() as tv:
        events = translated(lambda: [("press", key) for key in tv.keys], "KEY_UP", "KEY_DOWN", "KEY_ENTER")
        with behind_a_relay(tv.port, "samsung:{}", b"S0VZ", events, None, unknown_key="sends") as rig:
            yield rig


@contextlib.contextmanager
def vnc():
    with desktops.xvnc() as server, desktops.xev(server.display) as keys:
        events = translated(keys, "Up", "Down", "Return")
        with behind_a_relay(server.port, "vnc:{}", b"^\4\1\0\0", events, "up") as rig:
            yield rig


@contextlib.contextmanager
def rfb():
    with desktops.xvnc() as server, Relay(server.port) as network, remote(f"rfb:{network.address}") as device:
        # Boxes answer no key, so there is no answer to lose.
        events = translated(server.codes, "0xe100", "0xe101", "0xe001")
        yield Rig(device, events, "up", network.switch_off, network.switch_on)


@contextlib.contextmanager
def x11():
    with xvfb("-r") as (_, display), desktops.xev(display) as keys:
        socket, uri = f"/tmp/.X11-unix/X{display[1:]}", "x11:127.0.0.1:{display}"
        events, fake_key_press = translated(keys, "Up", "Down", "Return"), b"\2\x09\0\2"
        with behind_a_relay(socket, uri, fake_key_press, events, "up", remedy="X display") as rig:
            yield rig


@contextlib.contextmanager
def on_a_library(peer, hold="up"):
    async def listen_again():
        tv.listen(listen.call_args_list[0].args[1], tv.port)

    with (
        mock.patch.object(NetworkTV, "listen", autospec=True, side_effect=NetworkTV.listen) as listen,
        peer() as tv,
        remote(tv.uri) as device,
    ):
        events = translated(lambda: tv.events, *(tv.names[key] for key in KEYS))
        faults = tv.switch_off, lambda: tv.call(listen_again()), tv.cut_power
        yield Rig(device, events, hold, *faults, "check that the device is on", lost_key_arrives=False)


RIGS = {
    "adb": adb,
    "androidtv": lambda: on_a_library(androidtv.androidtv),
    "appletv": lambda: on_a_library(appletv.appletv),
    "blaster": our_blaster,
    "demo": demo,
    "exec": program,
    "irnetbox": irnetbox,
    "itach": itach,
    "kodi": real_kodi,
    "lg": lambda: on_a_library(lg.lg, hold=None),
    "lirc": lirc,
    "redrat-ir": redrat_hub,
    "rfb": rfb,
    "roku": emulated_roku,
    "samsung": samsung,
    "samsungtv": lambda: on_a_library(samsungtv.samsungtv),
    "vnc": vnc,
    "x11": x11,
}
