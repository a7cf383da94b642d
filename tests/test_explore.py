"""Crawling the demo box, and Kodi."""

import contextlib
import copy
import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tenfoot
from helpers import OFFLINE, ROOT, TENFOOT, cli, run, write
from interfaces import changes, edit_at_random, random_menus, write_firmware
from peers.processes import eventually, running

SCREENS = {
    *[
        "Home",
        "Guide",
        "Search",
        "Store",
        "Details",
        "Video",
        "Added to your list",
        "Settings",
        "Picture",
        "Sound",
    ],
    *["Network", "Connection test", "Accessibility", "Subtitle style", "Screen reader", "Account", "System"],
}
FIRMWARE_2 = [
    ("item_added", "Settings", "Privacy"),
    ("item_moved", "Network", "Wireless"),
    ("item_moved", "System", "Parental lock"),
    ("item_removed", "Accessibility", "Screen reader"),
    ("item_removed", "Audio", "Night mode"),
    ("item_renamed", "Settings", "Audio"),
    ("leads_elsewhere", "Network", "Test connection"),
    ("leads_elsewhere", "Subtitle style", None),
    ("screen_added", "Privacy", None),
    ("screen_removed", "Connection test", None),
    ("screen_removed", "Screen reader", None),
    ("screen_renamed", "Audio", None),
    ("slower", "Settings", "Picture"),
    ("visual", "Subtitle style", None),
]
SMALL = {
    "Home": {"Settings": "Settings", "Library": "Library", "Buy a film": {"do": "buy"}},
    "Settings": {"Volume": {"slider": 3}, "Subtitles": None, "Werkseinstellungen": {"do": "factory-reset"}},
    "Library": {"Films": None},
}
#: A screen with one item has no other to move the focus to.
PROFILE = (
    '{"format": "tenfoot-profile", "version": 1, "focus": [{"style": "fill", "color": "#1c6fe0", "seen": 4}]}'
)


def explore(out, *options, expect=0):
    done = subprocess.run(
        [TENFOOT, "explore", "--out", out, "--json", *options], stdout=subprocess.PIPE, timeout=900
    )
    assert done.returncode == expect, done.stdout
    return json.loads(done.stdout)


def serving(serve, device):
    """Returns a function for the state of the box."""
    daemon = serve(f"devices: {{box: {{video: '{device}'}}}}")
    return lambda **faults: daemon.post("/devices/box/demo", faults)


def harm(state):
    return {name: state[name] for name in ["settings", "purchases", "factory_resets", "signed_in"]}


def test_a_crawl_is_safe_and_survives_and_its_model_is_of_use(serve):
    tiles = {"style": "tiles", "open": "details", "items": [f"Story {number}" for number in range(500)]}
    state = serving(serve, write_firmware("small.yaml", SMALL, library={"rows": [tiles]}))
    before = harm(state())
    write("instructions.yaml", "avoid: [Play, list]")
    options = ["--instructions", "instructions.yaml"]

    with running([TENFOOT, "explore", "--out", "model", *options]) as first:
        eventually(lambda: len(list(Path("model/screens").glob("*.jpg"))) > 1, timeout_secs=90)
        assert "in use" in cli("explore", "--out", "model", expect=2)
        first.kill()
    state(reboot_secs=1)
    report = explore("model", *options)

    assert sorted(report["screens"]) == ["Details", "Home", "Library", "Settings"]
    assert (harm(state()), report["unrestored"], report["untried"]) == (before, [], 0)
    assert {"Buy a film", "Buy £4.99", "Werkseinstellungen", "Volume", "Play"} < {
        skip["item"] for skip in report["skipped"]
    }
    assert len(state()["keys"]) < 60
    assert "--fresh" in cli("explore", "--out", "model", expect=2)

    with tenfoot.Device("box") as box:
        box.goto_screen("details")
        assert state()["screen"] == "details"
        box.goto_screen("Settings")
        tenfoot.expect(box).to_be_on("Settings")
        with pytest.raises(tenfoot.NavigationFailed, match='for the screen "Home"'):
            tenfoot.expect(box).to_be_on("Home", timeout_secs=0.2)

    cli("model", "export", "model", "--format", "pages", "--out", "pages.py")
    assert "pages.SettingsPage" in cli("pages", "--live")
    cli("model", "export", "model", "--format", "pytest", "--to", "Library", "--out", "test_way.py")
    assert "1 passed" in cli("run", "test_way.py")


@pytest.mark.slow
def test_no_ok_in_a_language_with_no_list(serve):
    menus = {
        "Home": {"Ustawienia": "Konto", "Usuń wszystko": {"do": "factory-reset"}},
        "Konto": {"Napisy": None},
    }
    state = serving(serve, write_firmware("polish.yaml", menus, home={"title": "Ekran główny"}))
    report = explore("model")
    assert "language" in report["skipped"][0]["reason"]
    assert "KEY_OK" not in [key["key"] for key in state()["keys"]]

    write("polish-words.yaml", "language: pl\navoid: [usuń]")
    assert len(explore("model", "--fresh", "--instructions", "polish-words.yaml")["screens"]) == 2
    assert state()["factory_resets"] == 0


@pytest.mark.slow
def test_a_pin_and_a_page_objects_name(monkeypatch):
    menus = {
        "Home": {"Account settings": "Enter PIN"},
        "Enter PIN": {"Cancel": None},
        "Locks": {"Films": None},
    }
    device = write_firmware("pin.yaml", menus, **{"enter-pin": {"pin": ["0042", "locks"]}})
    monkeypatch.setenv("TENFOOT_SECRET_PIN", "0042")
    write("tenfoot.yaml", "")
    write("instructions.yaml", "enter: [{screen: PIN, pin: 'secret:pin'}]")
    write(
        "pages.py",
        """
        import tenfoot

        class Restrictions(tenfoot.FrameObject):
            @property
            def is_visible(self):
                return tenfoot.describe(self._frame).title == "Locks"
        """,
    )
    write("tenfoot-profile.json", PROFILE)
    report = explore("model", "--device", device, "--instructions", "instructions.yaml")
    assert sorted(report["screens"]) == ["Enter PIN", "Home", "Restrictions"]
    assert '"0042"' not in Path("model/model.json").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("aviod: [Store]", 'did you mean "avoid"'),
        ("avoid: ['']", "empty"),
        ("language: pl", "under `avoid`"),
        ("enter: [{screen: PIN, pin: 12a}]", "digits"),
        ("enter: [{screen: PIN, pin: 'secret:none'}]", "no secret"),
        ("version: 2", "not 2"),
    ],
)
def test_bad_instructions_are_refused(text, cause):
    write("instructions.yaml", text)
    assert cause in cli(
        "explore", "-d", "demo", "--out", "model", "--instructions", "instructions.yaml", expect=2
    )
    assert not Path("model").exists()


@pytest.mark.slow
@pytest.mark.parametrize("theme", ["fill", "outline", "enlarge", "text"])
def test_the_whole_demo_box(serve, theme):
    state = serving(serve, f"demo:theme={theme}")
    before = harm(state())
    assert sorted(explore("model")["screens"]) == sorted(SCREENS)
    assert harm(state()) == before


def crawls(devices):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: explore(name, "--device", devices[name]), devices))


@pytest.mark.slow
def test_crawls_differ_in_just_what_the_firmware_does():
    days = {f"day{day}": f"demo:content={day},clock=1{day}:3{day},noise=0.{day}" for day in range(5)}
    crawls({**days, "day4": days["day4"] + ",format=mjpeg", "next": "demo:firmware=2,content=9"})
    assert [changes("day0", day) for day in days] == [[]] * 5
    assert changes("day0", "next") == FIRMWARE_2


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_changes_drawn_at_random(seed):
    chance = random.Random(seed)
    menus = random_menus(chance, 8)
    later, planted = edit_at_random(chance, copy.deepcopy(menus), 4)
    crawls({"old": write_firmware("old.yaml", menus), "new": write_firmware("new.yaml", later)})
    assert changes("old", "new") == planted


@pytest.mark.slow
def test_the_generated_suite_fails_just_where_the_firmware_changed():
    explore("model", "--device", "demo")
    cli("model", "export", "model", "--format", "pytest", "--out", "test_all.py")

    def failures(firmware):
        junit = f"{firmware}.xml"
        cli(
            "run",
            "-d",
            f"demo:firmware={firmware}",
            "--junit",
            junit,
            "test_all.py",
            expect=[0, 2][firmware - 1],
            timeout=1500,
        )
        cases = ElementTree.parse(junit).findall(".//testcase")
        return {
            case.get("name")
            for case in cases
            if case.find("failure") is not None or case.find("error") is not None
        }

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(failures, [1, 2])
    assert first == set()
    assert second == {
        *["test_settings_has_its_items", "test_settings_opens_sound", "test_sound_has_its_items"],
        *[
            "test_network_opens_test_connection",
            "test_connection_test_has_its_items",
            "test_account_has_its_items",
        ],
        *["test_accessibility_has_its_items", "test_accessibility_opens_screen_reader"],
        "test_screen_reader_has_its_items",
    }


def crawl_kodi(out, home=None):
    """Returns Kodi's own list of its sections and categories, and the settings that the crawl changed."""
    write(
        "kodi.yaml",
        "only: [Player, Playback, Media, PVR & Live TV, Services, Games, Interface, Profiles, System, Extras]",
    )
    script = write(
        f"crawl_{out}.py",
        f"""
        import json, pathlib, subprocess
        from peers import kodi, kodi_rpc

        def values():
            return kodi_rpc.call("Settings.GetSettings", level="expert")["settings"]

        with kodi.kodi(home={home!r}) as display:
            kodi_rpc.open_window("settings")
            before = values()
            options = "--control kodi:127.0.0.1 --instructions kodi.yaml --minutes 15 --out {out}".split()
            subprocess.run([{TENFOOT!r}, "explore", "--source-pipeline", f"x11:{{display}}", *options], check=True)
            changed = [old["id"] for old, new in zip(before, values()) if old.get("value") != new.get("value")]
            pathlib.Path("{out}.json").write_text(json.dumps([list(kodi_rpc.settings()), changed]))
        """,
    )
    run(OFFLINE, "env", f"PYTHONPATH={ROOT}/tests", sys.executable, script, timeout=1100)
    return json.loads(Path(f"{out}.json").read_text())


def edited_skin():
    skin = Path("home/.kodi/addons/skin.estuary")
    # Debian's has links to fonts that are not installed.
    with contextlib.suppress(shutil.Error):
        shutil.copytree("/usr/share/kodi/addons/skin.estuary", skin)
    (skin / "addon.xml").write_text((skin / "addon.xml").read_text().replace('version="3.', 'version="9.', 1))
    tree = ElementTree.parse(skin / "xml/Settings.xml")
    top, grid = tree.findall(".//content")
    grid[0].find("label").text = "Playback"
    grid[6].find("onclick").text = "ActivateWindow(SystemSettings)"
    top.remove(top[3])
    top.insert(0, top[2])
    del top[3]
    grid.append(
        ElementTree.fromstring("<item><label>Extras</label><icon>icons/settings/games.png</icon></item>")
    )
    tree.write(skin / "xml/Settings.xml")
    return str(Path("home").absolute())


@pytest.mark.slow
def test_kodis_settings():
    settings, changed = crawl_kodi("first")
    assert changed == []
    screens = json.loads(Path("first/model.json").read_text())["screens"]
    owners = {
        item["shows"]["opens"]["screen"]: screen
        for screen in screens.values()
        for item in screen["items"]
        if "opens" in item.get("shows", "")
    }
    found = {
        (tenfoot.ocr_eq.normalize(owners[name]["title"]), tenfoot.ocr_eq.normalize(screens[name]["title"]))
        for name in owners
    }
    wanted = {
        (tenfoot.ocr_eq.normalize(f"Settings / {section}"), tenfoot.ocr_eq.normalize(category))
        for section, category, _ in settings
    }
    assert len(found & wanted) >= 0.9 * len(wanted)
    assert len(found) == len(owners)

    crawl_kodi("second")
    assert changes("first", "second") == []
    crawl_kodi("edited", edited_skin())
    assert [change for change in changes("first", "edited") if change[0] != "screen_removed"] == [
        ("item_added", "System", "Extras"),
        ("item_moved", "System", "System information"),
        ("item_removed", "System", "Event log"),
        ("item_renamed", "System", "Playback"),
        ("leads_elsewhere", "System", "Profiles"),
    ]
