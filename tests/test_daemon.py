import base64
import io
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import PIL.Image
import pytest
from openapi_spec_validator import validate

import tenfoot
from helpers import GUIDE_TITLE, HOME_TITLE, OFFLINE, TENFOOT, cli, run, write
from peers.lircd import lircd
from peers.processes import eventually, running

OK = {"key": "KEY_OK"}


def test_several_devices_over_plain_http(serve):
    daemon = serve("devices: {one: {video: demo, tags: [uk]}, second box: {video: demo}}")
    assert [(device["name"], device["tags"]) for device in daemon.get("/devices")] == [
        ("one", ["uk"]),
        ("second box", []),
    ]
    assert daemon.post("/devices/one/press", {"key": "KEY_EPG", "hold_secs": None})["key"] == "KEY_EPG"

    guide = {"image": base64.b64encode(Path(GUIDE_TITLE).read_bytes()).decode()}
    found = eventually(lambda: (reply := daemon.post("/devices/one/match", guide))["match"] and reply)
    assert found["region"] == {"x": 56, "y": 24, "width": 190, "height": 56}
    assert not daemon.post("/devices/second%20box/match", guide)["match"]
    title = {"region": {"x": 124, "y": 24, "width": 400, "height": 56}}
    assert daemon.post("/devices/second%20box/ocr", title)["text"] == "Home"
    assert daemon.get("/health")["ok"]


def test_screenshots(serve):
    daemon = serve()
    png = numpy.asarray(PIL.Image.open(io.BytesIO(daemon.get("/devices/box/screenshot.png"))))
    assert numpy.array_equal(png[:, :, ::-1], tenfoot.get_frame())
    jpeg = PIL.Image.open(io.BytesIO(daemon.get("/devices/box/screenshot.jpg?region=10,10,200,100")))
    assert (jpeg.format, jpeg.size) == ("JPEG", (200, 100))


def test_the_openapi_document_is_valid_and_complete(serve):
    document = serve().get("/openapi.json")
    validate(document)
    for path in ["press", "screenshot.png", "match", "ocr", "lease"]:
        assert f"/api/v1/devices/{{name}}/{path}" in document["paths"]


def test_bad_requests_name_the_cause_and_the_daemon_lives(serve):
    daemon = serve()
    frame = {"number": 1, "time": 0, "signal": True, "data": "AAAA"}
    size = {"width": 8000, "height": 8000}
    layout = {"format": "YUY2", "size": size, "scaled": size, "planes": [{"offset": 0, "stride": 2**63}]}
    frame["layout"] = {**layout, "colorimetry": {"matrix": "bt709", "range": "full"}}
    for path, body, status, message in [
        ("bax/press", OK, 404, 'did you mean "box"'),
        ("box/press", {"key": "KEY_OKAY"}, 400, 'did you mean "KEY_OK"'),
        ("box/press", {"key": "KEY_OK", "hold_secs": -1}, 400, "0 or more"),
        ("box/press", {"key": "KEY_OK", "hold_secs": 1e9}, 400, "at most 60"),
        ("box/press", {"kye": "KEY_OK"}, 400, "unknown field `kye`"),
        ("box/press", b"[" * 100_000, 400, "JSON"),
        ("box/keydown", OK, 400, "needs a lease"),
        ("box/match", {"image": "/etc/passwd"}, 400, "base64"),
        ("box/match", {"image": "AAAA"}, 400, "not a PNG"),
        (
            "box/ocr",
            {"region": {"x": 2**31 - 1, "y": 0, "width": 2**31 - 1, "height": 5}},
            400,
            "doesn't overlap",
        ),
        ("box/ocr", {"parameters": {"tesseract_config": {"debug_file": "written"}}}, 400, "can name files"),
        (
            "box/wait",
            {"until": {"transition": {"stable_secs": 1}}, "timeout_secs": 1, "first_frame": frame},
            400,
            "cut short",
        ),
        ("box/nothing", OK, 404, "openapi.json"),
    ]:
        assert message in daemon.post(f"/devices/{path}", body, expect=status)["error"]
    assert daemon.post("/devices/box/demo")["keys"] == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "attacker.example"},
        {"Host": "localhost.attacker.example:80"},
        {"Origin": "http://attacker.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
    ids=str,
)
def test_other_sites_are_refused(serve, headers):
    daemon = serve()
    daemon.post("/devices/box/press", OK, headers=headers, expect=403)
    daemon.get("/devices/box/screenshot.png", headers=headers, expect=403)
    own = {"Host": f"localhost:{daemon.port}", "Origin": f"http://localhost:{daemon.port}"}
    assert daemon.post("/devices/box/demo", headers=own)["keys"] == []


def test_other_addresses_need_a_token():
    assert "needs a token" in run(OFFLINE, TENFOOT, "serve", "--listen", "0.0.0.0:0", expect=2)


def test_the_token_is_checked(serve, monkeypatch):
    daemon = serve(env={**os.environ, "TENFOOT_TOKEN": "sesame"})
    daemon.get("/devices", expect=401)
    daemon.get("/openapi.json", headers={"Authorization": "Bearer sesam"}, expect=401)
    monkeypatch.setenv("TENFOOT_URL", daemon.url)
    assert "TENFOOT_TOKEN" in cli("press", "KEY_OK", expect=2)
    monkeypatch.setenv("TENFOOT_TOKEN", "sesame")
    cli("press", "KEY_EPG")
    assert tenfoot.wait_for_match(GUIDE_TITLE)


def test_a_lease_keeps_others_out_but_lets_them_look(serve):
    daemon = serve()
    with tenfoot.Device("box"):
        assert f"process {os.getpid()}" in daemon.post("/devices/box/press", OK, expect=409)["error"]
        daemon.post("/devices/box/press", OK, headers={"Tenfoot-Lease": "guess"}, expect=409)
        daemon.post("/devices/box/demo", {"signal": False}, expect=409)
        with pytest.raises(tenfoot.DeviceBusy):
            tenfoot.Device("box")
        assert tenfoot.Device("box", lease=False).match(HOME_TITLE)
    daemon.post("/devices/box/press", OK)


def test_a_lease_over_http_ends_with_its_connection(serve):
    daemon = serve()
    with daemon.open("POST", "/devices/box/lease", {"holder": "a script"}) as lease:
        ours = {"Tenfoot-Lease": json.loads(lease.readline())["token"]}
        daemon.post("/devices/box/keydown", OK, headers=ours)
        assert daemon.get("/devices/box")["held_keys"] == ["KEY_OK"]
    eventually(lambda: daemon.get("/devices/box")["holder"] is None)
    assert daemon.post("/devices/box/demo")["held_key"] is None
    daemon.post("/devices/box/press", OK, headers=ours, expect=409)


HOLDERS = {
    "pressing": "with tenfoot.pressing('KEY_UP'): time.sleep(60)",
    "hold_secs": "tenfoot.press('KEY_UP', hold_secs=60)",
    "a child has the connection": "with tenfoot.pressing('KEY_UP'): os.fork(); sys.stdin.read()",
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("route", ["socket", "tcp"])
def test_a_killed_test_frees_the_device_and_its_key(serve, monkeypatch, holder, route):
    with lircd() as ir:
        daemon = serve(f"devices: {{box: {{video: demo, remote: '{ir.uri}'}}}}")
        if route == "tcp":
            monkeypatch.setenv("TENFOOT_URL", daemon.url)
        command = [sys.executable, "-c", f"import os, sys, time, tenfoot\n{HOLDERS[holder]}"]
        with running(command, stdin=subprocess.PIPE) as test:
            eventually(lambda: ir.sent().count("repeat") > 2)
            test.kill()
            eventually(lambda: daemon.get("/devices/box")["holder"] is None, timeout_secs=2)
            sent = ir.sent()
            time.sleep(0.4)
            assert ir.sent() == sent
        daemon.post("/devices/box/press", OK)


def test_stopping_the_daemon_releases_a_held_key(serve):
    daemon = serve("devices: {box: {video: demo, remote: 'file:keys'}}")
    with pytest.raises(tenfoot.UITestError, match="daemon at"), tenfoot.pressing("KEY_UP"):
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(20) == 0
    assert Path("keys").read_text() == "Holding KEY_UP\nReleased KEY_UP\n"


def test_frames_come_through_shared_memory_and_equal_those_over_http(serve):
    daemon = serve()
    frame = tenfoot.get_frame()
    descriptors = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
    assert any("memfd:tenfoot" in path for path in descriptors)
    raw = daemon.get("/devices/box/frame")
    assert (raw["layout"]["format"], len(base64.b64decode(raw["data"]))) == ("YUY2", 1280 * 720 * 2)

    # With an empty /proc the memory cannot be opened, as from another host.
    script = "import tenfoot; tenfoot.save_frame(tenfoot.get_frame(), 'far.png'); assert tenfoot.press_and_wait('KEY_EPG')"
    tenfoot.default_device().close()
    run(
        OFFLINE,
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs none /proc && exec "$@"',
        "-",
        sys.executable,
        "-c",
        script,
    )
    assert numpy.array_equal(tenfoot.load_image("far.png"), frame)


def test_another_packs_device_of_the_same_name_is_not_taken(serve, monkeypatch):
    daemon = serve()
    monkeypatch.chdir(write("other/tenfoot.yaml", "devices: {box: {video: 'demo:firmware=2'}}").parent)
    cli("press", "KEY_OK")
    assert daemon.post("/devices/box/demo")["keys"] == []


def test_a_daemon_with_outdated_settings_is_not_used_silently(serve):
    serve()
    write("tenfoot.yaml", "devices: {box: {video: demo, size: 640x360}}")
    assert "send it SIGHUP" in cli("screenshot", expect=2)


def test_a_daemon_that_was_killed_is_forgotten(serve):
    daemon = serve()
    daemon.process.kill()
    daemon.process.wait()
    assert tenfoot.match(HOME_TITLE)


@pytest.mark.parametrize(
    "call",
    [
        "wait_for_match(GUIDE, 600)",
        "press_and_wait('KEY_INFO', timeout_secs=600)",
        "press('KEY_UP', hold_secs=60)",
    ],
)
@pytest.mark.parametrize("route", ["demo", "box"])
def test_ctrl_c_interrupts_any_wait(serve, call, route):
    serve()
    script = write(
        "wait.py",
        f"""
        import os, signal, threading, time, tenfoot
        GUIDE = {GUIDE_TITLE!r}
        device = tenfoot.Device({route!r})
        device.get_frame()
        # The timer can only fire if the wait has released the GIL.
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            device.{call}
        except KeyboardInterrupt:
            assert tenfoot.wait_until(lambda: device.demo.state().held_key is None)
            print("interrupted")
        """,
    )
    assert run(sys.executable, script, timeout=30) == "interrupted\n"
