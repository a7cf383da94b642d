"""Listing and launching apps. Android's are in `test_android.py`."""

import os
from pathlib import Path

import pytest

import tenfoot
from helpers import GUIDE_TITLE, write
from peers import kodi_events
from peers.kodi import kodi
from peers.lircd import REMOTE
from peers.processes import eventually
from peers.rigs import TINY_VIDEO, remote
from peers.roku import roku
from peers.servers import Server
from peers.transmitters import IrNetBox, ITach

ROKU_APPS = {"12": "Films & Télé", "dev/../?x": "News"}


@pytest.fixture
def stick():
    with roku() as peer:
        yield peer


def test_the_demo_box(box):
    apps = tenfoot.list_apps()
    tenfoot.launch_app(apps["guide"].upper())
    tenfoot.wait_for_match(GUIDE_TITLE)
    with pytest.raises(tenfoot.UnknownApp, match='did you mean "Settings"'):
        box.launch_app("Setings")
    for name in [" ", "guide\nsearch"]:
        with pytest.raises(ValueError, match="an app's name"):
            box.launch_app(name)


def test_only_the_holder_of_the_lease_may_launch(serve, stick):
    daemon = serve(f"devices: {{box: {{video: '{TINY_VIDEO}', remote: '{stick.uri}'}}}}")
    with tenfoot.Device("box") as holder:
        daemon.post("/devices/box/launch", {"app": "12"}, expect=409)
        assert {app["id"]: app["name"] for app in daemon.get("/devices/box/apps")} == ROKU_APPS
        holder.launch_app("news")
    assert daemon.post("/devices/box/launch", {"app": "12"}) == {"id": "12", "name": ROKU_APPS["12"]}
    assert stick.launched == ["dev/../?x", "12"]


def test_the_roku_class(stick):
    write(".stbt.conf", f"[device_under_test]\nip_address={stick.network.address}")
    box = tenfoot.Roku.from_config()
    assert box.query_apps() == ROKU_APPS
    box.launch_app(12)
    box.launch_app("Films & Télé")
    with pytest.raises(tenfoot.UnknownApp):
        box.launch_app("../keypress/Home")
    assert (stick.launched, stick.events) == (["12", "12"], [])


def test_a_rokus_log_goes_on_after_a_reboot():
    class Console(Server):
        # Its port is fixed, so it takes an address of its own.
        host, port = f"127.85.{os.getpid() >> 8 & 255}.{os.getpid() % 254 + 1}", 8085
        says = b"before\n"

        def serve(self, connection):
            connection.sendall(self.says)
            connection.recv(1)

    log = Path("roku.log")
    with Console() as console, tenfoot.Roku(console.host).save_logs():
        eventually(log.read_text)
        console.switch_off()
        console.says = b"after\n"
        console.switch_on()
        eventually(lambda: "after" in log.read_text())
    assert log.read_text() == "before\nafter\n"


@pytest.mark.parametrize(("model", "uri"), [(ITach, "itach:{}"), (IrNetBox, "irnetbox:{}:1")])
def test_each_request_goes_to_the_first_remote_that_can_carry_it_out(stick, model, uri):
    write("tv.lircd.conf", REMOTE)
    with model() as infrared:
        remotes = [f"{uri.format(infrared.address)},codes=tv.lircd.conf", stick.uri]
        write("tenfoot.yaml", f"devices: {{box: {{video: '{TINY_VIDEO}', remote: {remotes}}}}}")
        for key in ["KEY_OK", "KEY_HOME", "key_a"]:
            tenfoot.press(key, 0)
        with pytest.raises(tenfoot.UnknownKey, match='did you mean "KEY_HOME"'):
            tenfoot.press("KEY_HOEM", 0)
        tenfoot.launch_app("News")
        assert (infrared.sent(), stick.launched) == (["KEY_OK"], ["dev/../?x"])
        assert stick.events == [("press", "Home"), ("press", "Lit_a")]

        stick.events.clear()
        tenfoot.press("KEY_UP", 0, hold_secs=0.01)
        assert stick.events == ([] if model is ITach else [("down", "Up"), ("up", "Up")])

        # A key that may have left by one remote must not leave by the next as well.
        stick.events.clear()
        infrared.serve = lambda connection: connection.recv(1)
        with pytest.raises(tenfoot.RemoteError):
            tenfoot.press("KEY_OK", 0)
        assert stick.events == []


def test_a_remote_with_no_apps_says_so():
    with pytest.raises(tenfoot.ConfigurationError, match="cannot launch apps through none"):
        remote("none").launch_app("Films")


@pytest.mark.slow
def test_kodi_runs_an_add_on(request):
    if kodi_events.passed_in_a_namespace(request):
        return
    # An add-on that is there as Kodi starts brings up a question, so a key makes it look later.
    keymap = "<keymap><global><remote><up>UpdateLocalAddons</up></remote></global></keymap>"
    write(".kodi/userdata/keymaps/test.xml", keymap)
    with kodi(home=Path.cwd()), kodi_events.notifications() as heard, remote("kodi:127.0.0.1") as device:
        write(
            ".kodi/addons/script.hello/addon.xml",
            """
            <addon id="script.hello" name="Hello Télé" version="1.0.0">
              <extension point="xbmc.python.script" library="hello.py"/>
            </addon>
            """,
        )
        write(
            ".kodi/addons/script.hello/hello.py", "import xbmc; xbmc.executebuiltin('NotifyAll(test,hello)')"
        )
        device.press("KEY_UP")

        def name_once_enabled():
            kodi_events.call("Addons.SetAddonEnabled", addonid="script.hello", enabled=True)
            return device.list_apps().get("script.hello")

        assert eventually(name_once_enabled) == "Hello Télé"
        device.launch_app("hello télé")
        assert eventually(heard) == ["hello"]
