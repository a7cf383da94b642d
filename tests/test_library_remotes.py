"""Apple TV, Android TV, Samsung, LG and Kasa, whose real libraries talk to the fakes in `peers`."""

import os
import re
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import tenfoot
from helpers import OFFLINE, ROOT, TENFOOT, cli, run, write
from peers.androidtv import androidtv
from peers.appletv import appletv
from peers.kasa import kasa
from peers.lg import lg
from peers.processes import eventually, running
from peers.samsungtv import samsungtv

EVERY = [appletv, androidtv, samsungtv, lg]
AWKWARD_TEXT = ' Amélie\'s "$HOME" %20 \\n 日本 '


def on(*peers):
    return pytest.mark.parametrize("tv", peers, indirect=True)


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


@pytest.fixture
def tv(request):
    with request.param() as peer:
        yield peer


@pytest.fixture
def remote(tv):
    with tenfoot.Device(control=tv.uri) as device, device.as_default():
        yield device


def pairings():
    return Path(os.environ["XDG_CONFIG_HOME"]) / "tenfoot/pairings"


def stored():
    return {path.name: path.read_text() for path in pairings().iterdir()}


def assert_pressed(tv, *keys):
    eventually(lambda: len(tv.pressed()) >= len(keys))
    assert tv.pressed() == [tv.names[key] for key in keys]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("peer", [androidtv, lg, *slow(appletv, samsungtv)])
def test_pairing_is_needed_is_private_and_outlasts_a_failed_attempt(peer):
    with peer(paired=False) as tv:
        assert f"tenfoot pair {tv.uri}" in cli("press", "--control", tv.uri, "KEY_OK", expect=2)
        assert tv.connections == []

        output = tv.pair() + cli("press", "--control", tv.uri, "KEY_OK")
        assert_pressed(tv, "KEY_OK")
        assert tv.prompts == 1
        [file] = pairings().iterdir()
        assert (mode(pairings()), mode(file)) == (0o700, 0o600)
        assert not any(line in output for line in file.read_text().splitlines())

        before = stored()
        tv.consents = False
        assert "refused" in tv.pair(pin="0000", expect=2)
        assert stored() == before


@on(*EVERY)
def test_keys_arrive_in_order_across_a_restart(tv, remote):
    remote.press("KEY_UP")
    remote.press("key_down")
    remote.press(tv.names["KEY_BACK"])
    with pytest.raises(tenfoot.UnknownKey, match='did you mean "KEY_DOWN"'):
        remote.press("KEY_DWON")
    assert_pressed(tv, "KEY_UP", "KEY_DOWN", "KEY_BACK")

    tv.restart()
    remote.press("KEY_OK")
    assert_pressed(tv, "KEY_UP", "KEY_DOWN", "KEY_BACK", "KEY_OK")

    tv.switch_off()
    with pytest.raises(tenfoot.RemoteError, match=r"Connection refused.*check that the device is on"):
        remote.press("KEY_OK")


@on(appletv, androidtv, samsungtv)
def test_a_key_is_held_until_it_is_released(tv, remote):
    name = tv.names["KEY_DOWN"]
    with remote.pressing("KEY_DOWN"):
        assert eventually(lambda: tv.events) == [("down", name)]
    eventually(lambda: tv.events == [("down", name), ("up", name)])


@on(samsungtv)
@pytest.mark.parametrize("ending", [signal.SIGKILL, *slow(signal.SIGINT)])
def test_a_held_key_is_released_when_the_test_is_ended(tv, ending):
    script = (
        f"import tenfoot, time\nwith tenfoot.Device(control='{tv.uri}').pressing('KEY_UP'): time.sleep(60)"
    )
    with running([sys.executable, "-c", script], start_new_session=True, stderr=subprocess.DEVNULL) as test:
        eventually(lambda: tv.events)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if ending == signal.SIGINT else os.kill)(test.pid, ending)
        eventually(lambda: tv.events == [("down", "KEY_UP"), ("up", "KEY_UP")])


@on(lg)
def test_lg_says_that_it_cannot_hold_a_key(tv, remote):
    with pytest.raises(tenfoot.ConfigurationError, match="hold"), remote.pressing("KEY_DOWN"):
        pass
    assert tv.events == []


@on(samsungtv, *slow(appletv, androidtv, lg))
def test_a_press_into_a_dead_connection_fails_and_is_not_repeated(tv, remote):
    remote.press("KEY_UP", interpress_delay_secs=0)
    tv.cut_power()
    with pytest.raises(tenfoot.RemoteError, match="not sent again"):
        remote.press("KEY_DOWN", interpress_delay_secs=0)
    remote.press("KEY_OK")
    assert_pressed(tv, "KEY_UP", "KEY_OK")


def clients_of(port):
    return run("ss", "--tcp", "--no-header", "state", "established", "dport", port).count("\n")


@on(androidtv, *slow(appletv, samsungtv, lg))
def test_a_connection_that_died_while_idle_costs_no_press(tv, remote):
    remote.press("KEY_UP")
    before = clients_of(tv.port)
    tv.cut_power()
    eventually(lambda: clients_of(tv.port) < before)
    remote.press("KEY_OK")
    assert_pressed(tv, "KEY_UP", "KEY_OK")


@pytest.mark.slow
@on(appletv)
def test_a_press_that_arrived_but_was_not_answered_is_not_repeated(tv, remote):
    tv.answers_keys = False
    with pytest.raises(tenfoot.RemoteError, match="not sent again"):
        remote.press("KEY_DOWN")
    tv.answers_keys = True
    remote.press("KEY_OK")
    assert_pressed(tv, "KEY_DOWN", "KEY_OK")


@pytest.mark.slow
@on(*EVERY)
def test_a_device_that_says_nothing_gets_the_drivers_own_message(tv):
    tv.switch_off()
    with socket.create_server(("127.0.0.1", tv.port)):
        assert "cannot connect (" in cli("press", "--control", tv.uri, "KEY_OK", expect=2)


@on(androidtv, *slow(samsungtv, lg))
def test_a_pairing_that_the_device_has_forgotten_names_the_remedy(tv):
    tv.trusted.clear()
    tv.consents = False
    output = cli("press", "--control", tv.uri, "KEY_OK", expect=2)
    assert f"no longer accepts its pairing; run: tenfoot pair {tv.uri}" in output
    assert tv.events == []


@on(samsungtv, lg, *slow(appletv))
def test_apps_are_listed_and_launched_by_name(tv, remote):
    tv.apps["org.tizen.browser"] = "Internet"
    assert tenfoot.list_apps() == tv.apps
    tenfoot.launch_app("Télé News")
    tenfoot.launch_app("Internet")
    eventually(lambda: tv.launched == ["com.example.news", "org.tizen.browser"])


@on(androidtv, *slow(samsungtv))
def test_a_device_with_no_list_of_apps_takes_an_id(tv, remote):
    tv.lists_apps = False
    tenfoot.launch_app("com.example.films")
    assert eventually(lambda: tv.launched) == ["com.example.films"]


@on(appletv)
def test_the_apple_tv_class(tv):
    box = tenfoot.AppleTV(tv.uri.removeprefix("appletv:"))
    assert box.list_apps() == tv.apps
    box.launch_app("Films")
    assert tv.launched == ["com.example.films"]
    for text in [AWKWARD_TEXT, ""]:
        box.set_text(text)
        eventually(lambda: tv.text == text)  # noqa: B023
    tv.close_keyboard()
    with pytest.raises(tenfoot.RemoteError, match="no text field has the focus"):
        box.set_text("lost")


@on(appletv)
def test_apple_tv_takes_the_keys_of_stb_tester_packs_and_commands(tv, remote):
    for key in ["KEY_MENU", "KEY_TV", "KEY_PLAYPAUSE", "KEY_PAUSE", "KEY_SLEEP"]:
        remote.press(key, interpress_delay_secs=0)
    assert tv.pressed() == ["Menu", "Home", "PlayPause", "Pause"]
    assert not tv.state.powered_on
    with pytest.raises(tenfoot.RemoteError, match="cannot be held"), remote.pressing("KEY_WAKEUP"):
        pass
    assert not tv.state.powered_on


def converse(tv, *requests):
    """The drivers also serve as `exec:` remotes."""
    command = [sys.executable, "-m", "tenfoot._remotes", *tv.uri.split(":", 1)]
    return run(*command, input="".join(f"{line}\n" for line in requests)).splitlines()


@on(samsungtv, lg)
def test_text_arrives_as_it_was_written(tv):
    found, *rest = converse(tv, "probe", f"text {AWKWARD_TEXT}", "power on")
    assert found in ["ok a Samsung TV", "ok an LG TV OLED55"]
    assert rest == ["ok", "unsupported"]
    assert eventually(lambda: tv.text) == AWKWARD_TEXT


@pytest.mark.slow
@pytest.mark.parametrize("peer", EVERY)
def test_the_keys_that_the_manual_promises_exist(peer):
    with peer(paired=False) as tv:
        [known] = converse(tv, "up KEY_NONSENSE")
    manual = (ROOT / "docs/network-remotes.md").read_text()
    common, _, others = re.search(r"All four take(.*?)\n\n", manual, re.DOTALL)[1].partition("All but")
    row = re.search(rf"^\| `{tv.scheme}` \|.*", manual, re.MULTILINE)[0]
    extra = "" if tv.scheme == "appletv" else f"{others} `KEY_0` `KEY_RED` `KEY_BLUE`"
    keys = re.findall(r"`([A-Z]\w+)`", common + extra + row)
    assert keys and {key.upper() for key in keys} - set(known.split()) == set()


@on(androidtv)
def test_android_tv_keeps_its_own_keyboard(tv):
    assert converse(tv, "probe", "text lost") == ["ok an Android TV, Example Stick", "unsupported"]
    assert not tv.is_keyboard


@on(samsungtv)
def test_samsung_renews_its_token_and_hangs_up_on_the_power_key(tv, remote):
    tv.renews_tokens = True
    remote.press("KEY_POWER")
    eventually(lambda: not clients_of(tv.port))
    remote.press("KEY_UP")
    eventually(lambda: tv.pressed() == ["KEY_POWER", "KEY_UP"])
    assert (tv.prompts, list(stored().values())) == (1, tv.trusted)


@on(samsungtv)
def test_a_web_proxy_is_not_used(tv, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        cli("press", "--control", tv.uri, "KEY_OK")
    assert_pressed(tv, "KEY_OK")


def test_pairing_takes_a_configured_device_and_needs_a_code():
    with appletv(paired=False) as tv:
        write("tenfoot.yaml", f"devices: {{den: {{video: demo, remote: '{tv.uri}'}}}}")
        assert "no code was entered" in cli("pair", "--device", "den", stdin=subprocess.DEVNULL, expect=2)
        cli("pair", "--device", "den", input=f"{tv.pin}\n")
        assert list(stored()) == [tv.uri]


@pytest.mark.slow
def test_ctrl_c_ends_the_prompt_for_a_code():
    with androidtv(paired=False) as tv:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with running([TENFOOT, "pair", tv.uri], **pipes) as process:
            assert process.stdout.read(5) == b"Enter"
            eventually(lambda: "(sleeping)" in Path(f"/proc/{process.pid}/status").read_text())
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
            assert b"Traceback" not in process.stdout.read()
        assert stored() == {}


def test_a_host_name_cannot_leave_the_folder_of_pairings():
    assert "HOST[:PORT]" in cli("pair", "lg:../../escape", expect=2)
    assert not Path(os.environ["XDG_CONFIG_HOME"]).exists()


def test_a_missing_library_names_the_extra(monkeypatch):
    hidden = write("hidden/sitecustomize.py", "import sys; sys.modules['aiowebostv'] = None")
    with lg(paired=False) as tv:
        monkeypatch.setenv("PYTHONPATH", str(hidden.parent.absolute()))
        assert "pip install 'tenfoot[lg]'" in cli("press", "--control", tv.uri, "KEY_OK", expect=2)
        assert "pip install 'tenfoot[lg]'" in tv.pair(expect=2)


def test_a_kasa_plug_is_switched_and_read_back():
    with kasa() as plug:
        cli("power", "on", "--power-outlet", plug.uri)
        assert plug.relays() == [True]
        outlet = tenfoot.pdu(plug.uri)
        assert outlet.get()
        outlet.set(False)
        assert plug.relays() == [False]
    with kasa(port=plug.port) as plug:
        outlet.set(True)
        assert plug.relays() == [True]
    with pytest.raises(tenfoot.PowerError, match="cannot reach the plug"):
        outlet.get()


def test_a_kasa_strip_is_switched_one_outlet_at_a_time():
    with kasa("hs300") as strip:
        assert "give outlet=1 to outlet=6" in cli("power", "on", "--power-outlet", strip.uri, expect=2)
        cli("power", "on", "--power-outlet", f"{strip.uri},outlet=2")
        assert strip.relays() == [False, True, False, False, False, False]


def offline(script):
    """For fixed ports, and for discovery."""
    run(
        OFFLINE,
        sys.executable,
        write("offline.py", script),
        env={**os.environ, "PYTHONPATH": str(ROOT / "tests")},
    )


@pytest.mark.slow
def test_a_kasa_plug_with_an_account_is_found_by_discovery():
    offline("""
        from helpers import cli
        from peers.kasa import kasa

        with kasa(port=9999) as plug:
            output = cli("power", "on", "--power-outlet", "kasa:localhost,username=me@example.com,password=hunter2")
            assert plug.relays() == [True] and "hunter2" not in output
    """)


@pytest.mark.slow
def test_an_apple_tv_is_followed_to_its_new_port():
    offline("""
        import asyncio, os, sys
        import tenfoot
        from peers.appletv import PYATV_SOURCE, appletv

        sys.path.insert(0, str(PYATV_SOURCE))
        from tests import fake_udns

        async def announce(tv):
            dns.loop = dns.loop or asyncio.get_running_loop()
            dns.add_service(fake_udns.airplay_service("Den", "AA:BB:CC:DD:EE:FF"))
            dns.add_service(fake_udns.companion_service("Den", port=tv.port))
            if not dns.server:
                await dns.start()

        dns = fake_udns.FakeUdns(None)
        with appletv(paired=False) as before, appletv(paired=False) as after:
            before.call(announce(before))
            os.environ["PYATV_UDNS_PORT"] = str(dns.port)
            before.pair("appletv:localhost")
            remote = tenfoot.Device(control="appletv:localhost")
            remote.press("KEY_UP")
            before.switch_off()
            after.call(announce(after))
            remote.press("KEY_OK")
            assert (before.pressed(), after.pressed()) == (["Up"], ["Select"])
    """)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheme", "port", "written"),
    [
        ("androidtv", 6466, ""),
        ("samsungtv", 8002, ""),
        ("samsungtv", 8001, ":8001"),
        ("lg", 3000, ""),
        ("lg", 3001, ""),
    ],
)
def test_the_usual_ports(scheme, port, written):
    offline(f"""
        from helpers import cli
        from peers.processes import eventually
        from peers.{scheme} import {scheme}

        with {scheme}(paired=False, port={port}) as tv:
            tv.pair("{scheme}:localhost{written}")
            cli("press", "--control", "{scheme}:localhost{written}", "KEY_OK")
            assert eventually(tv.pressed) == [tv.names["KEY_OK"]] and tv.prompts == 1
    """)
