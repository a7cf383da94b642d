"""How a suite scales over devices, what each costs a rig, and how quickly a large lab hands out tests."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from evidence import TENFOOT, row, running, tenfoot

PARTS = ["spread", "boxes", "crowd"]
WATCHED_SECS = 60
SUITE = """
import time, pytest, tenfoot

@pytest.mark.parametrize("n", range(60))
def test_it(n):
    assert tenfoot.press_and_wait("KEY_EPG")
    assert tenfoot.press_and_wait("KEY_HOME")
"""


def configure(count, options="", video=True):
    devices = {f"box{number}": {"video": f"demo:clock=20:15{options}"} for number in range(count)}
    Path("tenfoot.yaml").write_text(json.dumps({"devices": devices, "results": {"video": video}}))


def spread():
    Path("test_suite.py").write_text(SUITE)

    def secs(count):
        configure(count)
        began = time.perf_counter()
        tenfoot("run", "--devices", "all", "test_suite.py")
        return time.perf_counter() - began

    one, four = secs(1), secs(4)
    row("60 tests on one device, and on four", f"{one:.1f} s, {four:.1f} s: {one / four:.2f}x", "3.6x")


def usage(pid):
    """Seconds of processor time, and MB with shared pages divided up, of a process and all below it."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    kilobytes = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    parts = [
        (sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(kilobytes) / 1000),
        *map(usage, map(int, children)),
    ]
    return sum(secs for secs, _ in parts), sum(megabytes for _, megabytes in parts)


def boxes(count=8):
    Path("test_suite.py").write_text(SUITE)
    configure(count, video=False)
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with running([TENFOOT, "serve", "--listen", "127.0.0.1:0"], **quiet) as daemon:
        url = daemon.stdout.readline().split()[-1]

        def watch(what, *processes):
            def reading():
                with urllib.request.urlopen(f"{url}/devices") as answer:
                    videos = [device["video"] for device in json.load(answer)]
                frames = [sum(video[name] for video in videos) for name in ["frames", "frames_lost"]]
                return [*frames, *map(sum, zip(*(usage(process.pid) for process in processes), strict=True))]

            time.sleep(10)
            before = reading()
            time.sleep(WATCHED_SECS)
            after = reading()
            frames, lost, secs, _ = (late - early for early, late in zip(before, after, strict=True))
            each = f"{secs / WATCHED_SECS / count:.0%} of a core and {after[3] / count:.0f} MB each"
            row(f"{count} boxes at 720p30, {what}", f"{lost} of {frames} frames lost; {each}", "none lost")

        watch("idle", daemon)
        soak = [TENFOOT, "run", "--devices", "all", "--soak", "1h", "test_suite.py"]
        for what, video in [("each running tests", False), ("and recording them", True)]:
            configure(count, video=video)
            with running(soak, **quiet) as suite:
                watch(what, daemon, suite)


def crowd():
    environment = {**os.environ, "PYO3_PYTHON": sys.executable}
    command = ["cargo", "bench", "--quiet", "--workspace", "--bench", "crowd"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, env=environment, text=True)
    row("500 simulated devices", "; ".join(printed.splitlines()), "100 ms at the 95th")


def run(parts):
    print("| | result | target |\n|---|---|---|", flush=True)
    start = os.getcwd()
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_RUNTIME_DIR"] = folder
            os.chdir(folder)
            globals()[part]()
            os.chdir(start)
