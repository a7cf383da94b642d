"""`adb:` and `tenfoot.android`, through the real ADB server."""

import subprocess
from pathlib import Path

import numpy
import PIL.Image
import pytest

import tenfoot
from helpers import cli, noise, run, write
from peers.android import android
from peers.processes import eventually
from peers.rigs import TINY_VIDEO, remote
from tenfoot.android import AdbDevice, AdbError, CoordinateSystem


@pytest.fixture
def tv():
    with android() as peer:
        yield peer


def test_keys_and_commands_reach_the_device_in_the_packs_settings(tv):
    write(
        ".stbt.conf", f"[device_under_test]\nip_address={tv.address}\n[test_pack]\ndefault_remote_control=adb"
    )
    device = AdbDevice()
    device.press("KEY_HOME")
    device.press("KEYCODE_TV_INPUT")
    with pytest.raises(ValueError, match="unknown key"):
        device.press("KEYCODE_HOME; touch ran")
    cli("press", "--source-pipeline", "videotestsrc", "key_a")
    assert tv.calls("input") == ["keyevent KEYCODE_HOME", "keyevent KEYCODE_TV_INPUT", "keyevent KEYCODE_A"]

    done = tenfoot.android.adb(["shell", "getprop; exit 3"], input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "Fake TV\n")
    with pytest.raises(subprocess.CalledProcessError):
        device.adb(["shell", "false"], check=True, input=b"")
    with pytest.raises(subprocess.TimeoutExpired):
        device.adb(["shell", "sleep 1"], timeout=0.1, input=b"")
    assert tv.address in device.devices()

    (tv.folder / "bin/input").write_text("#!/bin/sh\necho not allowed; exit 1")
    with pytest.raises(AdbError, match="not allowed"):
        device.press("KEY_OK")


def test_settings():
    write(".stbt.conf", "[android]\nadb_binary=./no-adb\nadb_server=rig\ncoordinate_system=ADB_720P")
    device = AdbDevice("192.0.2.1", lazy_connect=True)
    assert (device.address, device.tcpip, device.adb_server) == ("192.0.2.1:5555", True, "rig")
    assert device.coordinate_system == CoordinateSystem.ADB_720P
    assert AdbDevice("tv.example", tcpip=True, lazy_connect=True).address == "tv.example:5555"
    assert not AdbDevice("7278681B").tcpip
    with pytest.raises(tenfoot.ConfigurationError, match="ip_address"):
        AdbDevice(tcpip=True)
    with pytest.raises(AdbError, match=r"cannot run ./no-adb.*apt install adb"):
        device.press("KEY_OK")


def test_with_no_address_it_is_the_only_device(tv):
    with pytest.raises(AdbError, match="ADB has no device; plug one in"):
        AdbDevice().press("KEY_OK")
    AdbDevice(tv.address, adb_server="localhost")
    AdbDevice().press("KEY_OK")
    remote("adb").press("KEY_UP")
    assert len(tv.calls("input")) == 2
    with pytest.raises(AdbError, match="no device 7278681B") as raised:
        AdbDevice("7278681B").press("KEY_OK")
    assert tv.address in raised.value.devices
    AdbDevice(f"localhost:{tv.port}").press("KEY_OK")
    with pytest.raises(AdbError, match="several devices"):
        AdbDevice().press("KEY_OK")


def test_taps_land_on_what_the_screenshot_shows(tv):
    device = AdbDevice(tv.address)
    for width, height in [(960, 540), (540, 960), (540, 1200)]:
        screen = PIL.Image.new("RGBA", (width, height), "black")
        screen.paste("red", (100, 300, 120, 320))
        screen.save(tv.folder / "screen.png")
        tv.turn(width, height)
        for device.coordinate_system in CoordinateSystem:
            frame = device.get_frame()
            sizes = {"ADB_NATIVE": (width, height), "ADB_720P": (1280, 720)[:: 1 if width > height else -1]}
            assert (frame.width, frame.height) == sizes.get(device.coordinate_system.name, (1280, 720))
            ys, xs = numpy.nonzero(frame[:, :, 2] > 127)
            device.tap(tenfoot.Region(xs.min(), ys.min(), right=xs.max() + 1, bottom=ys.max() + 1))
            x, y = map(int, tv.calls("input")[-1].removeprefix("tap").split())
            assert (x, y) == pytest.approx((110, 310), abs=3)

    tv.turn(1080, 1920)
    device.coordinate_system = CoordinateSystem.HDMI_720P
    device.swipe((438, 0), (640, 360))
    assert tv.calls("input")[-1] == "swipe 0 0 540 960"
    with pytest.raises(ValueError, match="black bar"):
        device.tap((437, 0))
    with pytest.raises(TypeError, match="Region or"):
        device.tap("12")


def test_screenshots_survive_an_old_shell_and_a_broken_one_is_an_error(tv):
    tv.is_old, picture = True, noise(1, 90, 160)
    tenfoot.save_frame(picture, str(tv.folder / "screen.png"))
    device = AdbDevice(tv.address)
    assert (device.get_frame(CoordinateSystem.ADB_NATIVE) == picture).all()
    for broken in [b"", b"\x89PNG\r\n"]:
        (tv.folder / "screen.png").write_bytes(broken)
        with pytest.raises(AdbError, match="no screenshot"):
            device.get_frame()


def test_the_log_and_the_keys_go_on_after_a_reboot(tv):
    log, saved = tv.folder / "log", Path("logcat.log")
    log.write_text("stale\n")
    device = AdbDevice(tv.address)
    with device.logcat(logcat_args=["MyApp:D", "*:S"]):
        log.write_text("before\n")
        eventually(lambda: "before" in saved.read_text())
        tv.switch_off()
        tv.await_absence()
        with pytest.raises(AdbError, match=r"cannot connect to .*network debugging"):
            device.press("KEY_UP")
        log.write_text("after\n")
        tv.switch_on()
        eventually(lambda: "after" in saved.read_text())
    assert saved.read_text() == "logcat MyApp:D *:S\nbefore\nlogcat MyApp:D *:S\nafter\n"
    device.press("KEY_OK")
    assert tv.calls("input") == ["keyevent KEYCODE_ENTER"]


@pytest.mark.parametrize("by", ["AdbDevice", "the remote"])
def test_a_packs_key_is_offered_and_the_users_own_is_left_alone(tv, by):
    def press():
        return AdbDevice(tv.address).press("KEY_OK") if by == "AdbDevice" else remote(tv.uri).press("KEY_OK")

    write(".stbt.conf", "")
    tv.trusts, own = write("config/android/adbkey", "").absolute(), tv.folder / ".android/adbkey"
    run("adb", "keygen", tv.trusts)
    run("adb", "start-server")
    before = own.read_bytes()
    with pytest.raises((AdbError, tenfoot.RemoteError), match=r"unauthorized: accept .* `adb kill-server`"):
        press()
    tenfoot._current.close_all()
    run("adb", "kill-server")
    press()
    assert len(tv.calls("input")) == 1
    assert own.read_bytes() == before


def test_apps_and_their_names_stay_text_in_the_devices_shell(tv):
    awkward = "com.example.odd/.A$B'\"`id>ran`;id>ran&$(id>ran)"
    tv.install(
        tv=["com.netflix.ninja/.Tv", awkward], phone=["com.netflix.ninja/.Phone", "org.example.news/.Main"]
    )
    device = remote(tv.uri)
    assert list(device.list_apps()) == ["com.example.odd", "com.netflix.ninja", "org.example.news"]
    for name in ["Netflix", "org.example.news", "odd"]:
        device.launch_app(name)
    with pytest.raises(tenfoot.UnknownApp):
        device.launch_app("news; id >ran")
    with pytest.raises(ValueError, match="several apps"):
        device.launch_app("example")
    launched = [call.split(" -n ")[1] for call in tv.calls("am")]
    assert launched == ["com.netflix.ninja/.Tv", "org.example.news/.Main", awkward]
    assert not (tv.folder / "ran").exists()

    (tv.folder / "am.says").write_text("Starting: Intent\nError: Activity not started\n")
    with pytest.raises(tenfoot.RemoteError, match="Activity not started"):
        device.launch_app("news")
    assert "ADB reaches Fake TV" in cli("doctor", "--control", "adb")


def test_apps_through_the_daemon(tv, serve):
    tv.install(tv=["org.example.news/.Main"], phone=[])
    daemon = serve(f"devices: {{box: {{video: '{TINY_VIDEO}', remote: '{tv.uri}'}}}}")
    assert daemon.post("/devices/box/launch", {"app": "News"})["id"] == "org.example.news"
    assert len(tv.calls("am")) == 1


@pytest.mark.slow
def test_a_device_that_says_nothing_fails_in_time(tv):
    tv.serve = lambda connection: connection.makefile("rb").read()
    with pytest.raises(AdbError, match="network debugging"):
        AdbDevice(tv.address)
