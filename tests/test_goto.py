"""Going to labels, typing and expecting, with no Page Object."""

import json
import sys
import threading
from pathlib import Path

import pytest

import tenfoot
from helpers import OFFLINE, ROOT, TENFOOT, cli, events, menu, run, write


def keys(box):
    return [key["key"] for key in box.demo.state().keys]


def test_select_follows_a_path(box):
    screen = tenfoot.select("settings", "Netw0rk")
    assert (box.demo.state().screen, screen.title) == ("network", "Network")
    assert keys(box) == [*["KEY_RIGHT"] * 3, "KEY_OK", *["KEY_DOWN"] * 2, "KEY_OK"]


def test_goto_scrolls_down_and_along(demo):
    assert tenfoot.goto("Cloud Forest").focus.text == demo.demo.state().focus == "Cloud Forest"
    assert "KEY_OK" not in keys(demo)


@pytest.mark.parametrize(
    "options",
    [
        "drop=0.3,seed=1",
        "double=0.3,seed=2,theme=enlarge",
        pytest.param("restless=1,theme=text", marks=pytest.mark.slow),
        pytest.param("lag=0.7,theme=outline", marks=pytest.mark.slow),
    ],
)
def test_a_box_that_misbehaves(options):
    with tenfoot.Device(f"demo:{options}") as box:
        settings = box.demo.state().settings
        box.goto("Settings")
        box.launch_app("Settings")
        tenfoot.expect(box).to_show("Sound")
        box.goto("System")
        state = box.demo.state()
        assert (state.screen, state.focus, state.settings) == ("settings", "System", settings)


def test_a_missing_label_lists_those_seen_and_moves_no_slider(demo):
    tenfoot.select("Settings", "Picture")
    settings, pressed = demo.demo.state().settings, len(keys(demo))
    with pytest.raises(tenfoot.NavigationFailed, match=r'not found.*nearest first: "Brightness", '):
        tenfoot.select("Bright room")
    assert demo.demo.state().settings == settings
    assert "KEY_OK" not in keys(demo)[pressed:]


def still(frame):
    """A device that shows one picture, and writes its keys to a file."""
    tenfoot.save_frame(frame, "still.png")
    pipeline = "filesrc location=still.png ! pngdec ! imagefreeze is-live=true"
    return tenfoot.Device(source_pipeline=pipeline, control="file:keys.txt")


def test_an_ambiguous_label_names_the_candidates():
    box = still(menu(["Library", "More", "Profiles", "More"], 0, "fill"))
    with box, pytest.raises(tenfoot.NavigationFailed, match=r"ambiguous.*Region\(.*, or .*Region\("):
        box.select("More")


def test_ok_is_not_pressed_on_a_focus_that_never_moves():
    box = still(menu(["Library", "More", "Profiles"], 0, "fill"))
    with box, pytest.raises(tenfoot.NavigationFailed, match="nothing was selected"):
        box.select("Library", timeout_secs=2)
    assert Path("keys.txt").read_text().split() == ["KEY_DOWN"]


@pytest.mark.parametrize("label", ["", " ", "x" * 301])
def test_a_bad_label_is_refused(demo, label):
    with pytest.raises(ValueError, match="1 to 300"):
        tenfoot.goto(label)
    assert keys(demo) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", ["drop=0.15,seed=3,format=mjpeg", "double=0.15,seed=1,theme=outline,restless=1"]
)
def test_typing_is_exact(options):
    with tenfoot.Device(f"demo:{options}") as box:
        box.launch_app("Search")
        box.type_text("Hi a@")
        state = box.demo.state()
        assert state.search_text == "Hi a@"
        assert any(key["dropped"] or key["doubled"] for key in state.keys)


def test_a_missing_character_is_reported_before_any_is_typed(demo):
    tenfoot.launch_app("Search")
    with pytest.raises(tenfoot.NavigationFailed, match="has no 'ж', so nothing was typed"):
        tenfoot.type_text("abж")
    assert demo.demo.state().search_text == ""


def test_expect_waits_and_never_presses(demo):
    threading.Timer(0.5, demo.launch_app, ["Settings"]).start()
    assert tenfoot.expect(demo).to_show("accessibility").title == "Settings"
    tenfoot.expect(demo).to_focus("Picture")
    tenfoot.expect(demo).not_to_show("Net")
    with pytest.raises(tenfoot.NavigationFailed, match=r'(?s)focus to be on "Sound".*Focus: "Picture"'):
        tenfoot.expect(demo).to_focus("Sound", timeout_secs=0.2)
    with pytest.raises(tenfoot.NavigationFailed, match='not to show "Sound"'):
        tenfoot.expect(demo).not_to_show("Sound", timeout_secs=0.2)
    assert keys(demo) == []


def test_the_command_line_and_http(serve):
    daemon = serve()

    def state():
        return daemon.post("/devices/box/demo", {})

    assert json.loads(cli("goto", "--select", "Search", "--json"))["title"] == "Search"
    cli("type", "ab")
    assert state()["search_text"] == "ab"
    assert "Keyboard:" in daemon.post("/devices/box/type", {"text": "c", "clear": True})["text"]
    assert state()["search_text"] == "c"

    daemon.post("/devices/box/press", {"key": "KEY_HOME"})
    assert daemon.post("/devices/box/select", {"labels": ["Settings"]})["title"] == "Settings"
    assert daemon.post("/devices/box/goto", {"label": "Sound"})["focus"]["text"] == "Sound"
    assert daemon.get("/devices/box/describe")["focus"]["confirmed"]
    assert (
        "not found"
        in daemon.post("/devices/box/goto", {"label": "No", "timeout_secs": 0}, expect=422)["error"]
    )
    assert "not found" in cli("goto", "Nothing", "--timeout-secs", "0.5", expect=1)
    with tenfoot.Device("box"):
        daemon.post("/devices/box/goto", {"label": "Picture"}, expect=409)


def test_a_secret_leaves_no_trace(monkeypatch):
    monkeypatch.setenv("TENFOOT_SECRET_PIN", "bhg")
    write(
        "test_secret.py",
        """
        import tenfoot

        def test_it(device):
            tenfoot.launch_app("Search")
            tenfoot.type_text(tenfoot.get_config("secrets", "pin"))
            assert len(device.demo.state().search_text) == 3
        """,
    )
    cli("run", "--device", "demo", "--results", "out", "test_secret.py")
    [trace] = Path("out").glob("*/trace.jsonl")
    assert [event["event"] for event in events(trace)] == ["launch", "concealed"]


@pytest.mark.slow
def test_kodi():
    write(
        "test_it.py",
        """
        import tenfoot
        from peers import kodi_rpc

        def test_it():
            kodi_rpc.open_window("settings")
            tenfoot.expect().to_show("Services", timeout_secs=30)
            tenfoot.select("Services", "AirPlay")
            tenfoot.goto("Enable AirPlay support")
            assert kodi_rpc.focus().startswith("Enable AirPlay support")

            kodi_rpc.open_keyboard()
            tenfoot.type_text("2 C")
            assert kodi_rpc.keyboard_text() == "2 C"
        """,
    )
    config = ROOT / "page-objects/kodi/tenfoot.yaml"
    test = ["env", f"PYTHONPATH={ROOT}/tests", TENFOOT, "run", "--config", config, "test_it.py"]
    assert "1 passed" in run(OFFLINE, sys.executable, ROOT / "tests/peers/kodi.py", *test, timeout=400)
