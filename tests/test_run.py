"""`tenfoot run`, and the pytest plugin."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tenfoot
from helpers import GUIDE_TITLE, HOME_TITLE, TENFOOT, cli, events, run, write
from peers.processes import eventually, running

BODIES = {
    "stbt.press('KEY_OK')": 0,
    "assert 1 == 2": 1,
    "raise stbt.UITestFailure('no')": 1,
    f"stbt.wait_for_match({GUIDE_TITLE!r}, timeout_secs=0)": 1,
    "stbt.press('KEY_NOPE')": 2,
    "1 / 0": 2,
    "stbt.match('missing.png')": 2,
    "def (": 2,
}


def pytest_cli(*arguments, **options):
    return run(sys.executable, "-m", "pytest", *arguments, **options)


@pytest.mark.parametrize(("body", "code"), BODIES.items())
@pytest.mark.parametrize("form", ["script", "function"])
def test_exit_codes_and_junit(form, body, code):
    write(
        "check.py", f"import stbt\n{body}" if form == "script" else f"import stbt\ndef test_it():\n    {body}"
    )
    target = "check.py" if form == "script" else "check.py::test_it"
    cli("run", "--device", "demo", "--junit", "out/junit.xml", target, expect=code)
    verdicts = [child.tag for child in ElementTree.parse("out/junit.xml").find(".//testcase")]
    assert [tag for tag in verdicts if tag != "properties"] == [[], ["failure"], ["error"]][code]


def test_a_script_gets_its_arguments():
    write("lib/helper.py", "NAME = 'helper'")
    write("lib/script.py", "import sys, helper; print(__name__, helper.NAME, sys.argv[1:])")
    assert "__main__ helper ['one', '--two']" in cli("run", "lib/script.py", "one", "--two")


def test_a_file_of_tests_never_passes_by_being_run_as_a_script():
    write("menu.py", "def test_it():\n    assert False")
    assert "1 failed" in cli("run", "menu.py", expect=1)
    write("menu.py", "def test_it():\n    print('called')\ndef main():\n    test_it()\nmain()")
    assert cli("run", "menu.py").startswith("called\n")


def test_a_folder_has_tests_in_files_of_any_name():
    write("pack/epg.py", "def test_one(): pass\ndef check(): assert False")
    write("pack/test_menu.py", "def test_two(): pass")
    write("pack/tool.py", "raise SystemExit('a script must not be imported')")
    assert "2 passed" in cli("run", "pack")
    assert "1 failed" in cli("run", "pack/epg.py::check", expect=1)


@pytest.mark.parametrize("target", ["missing.py", "empty", "test_a.py::test_missing"])
def test_running_nothing_is_not_a_pass(target):
    Path("empty").mkdir()
    write("test_a.py", "def test_a(): pass")
    cli("run", "--junit", "junit.xml", target, expect=2)
    assert ElementTree.parse("junit.xml").find(".//error") is not None


def test_a_broken_rig_outranks_a_failed_test():
    write("test_a.py", "def test_a(): assert False\ndef test_b(): raise OSError")
    cli("run", "test_a.py", expect=2)
    assert "nosuch" in cli("run", "--source-pipeline", "nosuch", "test_a.py::test_a", expect=2)


def test_a_failure_leaves_its_evidence():
    write(
        "test_guide.py",
        f"""
        import tenfoot
        def test_guide():
            tenfoot.press("KEY_INFO")
            assert tenfoot.wait_until(lambda: tenfoot.match({GUIDE_TITLE!r}), 0.3), "<b>\\x00&"
        """,
    )
    for _ in range(2):
        output = cli(
            "run", "--device", "demo", "--results", "out", "--junit", "junit.xml", "test_guide.py", expect=1
        )
    assert sorted(path.name for path in Path("out").glob("test_*")) == [
        "test_guide.test_guide",
        "test_guide.test_guide.2",
    ]
    for expected in [
        "Waited 0.3 s in vain",
        "was not found on demo",
        "Nearest: ",
        "Last key: KEY_INFO",
        "Screenshot: out/",
    ]:
        assert expected in output

    folder = Path("out/test_guide.test_guide")
    assert tenfoot.match(HOME_TITLE, tenfoot.load_image(folder / "screenshot.png"))
    assert json.loads((folder / "trace.jsonl").read_text().splitlines()[0]) == {
        "format": "tenfoot-trace",
        "version": 1,
    }
    assert [(event["event"], event["source"]) for event in events(folder / "trace.jsonl")] == [
        ("key", "test_guide.py:3"),
        ("match", "test_guide.py:4"),
        ("wait_until", "test_guide.py:4"),
    ]
    result = json.loads((folder / "result.json").read_text())
    assert (result["version"], result["outcome"], result["devices"]) == (1, "failed", ["demo"])
    assert "<b>" in ElementTree.parse("junit.xml").find(".//failure").get("message")


def test_a_reboot_and_a_lost_card_are_in_the_trace():
    write(
        "reboot.py",
        f"""
        import tenfoot
        box = tenfoot.default_device()
        box.demo.reboot(1)
        assert tenfoot.wait_until(lambda: tenfoot.get_frame().max() == 0)
        tenfoot.press("KEY_OK")
        tenfoot.wait_for_match({HOME_TITLE!r})
        box.demo.set(card=False)
        tenfoot.wait_for_match({GUIDE_TITLE!r}, timeout_secs=1)
        """,
    )
    assert "NoVideo: no video from demo" in cli(
        "run", "--device", "demo", "--results", "out", "reboot.py", expect=2
    )
    happened = [
        event["event"] for event in sorted(events("out/reboot/trace.jsonl"), key=lambda event: event["time"])
    ]
    assert [name for name in happened if name.startswith(("signal", "capture"))] == [
        "signal_lost",
        "signal_recovered",
        "capture_failed",
    ]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "command", [["run", "hold.py"], ["run", "hold.py::hold"], ["press", "--hold-secs=60", "KEY_UP"]], ids=str
)
def test_an_interrupted_run_releases_its_key(command, ending):
    write(
        "hold.py",
        "import stbt\ndef hold(): stbt.press('KEY_UP', hold_secs=60)\nif __name__ == '__main__': hold()",
    )
    with running(
        [TENFOOT, command[0], "--control", "file:keys", *command[1:]], stdout=subprocess.DEVNULL
    ) as process:
        eventually(lambda: Path("keys").exists())
        process.send_signal(ending)
        assert process.wait(20) == 130
    assert Path("keys").read_text() == "Holding KEY_UP\nReleased KEY_UP\n"


def test_the_plugin_gives_a_fixture_and_hides_its_own_frames():
    write("test_a.py", f"def test_a(device):\n    device.wait_for_match({GUIDE_TITLE!r}, 0.1)")
    output = pytest_cli("--device", "demo:firmware=2", expect=1)
    assert "did not appear on demo within 0.1 s" in output
    assert "tenfoot/_" not in output
    assert len(list(Path("results").glob("*/test_a.test_a/screenshot.png"))) == 1


def test_the_plugin_is_inert_in_other_projects():
    write(
        "conftest.py",
        """
        import pytest
        def pytest_addoption(parser):
            parser.addoption("--device", default="cpu")
        @pytest.fixture
        def device(request):
            return request.config.getoption("--device")
        """,
    )
    write(
        "test_a.py",
        "import sys\ndef test_a(device):\n    assert ('tenfoot' in sys.modules, device) == (False, 'gpu')",
    )
    pytest_cli("--device", "gpu")
    assert "Tenfoot" not in pytest_cli(expect=1)
    assert not Path("results").exists()
