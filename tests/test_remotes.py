import http.server
import json
import socket
import sys
import threading
import time
from pathlib import Path

import pytest

import tenfoot
from helpers import OFFLINE, TENFOOT, cli, run, write
from peers.desktops import PASSWORD, xev, xvnc
from peers.lircd import REMOTE, lircd
from peers.old_samsung import ASKING, REFUSED, OldSamsung
from peers.processes import eventually, xvfb
from peers.rigs import TINY_VIDEO, remote


@pytest.fixture
def ir():
    with lircd() as peer:
        yield peer


@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_lircd_emits_the_right_pulses(ir, transport):
    device = remote(ir.uri if transport == "unix" else f"lirc:127.0.0.1:{ir.port}:tv")
    for key in ["KEY_POWER", "key_up", "KEY_OK"]:
        device.press(key)
    assert ir.sent() == ["KEY_POWER", "KEY_UP", "KEY_OK"]


def test_a_held_key_repeats_until_it_is_released(ir):
    with remote(ir.uri).pressing("KEY_DOWN"):
        eventually(lambda: len(ir.sent()) >= 4)
    sent = ir.sent()
    time.sleep(0.4)
    assert ir.sent() == sent == ["KEY_DOWN"] + ["repeat"] * (len(sent) - 1)


def test_a_hold_that_a_dead_process_left_behind_is_ended(ir):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(ir.socket))
        client.sendall(b"SEND_START tv KEY_UP\n")
        eventually(lambda: "repeat" in ir.sent())
    remote(ir.uri).press("KEY_OK")
    assert ir.sent()[-1] == "KEY_OK"


@pytest.mark.parametrize("key", ["KEY_DWON", "KEY_DOWN 50"])
def test_lirc_suggests_the_nearest_key_and_sends_nothing(ir, key):
    with pytest.raises(tenfoot.UnknownKey, match='did you mean "KEY_DOWN"'):
        remote(ir.uri).press(key)
    assert ir.sent() == []


def test_a_key_name_cannot_carry_a_second_command(ir):
    with pytest.raises(ValueError, match="control character"):
        remote(ir.uri).press("KEY_UP\nSEND_ONCE tv KEY_POWER")
    assert ir.sent() == []


def test_lirc_names_the_remotes_that_exist(ir):
    with pytest.raises(tenfoot.RemoteError, match='unknown remote "telly"; did you mean "tv"'):
        remote(f"lirc:{ir.socket}:telly").press("KEY_OK")


def test_two_processes_cannot_drive_one_box(ir):
    with remote(ir.uri):
        assert "is in use by" in cli("press", "--control", ir.uri, "KEY_OK", expect=2)
    cli("press", "--control", ir.uri, "KEY_OK")
    assert ir.sent() == ["KEY_OK"]


def test_roku_against_an_emulator():
    """The emulator joins SSDP's multicast group, so all of this runs in a namespace."""
    script = write(
        "roku.py",
        f"""
        import asyncio, json, subprocess, emulated_roku

        class Log(emulated_roku.EmulatedRokuCommandHandler):
            keys = []
            def on_keypress(self, usn, key): self.keys.append(key)
            def on_keydown(self, usn, key): self.keys.append("down " + key)
            def on_keyup(self, usn, key): self.keys.append("up " + key)

        def tenfoot(*arguments):
            return subprocess.run([{TENFOOT!r}, *arguments, "--control", "roku:127.0.0.1"], capture_output=True)

        async def main():
            subprocess.check_call(["ip", "route", "add", "224.0.0.0/4", "dev", "lo", "src", "127.0.0.1"])
            await emulated_roku.EmulatedRokuServer(asyncio.get_running_loop(), Log(), "box", "127.0.0.1", 8060).start()
            await asyncio.to_thread(tenfoot, "press", "KEY_OK", "Home", "KEY_A", "Lit_/", "Lit_%40", "KEY_BOGUS")
            await asyncio.to_thread(tenfoot, "press", "--hold-secs", "0.1", "KEY_REWIND")
            doctor = await asyncio.to_thread(tenfoot, "doctor", "--scan", "--json")
            print(json.dumps([Log.keys, json.loads(doctor.stdout)["checks"]]))

        asyncio.run(main())
        """,
    )
    keys, checks = json.loads(run(OFFLINE, sys.executable, script).splitlines()[-1])
    assert keys == ["Select", "Home", "Lit_a", "Lit_/", "Lit_@", "down Rev", "up Rev"]
    found = {(check["stage"], check["status"]): check["detail"] for check in checks}
    assert found["remotes", "ok"] == "roku:127.0.0.1:8060"
    assert "the Roku answers" in found["remote", "ok"]


def test_a_roku_in_limited_mode_gets_the_remedy():
    class Limited(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(403, explain="ECP command not allowed in Limited mode.")

    with http.server.HTTPServer(("127.0.0.1", 0), Limited) as roku:
        threading.Thread(target=roku.handle_request, daemon=True).start()
        with pytest.raises(tenfoot.RemoteError, match=r"403.*Control by mobile apps"):
            remote(f"roku:127.0.0.1:{roku.server_port}").press("KEY_OK")


@pytest.mark.slow
def test_no_remote_hangs_on_a_silent_peer():
    def press(uri):
        with pytest.raises(tenfoot.RemoteError) as raised:
            remote(uri).press("KEY_OK")
        errors.append(str(raised.value))

    errors = []
    write("tv.conf", REMOTE)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        forms = ["roku:{}", "kodi:{}", "lirc:{}:tv", "vnc:{}", "rfb:{}", "samsung:{}", "redrat-ir:{}:1:1"]
        forms += ["itach:{},codes=tv.conf", "irnetbox:{}:1:tv.conf", f"x11:127.0.0.1:{port - 6000}"]
        threads = [threading.Thread(target=press, args=[form.format(f"127.0.0.1:{port}")]) for form in forms]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(30)
    assert len(errors) == len(forms)
    assert all("no answer" in error or "timed out" in error for error in errors), errors


@pytest.mark.parametrize(("scheme", "arrives"), [("vnc", "0xff52"), ("rfb", "0xe100")])
def test_a_vnc_server_with_a_password(scheme, arrives, monkeypatch):
    monkeypatch.setenv("TENFOOT_SECRET_VNC", PASSWORD)
    with xvnc("VncAuth") as server:
        uri = f"{scheme}:127.0.0.1:{server.port}"
        with pytest.raises(tenfoot.RemoteError, match="add ,password=secret:NAME"):
            remote(uri).press("KEY_OK")
        with pytest.raises(tenfoot.RemoteError, match="refuses the password") as raised:
            remote(f"{uri},password=s3cret").press("KEY_OK")
        assert "s3cret" not in str(raised.value)
        for password in [PASSWORD, "secret:vnc"]:
            remote(f"{uri},password={password}").press("KEY_UP")
        eventually(lambda: server.codes() == [("down", arrives), ("up", arrives)] * 2)


def test_vnc_takes_a_keymap_and_holds_one_key_under_another():
    write("keys.conf", "KEY_RED ctrl+l")
    with xvnc() as server, xev(server.display) as keys:
        device = remote(f"vnc:127.0.0.1:{server.port},keymap=keys.conf")
        with device.pressing("Alt_L"):
            device.press("KEY_RED", 0)
        held = ["Alt_L", "Control_L", "l"]
        eventually(lambda: keys() == [("down", key) for key in held] + [("up", key) for key in held[::-1]])


def test_a_vnc_server_that_wants_encryption_gets_the_remedy():
    with xvnc("TLSNone") as server, pytest.raises(tenfoot.RemoteError, match="accept VncAuth"):
        remote(f"vnc:127.0.0.1:{server.port}").press("KEY_OK")


def test_an_old_samsung_that_refuses_gets_the_remedy():
    with OldSamsung() as tv, pytest.raises(tenfoot.RemoteError, match="allow it in the TV"):
        tv.greetings = [ASKING, REFUSED]
        remote(f"samsung:{tv.address}").press("KEY_OK")
    assert (tv.introduced_as, tv.keys) == (["127.0.0.1", "tenfoot", "Tenfoot"], [])


def test_stb_testers_uris_are_accepted():
    """Reading the configuration makes every driver, and connects none."""
    uris = """
        adb adb: adb:192.0.2.1 adb:192.0.2.1:5555 adb:7278681B error ERROR error:a,b:c file file:keys
        hdmi-cec hdmi-cec: hdmi-cec:/dev/cec1 hdmi-cec::1 hdmi-cec:RPI:7:a hdmi-cec:::4
        irnetbox:box.example:1:box.txt irnetbox:box.example:10001:16:/etc/box,2.txt
        lirc::tv lirc:/run/lircd:tv lirc:8765:tv lirc:rig.example:8765:tv none None test TEST
        roku:192.0.2.1 Roku:box.example samsung:tv.example samsung:tv.example:55000 rfb:box.example rfb:box.example:5901
        x11: x11::1 x11::1, x11::1,keys.conf x11:,keys.conf redrat-ir:hub.example::24462:7
        redrat-bt:hub.example:4254:24462:CC-78-AB-79-3C-DF bluerat:hub.example::24462:CC-78-AB-79-3C-DF
    """
    write("keys.conf", "")
    write("tenfoot.yaml", json.dumps({"devices": {"box": {"video": TINY_VIDEO, "remote": uris.split()}}}))
    assert tenfoot.Device("box", lease=False).get_frame().width == 64


@pytest.mark.parametrize("remotes", ["vnc:box,password=s3cret", "[vnc:box,password=s3cret, none]"])
def test_a_uri_that_yaml_splits_gets_the_remedy(remotes):
    write("tenfoot.yaml", f"devices: {{box: {{video: demo, remote: {remotes}}}}}")
    output = cli("press", "KEY_OK", expect=2)
    assert "in quotes" in output and "s3cret" not in output


def test_the_error_remote_gives_its_message():
    with pytest.raises(RuntimeError, match="no keys, please: it is live"):
        remote("error:no keys, please: it is live").press("KEY_OK")


def test_the_test_remote_changes_the_pattern():
    with remote("test") as device:
        device.press("red")
        assert device.wait_until(lambda: (device.get_frame() == (0, 0, 255)).all())
        with pytest.raises(tenfoot.UnknownKey, match='did you mean "black"'):
            device.press("blak")


def test_the_file_remote_and_the_keymap():
    write("tenfoot.yaml", "devices: {box: {video: demo, remote: 'file:keys', keymap: {KEY_GUIDE: KEY_EPG}}}")
    tenfoot.press("KEY_GUIDE")
    tenfoot.press("KEY_OK", hold_secs=0.05)
    assert Path("keys").read_text() == "KEY_EPG\nHolding KEY_OK\nReleased KEY_OK\n"


def test_keys_keep_their_distance():
    device = remote("none")
    first, second, third = device.press("KEY_1"), device.press("KEY_2"), device.press("KEY_3", 0.6)
    assert second.start_time - first.end_time >= 0.299
    assert third.start_time - second.end_time >= 0.599
    assert device.last_keypress() is third


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("rokú:1.2.3.4", 'did you mean "roku"'),
        ("roku:", "roku:HOST"),
        ("roku:http://box/", "roku:HOST"),
        ("lirc:tv", "lirc:"),
        ("lirc:./nowhere:tv", "cannot connect to"),
        ("x11:,missing.conf", "missing.conf"),
    ],
)
def test_a_bad_remote_names_the_cause(uri, message):
    assert message in cli("press", "--control", uri, "KEY_OK", expect=2)


def test_a_device_with_no_remote_says_so():
    assert "it has no remote" in cli("press", "--source-pipeline", "videotestsrc", "KEY_OK", expect=2)


def test_an_x11_keymap_saved_on_windows():
    Path("keys.conf").write_bytes(
        "\ufeffKEY_RED  F1  # a comment\rKEY_BLUE ctrl+A\r\n\r\n".encode("utf-16-le")
    )
    with xvfb("-r") as (_, display), xev(display) as keys:
        device = remote(f"x11:{display},keys.conf")
        for key in ["KEY_RED", "KEY_BLUE", "KEY_OK", "comma", "KEY_EXIT"]:
            device.press(key, 0)
        eventually(lambda: ("down", "Escape") in keys())
        pressed = [name for action, name in keys() if action == "down"]
    assert pressed == ["F1", "Control_L", "Shift_L", "A", "Return", "comma", "Escape"]
