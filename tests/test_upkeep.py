"""A daemon that is left alone for days: health checks, reloading, metrics, logs and its token."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

import tenfoot
from helpers import cli, write
from peers.lab import SMALL, junit_cases, results_in
from peers.processes import eventually

IMPATIENT = "health: {patience_secs: 2.5}\n"


def config(*names, more=""):
    return "devices:\n" + "".join(f"  {name}: {{video: '{SMALL}'}}\n" for name in names) + more


def metrics(daemon):
    families = text_string_to_metric_families(daemon.get("/metrics").decode())
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def test_a_free_device_that_stays_unwell_is_power_cycled_or_else_taken_out_but_never_a_leased_one(serve):
    daemon = serve(config("asleep", "unplugged", "leased", "off", more=IMPATIENT))

    def health(name):
        return daemon.get(f"/devices/{name}")

    daemon.post("/devices/asleep/press", {"key": "KEY_POWER"})
    daemon.post("/devices/unplugged/demo", {"signal": False})
    daemon.post("/devices/off/power", {"on": False})
    with tenfoot.Device("leased") as leased:
        leased.press("KEY_POWER")
        eventually(lambda: health("unplugged")["service"] == "out", 60)
        assert (leased.health()["counts"]["power_cycles"], leased.health()["service"]) == (0, "unwell")
    assert health("unplugged")["problem"] == "it sends no signal, even after a power cycle"
    assert (
        eventually(lambda: health("asleep")["service"] == "ready")
        and health("asleep")["counts"]["power_cycles"] == 1
    )
    assert (health("off")["service"], daemon.get("/devices/off/power")["on"]) == ("out", False)
    assert not daemon.get("/health")["ok"]
    assert metrics(daemon)["tenfoot_device_in_service", "unplugged"] == 0

    write("test_it.py", "def test_it(): pass")
    assert "out of service: it sends no signal" in cli("run", "--devices", "unplugged", expect=2)
    daemon.post("/devices/unplugged/demo", {"signal": True})
    eventually(lambda: health("unplugged")["service"] == "ready")


def test_a_device_that_breaks_does_not_eat_the_queue(serve):
    serve(config("a", "b"))
    write(
        "test_it.py",
        """
        import time, pytest

        @pytest.mark.parametrize("n", range(8))
        def test_it(device, n):
            if device.name == "a":
                device.demo.set(card=False)
                device.wait_until(lambda: device.health()["video"]["status"] == "failed")
            time.sleep(0.2)
        """,
    )
    cli("run", "--devices", "all", "--results", "evidence")
    assert sorted(result["devices"][0] for result in results_in()) == ["a", *"b" * 7]


def test_a_reload_disturbs_neither_other_devices_nor_one_in_use(serve):
    daemon = serve(config("same", "gone", "busy"))
    with tenfoot.Device("same") as same, tenfoot.Device("busy") as busy:
        same.press("KEY_EPG")
        write("tenfoot.yaml", config("same", "new") + f"  busy: {{video: '{SMALL}', tags: [changed]}}\n")
        assert daemon.post("/reload") == {"opened": ["new"], "closed": ["gone"], "waiting": ["busy"]}
        busy.press("KEY_EPG")
        busy.close()
        eventually(lambda: daemon.get("/devices/busy")["tags"] == ["changed"])
        same.press("KEY_DOWN")
        assert (same.demo.state().screen, same.health()["video"]["reconnects"]) == ("guide", 0)
    cli("press", "--device", "new", "KEY_EPG")
    assert daemon.post("/devices/new/demo")["screen"] == "guide"
    assert daemon.post("/devices/new/tools/release")

    write("tenfoot.yaml", "devices: [")
    assert "tenfoot.yaml" in daemon.post("/reload", expect=400)["error"]
    write("tenfoot.yaml", config("same"))
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: [device["name"] for device in daemon.get("/devices")] == ["same"])


def test_sigterm_releases_keys_and_the_log_can_be_json(serve):
    environment = {**os.environ, "TENFOOT_LOG_FORMAT": "json"}
    daemon = serve(
        f"devices: {{box: {{video: '{SMALL}', remote: 'file:keys.txt'}}}}",
        env=environment,
        stderr=subprocess.PIPE,
    )
    with daemon.open("POST", "/devices/box/lease", {"holder": 'a "quoted" name'}) as lease:
        token = json.loads(lease.readline())["token"]
        daemon.post("/devices/box/keydown", {"key": "KEY_UP"}, headers={"Tenfoot-Lease": token})
        assert metrics(daemon)["tenfoot_device_held_keys", "box"] == 1
        daemon.process.terminate()
        assert daemon.process.wait(10) == 0
    with open("keys.txt") as keys:
        assert len(keys.read().splitlines()) == 2
    log = [json.loads(line) for line in daemon.process.stderr]
    assert {"message": "leased", "device": "box", "holder": 'a "quoted" name'}.items() <= next(
        line for line in log if "holder" in line
    ).items()
    assert log[-1]["message"] == "stopped"


def test_every_route_refuses_a_request_without_the_token(serve):
    daemon = serve(env={**os.environ, "TENFOOT_TOKEN": "open-sesame"})
    document = daemon.get("/openapi.json", headers={"Authorization": "Bearer open-sesame"})
    routes = [
        (method.upper(), re.sub(r"\{\w+}", "box", path))
        for path, methods in document["paths"].items()
        for method in methods
    ]
    assert len(routes) > 40
    for method, path in [*routes, ("GET", "/api/v1/../../metrics"), ("POST", "/api/v1/../../mcp")]:
        for headers in [{}, {"Authorization": "Bearer open"}]:
            daemon.call(method, path.removeprefix("/api/v1"), {}, headers, expect=401)


def test_a_measurement_reaches_json_junit_and_prometheus(serve):
    daemon = serve(config("box"))
    name = 'zap "time" <a>\\'
    write(
        "test_it.py",
        f"import tenfoot\ndef test_it():\n    for value in [1, 2.5, 4]: tenfoot.measure({name!r}, value)",
    )
    cli("run", "--junit", "junit.xml", "--tag", "build=7")
    assert results_in(next(Path("results").glob("2*")))[0]["measurements"] == {name: [1, 2.5, 4]}
    properties = junit_cases()[0].iter("property")
    assert [float(one.get("value")) for one in properties if one.get("name") == f"measurement.{name}"] == [
        1,
        2.5,
        4,
    ]
    assert metrics(daemon)["tenfoot_measurement", name, "7", "0.5"] == 2.5
    for wrong in [("", 1), ("a", float("nan")), ("a", "1"), ("a\nb", 1)]:
        with pytest.raises(ValueError):
            tenfoot.measure(*wrong)
