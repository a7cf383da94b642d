"""A daemon under abuse: for half an hour, and from schemathesis."""

import contextlib
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import ROOT, TENFOOT, write
from peers.lab import SMALL, results_in, rig_config
from peers.processes import eventually, running

pytestmark = pytest.mark.slow

SOAK_SECS = 30 * 60
HOLDER = "import tenfoot, time\nwith tenfoot.Device('abused').pressing('KEY_DOWN'):\n    print(flush=True)\n    time.sleep(99)"
SUITE = """
    import time, tenfoot

    def test_keys():
        with tenfoot.pressing("KEY_RIGHT"):
            time.sleep(1)
        tenfoot.press("KEY_HOME")
        assert tenfoot.wait_for_transition_to_end(stable_secs=0.5)

    def test_a_reboot(device):
        device.demo.reboot(secs=0.5)
        time.sleep(1)
        assert tenfoot.wait_until(lambda: tenfoot.get_frame().signal)
"""


def footprint(pid):
    resident = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return resident / 1e6, len(os.listdir(f"/proc/{pid}/fd")), len(os.listdir(f"/proc/{pid}/task"))


def kill_a_holder(daemon, chance):
    with running([sys.executable, "-c", HOLDER], stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        time.sleep(chance.random())
        holder.kill()
    eventually(lambda: not daemon.get("/devices/abused")["holder"])
    assert daemon.post("/devices/abused/demo")["held_key"] is None


def pull_a_cable(daemon, chance):
    cable = chance.choice(["signal", "card"])
    daemon.post("/devices/abused/demo", {cable: False})
    time.sleep(2 * chance.random())
    daemon.post("/devices/abused/demo", {cable: True})
    eventually(lambda: daemon.get("/devices/abused")["video"]["status"] == "ok")


def slow_viewer(daemon, chance):
    """It asks for far more than its connection holds, and reads none of it."""
    viewer = socket.create_connection(("127.0.0.1", daemon.port))
    path = f"/api/v1/devices/{chance.choice(['abused', 'busy'])}/{chance.choice(['live.jpg', 'frame'])}"
    viewer.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 20)
    return viewer


def test_a_soak_leaves_no_key_stuck_and_nothing_grown(serve):
    with open("log", "w") as log:
        daemon = serve(rig_config({"abused": [], "busy": []}), stderr=log)
    write("test_pack.py", SUITE)
    chance, samples, viewers, end = random.Random(1), [], [], time.monotonic() + SOAK_SECS
    command = [TENFOOT, "run", "--devices", "busy", "--soak", SOAK_SECS, "--results", "evidence"]
    with running(command, stdout=subprocess.DEVNULL) as suite, contextlib.ExitStack() as connections:
        while time.monotonic() < end:
            chance.choice([kill_a_holder, pull_a_cable])(daemon, chance)
            viewers.append(connections.enter_context(slow_viewer(daemon, chance)))
            if len(viewers) > 5:
                viewers.pop(0).close()
            time.sleep(2)
            samples.append((*footprint(daemon.process.pid), *footprint(suite.pid)))
        assert suite.wait(60) == 0

    fifth = len(samples) // 5
    names = [f"{process}'s {what}" for process in ["daemon", "runner"] for what in ["MB", "files", "threads"]]
    print(len(samples), "faults,", len(results_in()), "tests")
    for name, values in zip(names, zip(*samples, strict=True), strict=True):
        early, late = statistics.median(values[fifth : 2 * fifth]), statistics.median(values[-fifth:])
        print(f"{name}: {early:.0f}, then {late:.0f}")
        assert late <= early * 1.1 + 3, name
    assert not any(device["held_keys"] for device in daemon.get("/devices"))


def test_schemathesis_gets_no_server_error(serve):
    with open("log", "w") as log:
        environment = {**os.environ, "TENFOOT_LOG_FORMAT": "json"}
        daemon = serve(
            f"devices: {{box: {{video: '{SMALL}', interpress_delay_secs: 0}}}}", env=environment, stderr=log
        )
    write("schemathesis.toml", '[parameters]\n"path.name" = "box"\n')
    command = [ROOT / "target/schemathesis/bin/st", "run", f"{daemon.url}/openapi.json", "--seed", 1]
    command += ["--checks", "not_a_server_error", "--max-examples", 60, "--request-timeout", 2]
    command += ["--phases", "coverage,fuzzing", "--suppress-health-check", "all", "--continue-on-failure"]
    # The demo box's faults come last, since a card that is unplugged rightly gives 503.
    for part in ["--exclude-path-regex", "--include-path-regex"]:
        done = subprocess.run(list(map(str, [*command, part, "/demo$"])), capture_output=True, text=True)
        print(done.stdout)
        # Leases and waits outlast its patience, which it counts against us.
        assert " generated" in done.stdout and "Server error" not in done.stdout
    lines = map(json.loads, Path("log").read_text().splitlines())
    assert [line for line in lines if line.get("status", 0) >= 500] == []
    assert daemon.get("/health")["version"]
