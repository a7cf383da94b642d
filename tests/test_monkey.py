"""The monkey, on demo boxes with planted faults."""

import json
import subprocess
from pathlib import Path

import pytest

from helpers import TENFOOT, cli, write
from interfaces import write_firmware

HOME = {"Network settings": None, "Factory reset": {"do": "factory-reset"}}


def monkey(device, *options, expect=1):
    command = [TENFOOT, "monkey", "--device", device, "--json", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, timeout=900)
    assert done.returncode == expect, done.stdout
    return json.loads(done.stdout)


def test_a_reboot_is_found_and_written_as_a_test():
    def box(name, item):
        return write_firmware(
            name, {"Home": {**HOME, "Tools": "Tools"}, "Tools": {"Hints": None, "Colours": item}}
        )

    report = monkey(broken := box("broken.yaml", {"do": "restart"}))
    finding = report["finding"]
    assert (finding["fault"], finding["reproduced"]) == ({"kind": "reboot"}, True)
    assert finding["actions"] == [{"select": "Tools"}, {"select": "Colours"}]
    assert Path("test_monkey_1.png").exists()
    cli("run", "--device", broken, report["test"], expect=1)


def test_a_users_check():
    write(
        "checks.py",
        """
        import tenfoot

        def check_spelling(frame):
            assert "Toosl" not in str(tenfoot.describe(frame))
        """,
    )
    device = write_firmware(
        "box.yaml", {"Home": {**HOME, "Tools": "Toosl"}, "Toosl": {"Hints": None, "Tips": None}}
    )
    fault = monkey(device, "--checks", "checks.py", "--save", "test_spelling.py")["finding"]["fault"]
    assert (fault["name"], "checks.py:4" in fault["message"]) == ("check_spelling", True)
    assert "is there already" in monkey(device, "--save", "test_spelling.py", expect=2)["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "item"),
    [
        ("freeze", {"do": "freeze"}),
        ("black_screen", {"do": "black-out"}),
        ("lost_focus", {"do": "lose-focus"}),
        ("error_message", {"dialog": "oops"}),
        ("dead_end", "Trap"),
    ],
)
def test_each_kind_of_fault(kind, item):
    def box(name, item):
        menus = {"Home": {**HOME, "Tools": "Tools"}, "Tools": {"Hints": None, "Colours": item}}
        menus |= {"Trap": {"Red": None, "Blue": None}, "Colours": {"Red": None, "Blue": None}}
        oops = {"title": "Sorry", "text": "Something went wrong.", "buttons": ["OK"]}
        return write_firmware(name, menus, trap={"back": "trap"}, dialogs={"oops": oops})

    report = monkey(broken := box("broken.yaml", item))
    assert (report["finding"]["fault"]["kind"], report["finding"]["reproduced"]) == (kind, True)
    cli("run", "--device", broken, report["test"], expect=1)
    cli("run", "--device", box("mended.yaml", "Colours"), report["test"])


@pytest.mark.slow
def test_a_crash_three_menus_deep():
    menus = {"Subtitle style": {"Dark background": None, "Preview": {"do": "restart"}}}
    finding = monkey(write_firmware("deep.yaml", menus), "--seed", "3")["finding"]
    assert [action["select"] for action in finding["actions"]] == [
        "Settings",
        "Accessibility",
        "Subtitle style",
        "Preview",
    ]
    shortest = len("RRRO DDDO DO DO".replace(" ", ""))
    assert finding["presses"] <= 2 * shortest


@pytest.mark.slow
def test_it_does_no_harm_and_finds_nothing_on_a_sound_box(serve):
    daemon = serve()
    before = daemon.post("/devices/box/demo", {})
    assert monkey("box", "--steps", "100", expect=0)["finding"] is None
    after = daemon.post("/devices/box/demo", {})
    assert all(
        after[name] == before[name] for name in ["settings", "purchases", "factory_resets", "signed_in"]
    )
