"""iTach, irNetBox and RedRat Hub, and how a pack's code files reach every transmitter."""

import contextlib
import json
import struct
import threading

import pytest

import tenfoot
from helpers import cli, write
from peers.blaster import blaster
from peers.lircd import REMOTE, lircd
from peers.processes import eventually
from peers.rigs import TINY_VIDEO, remote
from peers.transmitters import IrNetBox, ITach, RedRatHub

CODES = """
KEY_1: rc5 0x05 0x35
KEY_2: rc6 0x00 0x0c
KEY_3: sony12 0x01 0x15
KEY_4: nec 0x04 0x08
"""


@pytest.fixture(autouse=True)
def code_files():
    write("tv.lircd.conf", REMOTE)
    write("mixed.codes", CODES)


@contextlib.contextmanager
def transmitter(model, codes="tv.lircd.conf"):
    """Yields the peer, and the URI of its third output."""
    with ITach() if model == "itach" else IrNetBox(model) as peer:
        start = f"itach:{peer.address},output=3" if model == "itach" else f"irnetbox:{peer.address}:3"
        yield peer, f"{start},codes={codes}" if codes else start


@pytest.mark.parametrize("model", ["itach", "II", "III", "X"])
def test_the_light_is_what_the_file_says(model):
    with transmitter(model, "mixed.codes") as (peer, uri), remote(uri) as device:
        # The toggle is clear at every other press.
        for key in ["KEY_1", "KEY_3", "KEY_2", "KEY_4"]:
            peer.frames.clear()
            device.press(key, 0)
            code = json.loads(cli("ir", "encode", "mixed.codes", key, "--json"))
            lit = [micros for frame in peer.frames for micros in frame.durations if micros < 10_000]
            assert lit == pytest.approx([micros for micros in code["durations"] if micros < 10_000], abs=15)
            assert {frame.output for frame in peer.frames} == {3}
            assert peer.frames[0].carrier_hz == pytest.approx(code["carrier_hz"], rel=0.01)


@pytest.mark.parametrize("model", ["itach", "III"])
def test_the_toggle_flips_from_one_process_to_the_next(model):
    with transmitter(model, "mixed.codes") as (peer, uri):
        for _ in range(3):
            cli("press", "--control", uri, "KEY_1")
        first, second, third = peer.frames
        assert first == third != second


def test_a_refused_hold_leaves_the_toggle_alone():
    with transmitter("III", "mixed.codes") as (peer, uri), remote(uri) as device:
        device.press("KEY_1")
        with pytest.raises(tenfoot.ConfigurationError, match="hold"):
            device.press("KEY_1", 0, hold_secs=0.1)
        device.press("KEY_1", 0)
        first, second = peer.frames
        assert first != second


def test_an_itach_is_asked_again_only_while_it_is_busy():
    with transmitter("itach") as (peer, uri), remote(uri) as device:
        peer.refusals = ["busyIR,1:3,7", "busyir"]
        device.press("KEY_OK")
        peer.refusals = ["ERR_1:3,014"]
        with pytest.raises(tenfoot.RemoteError, match=r"ERR_1:3,014.*set to infrared"):
            device.press("KEY_UP", 0)
        assert peer.sent() == ["KEY_OK"]


@pytest.mark.slow
def test_an_itach_that_stays_busy_names_the_remedy():
    with transmitter("itach") as (peer, uri):
        peer.refusals = ["busyIR,1:3,7"] * 1000
        assert "an output of its own" in cli("press", "--control", uri, "KEY_OK", expect=2)


@pytest.mark.slow
def test_an_itachs_hold_outlasts_its_count_of_repeats():
    with transmitter("itach") as (peer, uri), remote(uri).pressing("KEY_UP"):
        eventually(lambda: len(peer.frames) > 30)
        first, *rest = peer.sent()
    assert (first, set(rest)) == ("KEY_UP", {"repeat"})


def exported(*indexes):
    """A signal of 500 and 1500 µs pulses on 40 kHz, repeated once after 50 ms."""
    data = bytes([*indexes, 0x7F, 0, 0x7F])
    return (
        struct.pack(">IHHBBHHB16H", 100_000, 65536 - 150, 0, 0, 2, 0, len(data), 1, 1000, 3000, *[0] * 14)
        + data
    ).hex()


def test_redrats_exports_are_sent_as_they_are():
    lines = [
        "Device Box",
        "Lines are <signal name> MOD_SIG <lengths> <bytes>",
        f"MENU\tMOD_SIG\t16 {exported(1, 0, 1)}",
        f"RED\tDMOD_SIG\tsignal1\t16 {exported(0, 1, 0)}",
        f"RED\tDMOD_SIG\tsignal2\t16 {exported(0, 0, 1)}",
    ]
    write("box.txt", "\r\n".join(lines))
    with IrNetBox() as peer, remote(f"irnetbox:{peer.address}:16:box.txt") as device:
        for key in ["RED", "red", "Menu"]:
            device.press(key, 0)
        assert [frame.durations for frame in peer.frames[::2]] == [
            [500, 1500, 500],
            [500, 500, 1500],
            [1500, 500, 1500],
        ]
        assert {(frame.output, frame.carrier_hz) for frame in peer.frames} == {(16, 40_000)}
        with pytest.raises(tenfoot.UnknownKey, match='did you mean "MENU"'):
            device.press("MENUE", 0)
        peer.is_busy = True
        with pytest.raises(tenfoot.RemoteError, match="error 49"):
            device.press("MENU", 0)

        write("box.txt", "Device Box\nMENU MOD_SIG 16 0G")
        assert "box.txt:2" in cli(
            "press", "--control", f"irnetbox:{peer.address}:1:box.txt", "MENU", expect=2
        )


def test_our_own_signals_keep_the_pause_before_their_repeats():
    write("tv.lircd.conf", REMOTE.replace("gap 108000", "gap 108000\nmin_repeat 2"))
    with transmitter("III") as (peer, uri):
        remote(uri).press("KEY_OK")
        assert peer.sent() == ["KEY_OK", "repeat", "repeat"]
        assert peer.pauses == [108000 - sum(peer.frames[0].durations)]


@pytest.mark.parametrize(("model", "message"), [("I", "mark II or later"), ("X", "outputs 1 to 4")])
def test_what_an_irnetbox_cannot_do_is_refused(model, message):
    with IrNetBox(model) as peer, pytest.raises(tenfoot.RemoteError, match=message):
        remote(f"irnetbox:{peer.address}:5:tv.lircd.conf").press("KEY_OK")
    assert peer.frames == []


def test_an_irnetbox_that_has_another_client_is_waited_for():
    with transmitter("III") as (peer, uri), remote(uri) as device:
        device.get_frame()
        peer.switch_off()
        threading.Timer(0.3, peer.switch_on).start()
        device.press("KEY_OK")
        assert peer.sent() == ["KEY_OK"]


def test_redrat_hub():
    with RedRatHub() as hub:
        for uri in ["redrat-ir:{}:24:7", "redrat-bt:{}:24:CC-78-AB", "bluerat:{}:24:CC-78-AB"]:
            remote(uri.format(hub.address)).press("A&B=C +")
        with pytest.raises(tenfoot.RemoteError, match="No device with that serial number"):
            remote(f"redrat-ir:{hub.address}:25:1").press("KEY_OK")
    assert hub.commands == [
        ("/api/redrats/24/7", "A&B=C +"),
        ("/api/bt/modules/24/targets/CC-78-AB/send", "A&B=C +"),
        ("/api/bluetoothdevices/24/targets/CC-78-AB/send", "A&B=C +"),
    ]


def pack(uri, codes="Living Room"):
    """The remote inside the file is called tv."""
    write("config/remote-control/Living Room.lircd.conf", REMOTE)
    write("config/remote-control/tv.lircd.conf", REMOTE.replace("0x22DD", "0x10EF"))
    settings = (
        f"[test_pack]\ndefault_remote_control={codes}\n[global]\ncontrol={uri}\nsource_pipeline={TINY_VIDEO}"
    )
    write(".stbt.conf", settings)


@pytest.mark.parametrize("model", ["itach", "III", "blaster", "lirc"])
def test_a_packs_default_remote_control_is_the_name_of_a_file(model):
    with contextlib.ExitStack() as stack:
        if model == "blaster":
            uri = f"blaster:{(peer := stack.enter_context(blaster())).port}"
        elif model == "lirc":
            uri = f"lirc:{(peer := stack.enter_context(lircd())).socket}:"
        else:
            peer, uri = stack.enter_context(transmitter(model, codes=None))
        pack(uri)
        tenfoot.press("key_ok")
        assert peer.sent() == ["KEY_OK"]


def test_doctor_and_check_read_the_codes():
    with transmitter("itach", codes=None) as (peer, uri):
        pack(uri)
        assert "the iTach answers IR,1:3,IR, with codes for 4 keys" in cli("doctor")
        write("tests/test_it.py", "import stbt\ndef test_it(): stbt.press('KEY_DWON')")
        assert 'did you mean "KEY_DOWN"' in cli("check", expect=1)
        pack(uri, codes="Bedroom")
        assert "which has Living Room.lircd.conf, tv.lircd.conf" in cli("press", "KEY_OK", expect=2)
        assert peer.frames == []
