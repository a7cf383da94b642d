"""The example pack for Kodi, against the real thing."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from helpers import OFFLINE, ROOT, TENFOOT, events, run, write

WITH_KODI = [OFFLINE, sys.executable, ROOT / "tests/peers/kodi.py"]

# A run can only succeed through the daemon, because it has no DISPLAY of its own.
THROUGH_THE_DAEMON = f"""
    mkfifo ready
    {TENFOOT} serve --listen 127.0.0.1:0 >ready &
    read announcement <ready
    env -u DISPLAY {sys.executable} -m pytest --device kodi --tenfoot-results results tests/test_kodi.py
    status=$?
    kill $!
    exit $status
"""


@pytest.fixture(autouse=True)
def pack(tmp_path):
    shutil.copytree(
        ROOT / "page-objects/kodi", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("results")
    )


def check_results():
    results = [json.loads(path.read_text()) for path in Path("results").glob("*/result.json")]
    assert [result["outcome"] for result in results] == ["passed"] * 3
    for trace in Path("results").glob("*/trace.jsonl"):
        assert {"key", "match", "ocr"} <= {event["event"] for event in events(trace)}


def test_in_process():
    run(*WITH_KODI, TENFOOT, "run", "--results", "results", "tests/test_kodi.py", timeout=400)
    check_results()


@pytest.mark.slow
def test_the_keyboard():
    assert "1 passed" in run(*WITH_KODI, TENFOOT, "run", "tests/test_keyboard.py", timeout=400)


@pytest.mark.slow
def test_through_the_daemon():
    run(*WITH_KODI, "sh", "-c", THROUGH_THE_DAEMON, timeout=400)
    check_results()


def test_held_keys_repeat_with_both_remotes():
    write(
        "tests/hold.py",
        """
        import tenfoot
        from kodi_pages import Home

        for control, key, start, end in [
            ("kodi:127.0.0.1", "KEY_DOWN", "Movies", "Weather"),
            ("x11:", "KEY_UP", "Weather", "Movies"),
        ]:
            with tenfoot.Device(control=control) as kodi, kodi.as_default():
                assert tenfoot.wait_until(lambda: Home().selection == start, 30)
                with tenfoot.pressing(key):
                    assert tenfoot.wait_until(lambda: Home().selection == end, 30)
        """,
    )
    run(*WITH_KODI, sys.executable, "tests/hold.py", timeout=400)


@pytest.mark.slow
@pytest.mark.parametrize("attempt", range(20))
@pytest.mark.parametrize("suite", [test_in_process, test_through_the_daemon])
def test_it_passes_every_time(suite, attempt):
    suite()
