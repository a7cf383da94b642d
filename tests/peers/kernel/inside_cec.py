"""HDMI-CEC between vivid's two adapters, judged by cec-ctl. These tests run inside the guest."""

import contextlib
import itertools
import re
import time
from pathlib import Path
from typing import NamedTuple

import pytest

import tenfoot
from helpers import cli, run
from peers.kernel.vivid import unplugged
from peers.processes import eventually, running

# The adapters of the card's HDMI input, where a TV would be, and of its output.
TV_END, BOX_END = "/dev/cec0", "/dev/cec1"
PRESSED, RELEASED = "USER_CONTROL_PRESSED", "USER_CONTROL_RELEASED"
KEY_MESSAGE = re.compile(
    r"Received from .* \((\d+) to (\d+)\): (USER_CONTROL_\w+).*\n(?:\tui-cmd: (\S+).*\n)?(?:\t.*\n)*?\t.*Rx Timestamp: ([\d.]+)"
)


class Message(NamedTuple):
    route: tuple[int, int]
    opcode: str
    key: str
    time: float


@pytest.fixture(autouse=True)
def _unconfigured_adapters():
    with unplugged():
        pass


@contextlib.contextmanager
def listening(adapter=BOX_END, role="--playback"):
    """Puts a device on the bus. Yields a function that gives the key messages that it has received."""
    run("cec-ctl", "--device", adapter, role)
    log = Path("monitor.log")
    command = ["stdbuf", "-oL", "cec-ctl", "--device", adapter, "--monitor", "--verbose"]

    def received():
        # Longer than the time between repeats, so a key that was still held would show.
        time.sleep(0.6)
        found = KEY_MESSAGE.findall(log.read_text())
        return [Message((int(a), int(b)), opcode, key, float(at)) for a, b, opcode, key, at in found]

    with log.open("w") as output, running(command, stdout=output):
        eventually(lambda: "Initial Event" in log.read_text())
        yield received


def remote(uri="hdmi-cec"):
    return tenfoot.Device(
        source_pipeline="videotestsrc is-live=true ! video/x-raw,width=32,height=18", control=uri
    )


@pytest.mark.parametrize(
    ("uri", "adapter", "role", "route"),
    [
        ("hdmi-cec", BOX_END, "--playback", (0, 4)),
        (f"hdmi-cec:{TV_END}", BOX_END, "--tuner", (0, 3)),
        (f"hdmi-cec:{TV_END}:0:5", BOX_END, "--audio", (0, 5)),
        (f"hdmi-cec:{BOX_END}", TV_END, "--tv", (1, 0)),
        (f"hdmi-cec:{BOX_END}:4:0", TV_END, "--tv", (4, 0)),
        # The kernel gives the first free address of the kind.
        (f"hdmi-cec:{BOX_END}:A:0", TV_END, "--tv", (3, 0)),
    ],
)
def test_a_press_is_one_message_and_its_release(uri, adapter, role, route):
    with listening(adapter, role) as received:
        cli("press", "--control", uri, "KEY_UP")
        assert [message[:3] for message in received()] == [(route, PRESSED, "up"), (route, RELEASED, "")]


def test_keys_have_the_standards_codes():
    names = {
        "KEY_OK": "select",
        "KEY_DOWN": "down",
        "KEY_LEFT": "left",
        "KEY_RIGHT": "right",
        "KEY_BACK": "back",
        "KEY_HOME": "device-root-menu",
        "KEY_7": "number-7",
        "KEY_CHANNELUP": "channel-up",
        "KEY_MUTE": "mute",
        "KEY_EPG": "electronic-program-guide",
        "KEY_PLAYPAUSE": "pause-play-function",
        "KEY_RED": "f2-red",
        "KEY_POWERON": "power-on-function",
        "KEY_INFO": "display-information",
        "0x45": "stop",
    }
    with listening() as received, remote() as box:
        for key in names:
            box.press(key)
        assert [message.key for message in received() if message.opcode == PRESSED] == list(names.values())


def test_a_hold_is_sent_again_until_it_is_released(serve):
    with listening() as received:
        daemon = serve("devices: {box: {video: videotestsrc, remote: hdmi-cec}}")
        daemon.post("/devices/box/press", {"key": "KEY_RIGHT", "hold_secs": 2})
        *presses, release = received()
    assert {(press.opcode, press.key) for press in presses} == {(PRESSED, "right")}
    assert len(presses) >= 5
    assert all(0.2 <= later.time - earlier.time <= 0.45 for earlier, later in itertools.pairwise(presses))
    assert release.opcode == RELEASED and release.time - presses[-1].time < 0.45


def test_closing_releases_a_held_key():
    with listening() as received:
        box = remote()
        with pytest.raises(ValueError, match="closed"), box.pressing("KEY_UP"):
            box.close()
        assert [message.opcode for message in received()] == [PRESSED, RELEASED]


def test_an_adapter_that_has_an_address_keeps_it():
    run("cec-ctl", "--device", BOX_END, "--tuner", "--osd-name", "Mine")
    with listening(TV_END, "--tv") as received:
        cli("press", "--control", f"hdmi-cec:{BOX_END}", "KEY_UP")
        assert {message.route for message in received()} == {(3, 0)}
    assert "'Mine'" in run("cec-ctl", "--device", BOX_END)


def test_a_box_that_is_off_is_an_error_until_it_is_on():
    box = remote()
    with pytest.raises(tenfoot.UITestError, match="no device answers"):
        box.press("KEY_UP")
    with listening() as received:
        box.press("KEY_DOWN")
        assert [message.key for message in received()] == ["down", ""]
    run("cec-ctl", "--device", BOX_END, "--clear")
    with pytest.raises(tenfoot.UITestError, match="no device answers"):
        box.press("KEY_UP")


def test_a_replugged_adapter_works_again():
    box = remote()
    with listening():
        box.press("KEY_UP")
    with unplugged():
        pass
    with listening() as received:
        box.press("KEY_DOWN")
        assert [message.key for message in received()] == ["down", ""]


def test_an_adapter_with_no_cable_says_so():
    run("v4l2-ctl", "--clear-edid", 0)
    assert "HDMI cable" in cli("press", "--control", f"hdmi-cec:{BOX_END}", "KEY_UP", expect=2)


@pytest.mark.parametrize(
    ("uri", "key", "message"),
    [
        ("hdmi-cec", "KEY_UPP", "KEY_UP"),
        (f"hdmi-cec:{TV_END}:0:8", "KEY_UP", "no device answers"),
        (f"hdmi-cec:{TV_END}:0:10", "KEY_UP", "hex digit"),
        ("hdmi-cec:/dev/cec9", "KEY_UP", "/dev/cec9"),
        ("hdmi-cec:/dev/null", "KEY_UP", "must be a CEC device"),
    ],
)
def test_bad_input_sends_nothing(uri, key, message):
    with listening() as received:
        assert message in cli("press", "--control", uri, key, expect=2)
        assert received() == []
