import json
import sys
from pathlib import Path

import pytest

import tenfoot
from helpers import GUIDE_TITLE, HOME_TITLE, cli, run, write


def test_demo_runs_the_examples_and_says_where_the_results_are():
    output = cli("demo", timeout=300)
    [folder] = Path("results").glob("2*")
    assert "8 passed" in output
    assert output.endswith(f"Results: {folder}\nReport: {folder}/report.html\n")
    assert len(list(folder.glob("*/result.json"))) == 8


def test_init_writes_a_pack_that_works_and_overwrites_nothing():
    write("pack/.gitignore", "*.bak")
    cli("init", "pack")
    assert Path("pack/.gitignore").read_text().splitlines()[:2] == ["*.bak", "/results/"]
    assert "2 passed" in run(sys.executable, "-m", "pytest", "-k", "guide", cwd="pack")

    write("pack/tenfoot.yaml", "# mine")
    assert "nothing was written" in cli("init", "pack", expect=2)
    assert Path("pack/tenfoot.yaml").read_text() == "# mine"


def test_the_commands_share_a_daemons_box(serve):
    serve()
    assert json.loads(cli("press", "KEY_EPG", "--json"))["key"] == "KEY_EPG"
    assert "Found at Region(x=56, y=24" in cli("match", GUIDE_TITLE, "--timeout-secs", "10")
    assert json.loads(cli("match", HOME_TITLE, "--json", expect=1))["match"] is False
    assert cli("ocr", "--region", "124,24,400,56") == "Guide\n"

    cli("screenshot", "title.png", "--region", "124,24,400,56")
    assert tenfoot.load_image("title.png").shape == (56, 400, 3)
    assert json.loads(cli("ocr", "title.png", "--json")) == {"text": "Guide"}
    cli("match", "title.png", "title.png")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["match", "missing.png"], "missing.png: No such file"),
        (["ocr", "--region", "2000,0,5,5"], "doesn't overlap with the 1280x720 frame"),
        (["ocr", "--region", "1,2,3"], "X,Y,WIDTH,HEIGHT"),
        (["screenshot", "shot.gif"], "must end in .png"),
        (["screenshot", "no/such/folder.png"], "No such file"),
        (["press", "KEY_DWON"], 'did you mean "KEY_DOWN"'),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    assert message in cli(*arguments, "--device", "demo", expect=2)


def doctor(*arguments, expect):
    checks = json.loads(cli("doctor", "--json", *arguments, expect=expect))["checks"]
    return {check["stage"]: check for check in checks}


def test_doctor_proves_that_a_press_changes_the_picture():
    checks = doctor("--device", "demo", "--press", "KEY_RIGHT", expect=0)
    assert "1280x720 YUY2" in checks["video"]["detail"]
    assert checks["press"]["detail"].startswith("KEY_RIGHT changed the picture")


def test_doctor_presses_nothing_unasked():
    write("tenfoot.yaml", "devices: {box: {video: demo, remote: 'file:keys'}}")
    assert doctor(expect=0)["remote"]["device"] == "box"
    assert not Path("keys").exists()


@pytest.mark.parametrize(
    ("device", "stage", "message"),
    [
        ("{video: demo, remote: none}", "press", "did not change"),
        ("{video: 'videotestsrc pattern=snow', remote: none}", "press", "moves by itself"),
        ("{video: /dev/video-none, remote: none}", "video", "/dev/video-none"),
        ("{video: demo, remote: 'lirc:./none:tv'}", "remote", "cannot connect"),
        ("{video: nosuchsrc}", "open", "nosuchsrc"),
        ("{vidoe: demo}", "configuration", "tenfoot.yaml:1"),
    ],
)
def test_doctor_names_the_stage_that_fails_and_a_remedy(device, stage, message):
    write("tenfoot.yaml", f"devices: {{box: {device}}}")
    [failed] = [
        check for check in doctor("--press", "KEY_OK", expect=2).values() if check["status"] == "failed"
    ]
    assert failed["stage"] == stage
    assert message in failed["detail"]
    assert failed["remedy"]
