"""`tenfoot pages`, `detect_pages` and `tenfoot check`."""

import json
import sys
from pathlib import Path

import numpy
import pytest

import tenfoot
from helpers import cli, noise, run, write

PAGES = """
    import os, stbt
    from .base import Base as Parent
    print("noise on standard output")

    class Bright(Parent):
        @property
        def is_visible(self):
            return self.level > 100

        def open(self, name, wait=True): ...

    class Dark(Parent):
        @property
        def is_visible(self):
            return stbt.get_frame().max() < 100 if os.environ.get("WORKER") else self.level < 100
"""
BROKEN = """
    import stbt

    class Raises(stbt.FrameObject):
        @property
        def is_visible(self):
            return 1 / 0

    class Hangs(stbt.FrameObject):
        @property
        def is_visible(self):
            while True:
                pass

    class Presses(stbt.FrameObject):
        @property
        def is_visible(self):
            return stbt.press("KEY_OK")
"""


@pytest.fixture
def pack(monkeypatch):
    write(".stbt.conf", "")
    write(
        "tests/base.py",
        "import stbt\nclass Base(stbt.FrameObject):\n    level = property(lambda self: int(self._frame.max()))",
    )
    write("tests/pages.py", PAGES)
    write("tests/script.py", "raise SystemExit('a script must not be imported')")
    Path("selftest/screenshots/menu").mkdir(parents=True)
    for name, level in [("menu/bright", 200), ("dark", 10)]:
        tenfoot.save_frame(
            numpy.full((9, 9, 3), level, dtype=numpy.uint8), f"selftest/screenshots/{name}.png"
        )
    monkeypatch.setenv("WORKER", "1")


def test_listing_and_looking(pack):
    assert "tests.pages.Bright (tests/pages.py:5)\n    level\n    open(name, wait=True)\n" in cli("pages")
    assert "dark.png:\n  tests.pages.Dark\n    level = 10\n" in cli("pages", "selftest/screenshots/dark.png")
    live = json.loads(cli("pages", "--json", "--device", "demo").splitlines()[-1])["screenshots"]
    assert list(live["the live screen"]) == ["tests.pages.Bright"]


def test_the_snapshot_catches_a_change(pack):
    assert "--update" in cli("pages", "--check", expect=2)
    cli("pages", "--update")
    assert "as approved. Screenshots: 2." in cli("pages", "--check")
    write("tests/base.py", Path("tests/base.py").read_text().replace("max())", "max()) // 10"))
    output = cli("pages", "--check", expect=1)
    assert "dark.png: tests.pages.Dark.level was 10, and is 1" in output
    assert "menu/bright.png: tests.pages.Bright is no longer visible" in output


def test_broken_page_objects_do_not_stop_the_others(pack):
    write(
        "tests/a_broken.py",
        BROKEN
        + "\n    class Exits(Raises):\n        is_visible = property(lambda self: __import__('os')._exit(3))",
    )
    write("tests/b_import.py", "import stbt, nowhere\nclass Page(stbt.FrameObject): pass")
    report = json.loads(cli("pages", "--json", "--timeout-secs", "3", "--update", expect=2).splitlines()[-1])
    assert report["screenshots"]["dark.png"] == {"tests.pages.Dark": {"level": 10}}
    causes = {problem["name"].rpartition(".")[2]: problem["cause"] for problem in report["problems"]}
    for name, cause in {
        "Raises": "ZeroDivisionError",
        "Hangs": "hung",
        "Presses": "cannot use",
        "Exits": "ended",
        "py": "nowhere",
    }.items():
        assert cause in causes[name]
    assert not Path("selftest/pages.json").exists()


def test_detect_pages(pack, monkeypatch):
    monkeypatch.delenv("WORKER")
    write("tests/a_broken.py", BROKEN)
    write(
        "detect.py",
        """
        import stbt
        from tests.pages import Bright, Dark
        assert [type(page) for page in stbt.detect_pages()] == [Bright]
        assert list(stbt.detect_pages(candidates=[Dark])) == []
        assert stbt.default_device().demo.state().keys == []
        """,
    )
    output = cli("run", "--device", "demo", "detect.py")
    for expected in ["Raises raised", "Hangs hung", "Presses raised"]:
        assert expected in output


def test_check_lists_what_will_not_run():
    write(
        ".stbt.conf",
        "[test_pack]\nstbt_version = 34\n[global]\nsource_pipeline = /dev/video9\ncontrol = roku:192.0.2.1\n[match]\nmatch_treshold = 1",
    )
    write("tests/old.py", "print 'hello'")
    write(
        "tests/epg.py",
        """
        import stbt_core as stbt, not_installed
        from stbt import wait_for_mach, play_audio_file
        LOGO = "images/lgo.png"
        def test_it(unknown):
            stbt.press("KEY_DWON")
            stbt.match(LOGO)
            stbt.wait_for_match("images/logo.png", timeout=3)
            stbt.ocr(lang="eng+xyz", mode=stbt.OcrMode.ONE_LINE)
            stbt.match("images/wide.png")
            stbt.press_and_wait("KEY_OK", mask="images/logo.png")
            stbt.match("images/cut.png")
            stbt.match("images/flat.png")
            stbt.match(unknown), stbt.press(f"KEY_{unknown}"), stbt.save_frame(unknown, "new.png")
        """,
    )
    write("tests/images/cut.png", "")
    for name, image in [
        ("logo", noise(1, 20, 20)),
        ("wide", noise(1, 20, 1920)),
        ("flat", noise(1, 9, 9) * 0),
    ]:
        tenfoot.save_frame(image, f"tests/images/{name}.png")
    findings = json.loads(cli("check", "--json", expect=1))["findings"]
    expected = [
        (".stbt.conf", 7, "warning", '"match_threshold"'),
        ("tests/epg.py", 1, "error", "not_installed"),
        ("tests/epg.py", 2, "error", "paid edition"),
        ("tests/epg.py", 2, "error", "'wait_for_match'"),
        ("tests/epg.py", 5, "error", '"KEY_DOWN"'),
        ("tests/epg.py", 6, "error", "'logo.png'"),
        ("tests/epg.py", 7, "error", "'timeout_secs'"),
        ("tests/epg.py", 8, "error", "'SINGLE_LINE'"),
        ("tests/epg.py", 8, "error", "tesseract-ocr-xyz"),
        ("tests/epg.py", 9, "error", "must fit in the 1280x720"),
        ("tests/epg.py", 10, "error", "as large as the 1280x720"),
        ("tests/epg.py", 11, "error", "cut.png"),
        ("tests/epg.py", 12, "warning", "flat"),
        ("tests/old.py", 1, "error", "print"),
    ]
    assert [(found["file"], found["line"], found["severity"]) for found in findings] == [
        row[:3] for row in expected
    ]
    for found, row in zip(findings, expected, strict=True):
        assert row[3] in found["message"]


def test_check_knows_a_packs_infrared_keys_and_bad_settings():
    write(
        "config/remote-control/box.lircd.conf",
        "begin codes\n  KEY_SKY 0x01\n  KEY_UP 0x02 # KEY_HELP\nend codes",
    )
    write("test_a.py", "import stbt\nstbt.press('KEY_SKY')\nstbt.press('KEY_HELP')")
    write(".stbt.conf", "[test_pack]\nstbt_version = 27")
    lines = cli("check", expect=1).splitlines()
    assert [line.split(": ")[0] for line in lines[:-1]] == [".stbt.conf:2", "test_a.py:3"]


def test_the_example_pack_is_clean():
    cli("init")
    assert "Errors: 0. Warnings: 0." in cli("check")


@pytest.mark.parametrize(
    "checker", [["mypy"], ["pyright", "--pythonpath", sys.executable]], ids=["mypy", "pyright"]
)
def test_type_checkers_catch_a_misspelt_argument(checker):
    right = """
        import stbt
        import stbt_core
        import tenfoot

        class Menu(stbt.FrameObject):
            @property
            def is_visible(self) -> bool:
                return bool(stbt.match("menu.png", frame=self._frame, region=stbt.Region(0, 0, width=9, height=9)))

        def test_it(device: tenfoot.Device) -> None:
            assert stbt.wait_until(Menu).refresh().is_visible
            stbt.wait_for_match("a.png", timeout_secs=3)
            stbt_core.press_and_wait("KEY_OK", timeout_secs=3, mask=stbt.Region.ALL - stbt.Region(0, 0, 9, 9))
            device.wait_for_motion(timeout_secs=3)
        """
    run(sys.executable, "-m", *checker, write("right.py", right), timeout=300)
    output = run(
        sys.executable,
        "-m",
        *checker,
        write("wrong.py", right.replace("timeout_secs", "timeout_sec")),
        expect=1,
        timeout=300,
    )
    assert "3 errors" in output
