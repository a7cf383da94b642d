"""What a run leaves behind: videos, results, the store and its limits."""

import json
import sqlite3
import time
from pathlib import Path
from xml.etree import ElementTree

import cv2
import pytest

import tenfoot
from helpers import GUIDE_TITLE, cli, events, write


def film(path):
    """Each frame's time in seconds, and its pixels."""
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1000, frame


def stored(query, root="results"):
    with sqlite3.connect(f"{root}/results.db") as store:
        return store.execute(query).fetchall()


def test_a_device_failure_a_broken_test_and_a_rig_fault_are_told_apart():
    write(
        "test_all.py",
        """
        import tenfoot

        def test_device(): assert False
        def test_test(): tenfoot.press("KEY_NONE")
        def test_rig(): tenfoot.Device("demo:", control="error:unplugged").press("KEY_OK")
        def test_fine(): pass
        """,
    )
    output = cli("run", "-d", "demo", "--tag", "build=7", "test_all.py", expect=2)
    report = Path(cli("report", "--junit", "junit.xml").strip())
    assert output.endswith(f"Report: {report.relative_to(Path.cwd())}\n")
    results = json.loads(cli("report", "--json"))
    assert results == json.loads(report.with_name("results.json").read_text())
    assert [result["fault"] for result in results["results"]] == ["device", "test", "rig", None]
    kinds = [
        (found.tag, found.get("type")) for found in ElementTree.parse("junit.xml").findall(".//*[@type]")
    ]
    assert kinds == [("failure", "device"), ("error", "test"), ("error", "rig")]
    assert stored("SELECT outcome, build FROM results ORDER BY id") == [
        (outcome, "7") for outcome in ["failed", "error", "error", "passed"]
    ]
    assert "no results here" in cli("report", "nowhere", expect=2)


def test_the_video_keeps_the_traces_time_through_a_gap():
    write(
        "gap.py",
        f"""
        import time, tenfoot
        box = tenfoot.default_device().demo
        tenfoot.get_frame(); time.sleep(0.6)
        box.set(card=False); time.sleep(1); box.set(card=True)
        tenfoot.wait_until(lambda: tenfoot.default_device().health()["video"]["status"] == "ok")
        tenfoot.press("KEY_EPG")
        tenfoot.wait_for_match({GUIDE_TITLE!r}); time.sleep(1)
        """,
    )
    cli("run", "-d", "demo", "--results", "out", "gap.py")
    times = {
        event["event"]: event["time"]
        for event in map(json.loads, Path("out/gap/trace.jsonl").read_text().splitlines()[1:])
    }
    lenient = tenfoot.MatchParameters(match_threshold=0.97, confirm_method="none")
    shown = next(
        secs
        for secs, frame in film("out/gap/video.webm")
        if tenfoot.match(GUIDE_TITLE, frame, lenient, tenfoot.Region(56, 24, 190, 56))
    )
    assert 0 <= times["video"] + shown - times["key"] < 1


@pytest.mark.parametrize(
    ("secret", "entering"),
    [("bag", "tenfoot.type_text(secret)"), ("8642", "for digit in secret: tenfoot.press(f'KEY_{digit}')")],
)
def test_a_secret_shows_in_no_evidence(monkeypatch, secret, entering):
    monkeypatch.setenv("TENFOOT_SECRET_CODE", secret)
    write(
        "test_it.py",
        f"""
        import time, tenfoot

        def test_it():
            secret = tenfoot.get_config("secrets", "code")
            tenfoot.press_and_settle("KEY_SEARCH")
            {entering}
            time.sleep(1.2)
            tenfoot.press_and_settle("KEY_EPG")
            tenfoot.press_and_settle("KEY_BACK")
            tenfoot.press_and_settle("KEY_SEARCH")
            assert tenfoot.match({GUIDE_TITLE!r})
        """,
    )
    assert "tenfoot.match" in cli("run", "-d", "demo", "--results", "out", "test_it.py", expect=1)
    folder = Path("out/test_it.test_it")
    assert list(folder.glob("*.png")) == []
    assert [
        event["key"]
        for event in events(folder / "trace.jsonl")
        if event["event"] == "key" and event["key"][-1].isdigit()
    ] == []
    frames = [frame for _, frame in film(folder / "video.webm")]
    hidden = next(index for index, frame in enumerate(frames) if frame.max() < 40)
    titles = {
        tenfoot.ocr(frame, tenfoot.Region(110, 24, 300, 56)) for frame in frames[hidden:] if frame.max() >= 40
    }
    assert "Guide" in titles and "Search" not in titles


def test_no_screenshot_catches_a_secrets_screen_as_it_slides_in(monkeypatch):
    monkeypatch.setenv("TENFOOT_SECRET_CODE", "86")
    write(
        "it.py",
        """
        import tenfoot

        tenfoot.press_and_settle("KEY_SEARCH")
        for digit in tenfoot.get_config("secrets", "code"): tenfoot.press(f"KEY_{digit}")
        tenfoot.press_and_wait("KEY_HOME")
        pressed = tenfoot.press("KEY_SEARCH")
        sliding = next(frame for frame in tenfoot.frames(5) if (frame != pressed.frame_before).any())
        raise tenfoot.MatchTimeout(sliding, "nothing.png", 0)
        """,
    )
    assert "MatchTimeout" in cli("run", "-d", "demo", "--results", "out", "it.py", expect=1)
    assert list(Path("out/it").glob("*.png")) == []


def test_old_evidence_is_deleted_and_nothing_else():
    write("test_it.py", "def test_it(): pass")
    write("tenfoot.yaml", "devices: {box: {video: demo}}")
    cli("run")
    [first] = Path("results").glob("*/test_it.test_it")
    mine = write("mine/result.json", "{}")
    with sqlite3.connect("results/results.db") as store:
        store.execute("UPDATE results SET start_time = ?", [time.time() - 31 * 86400])
        store.execute(
            "INSERT INTO results SELECT NULL, test, outcome, 1, 1, '', NULL, '../mine', 1, record FROM results"
        )
    cli("run")
    assert (first.parent.exists(), mine.exists()) == (False, True)
    assert stored("SELECT evidence IS NULL FROM results ORDER BY id") == [(1,), (0,)]

    write("tenfoot.yaml", "devices: {box: {video: demo}}\nresults: {keep_gigabytes: 0.0001}")
    write("test_it.py", "def test_it(): open('big', 'w').write('x' * 200_000)")
    cli("run")
    assert stored("SELECT evidence IS NULL FROM results ORDER BY id") == [(1,), (1,), (0,)]


def test_a_full_disk_changes_no_verdict_and_spoils_nothing():
    write("test_it.py", "def test_it(): pass")
    cli("run", "-d", "demo", "test_it.py")
    write(
        "full.py",
        """
        import resource, tenfoot
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        for key in ["KEY_DOWN", "KEY_UP"]:
            assert tenfoot.press_and_wait(key, stable_secs=0.2)
        """,
    )
    output = cli("run", "-d", "demo", "full.py")
    assert [f"the {what} could not be kept" in output for what in ["video", "trace", "result"]] == [True] * 3
    assert stored("PRAGMA integrity_check") == [("ok",)]
    assert stored("SELECT outcome FROM results ORDER BY id")[0] == ("passed",)
