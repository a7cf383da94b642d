"""Power switches, through `tenfoot power` and `pdu`."""

import json
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

import tenfoot
from helpers import HOME_TITLE, TENFOOT, cli, events, write
from peers.outlets import APC, ATEN, RITTAL, ShellyGen1, ShellyGen2, Tasmota, aviosys, snmpd
from peers.processes import eventually, running
from peers.rigs import TINY_VIDEO

PASSWORD = 's3cret &=%+"é#'
AUTH, PRIVACY = "auth_passphrase=s3cret-auth", "priv_passphrase=s3cret-priv"


@pytest.fixture(scope="module")
def agent():
    with snmpd() as peer:
        yield peer


def switches(outlet, state, off, on):
    outlet = tenfoot.pdu(outlet)
    outlet.power_off()
    assert (outlet.get(), state()) == (False, off)
    outlet.power_on()
    assert (outlet.get(), state()) == (True, on)


def refusal(outlet):
    with pytest.raises(tenfoot.PowerError) as raised:
        tenfoot.pdu(outlet).power_off()
    assert "s3cret" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("uri", "oid", "off", "on"),
    [
        ("apc:{}:3", f"{APC}.3", 2, 1),
        ("ATEN:{}:8", f"{ATEN}.9.0", 1, 2),
        ("aten:{}:9", f"{ATEN}.11.0", 1, 2),
        ("rittal:{}:2:s3cret:word", f"{RITTAL}.59", 0, 1),
    ],
)
def test_each_make_has_its_own_numbers(agent, uri, oid, off, on):
    switches(uri.format(agent.address), lambda: agent[oid], off, on)


@pytest.mark.parametrize(
    "login",
    [
        "community=s3cret:word,version=1",
        "community=secret:rack",
        "username=plain",
        f"username=signed,{AUTH}",
        f"username=old,{AUTH},{PRIVACY}",
        f"username=usual,{AUTH},{PRIVACY},auth_protocol=sha,priv_protocol=aes",
        f"username=new,{AUTH},{PRIVACY},auth_protocol=SHA-256,priv_protocol=AES,version=3,community=",
    ],
)
def test_snmp_logins_in_a_uri_and_in_a_packs_section(agent, login, monkeypatch):
    monkeypatch.setenv("TENFOOT_SECRET_RACK", "s3cret:word")
    section = ["[power_outlet rack]", "type=apc", f"address={agent.address}", "outlet=3", *login.split(",")]
    write(".stbt.conf", "\n".join(["[device_under_test]", "power_outlet=rack", *section]))
    for outlet in [f"apc:{agent.address}:3,{login}", "rack", None]:
        switches(outlet, lambda: agent[f"{APC}.3"], 2, 1)


@pytest.mark.parametrize(
    ("rest", "remedy"),
    [
        ("3:s3cret-reader", "may write"),
        ("4", "the outlet's number"),
        ("4,version=2c", "the outlet's number"),
        ("3,username=signed,auth_passphrase=s3cret-wrong", "check the login"),
        (f"3,username=nobody,{AUTH}", "check the login"),
        ("3,username=nobody", "check the login"),
        (f"3,username=usual,{AUTH},auth_protocol=SHA", "login"),
        pytest.param("3:s3cret-wrong", "the community", marks=pytest.mark.slow),
        pytest.param(f"3,username=old,{AUTH},priv_passphrase=s3cret-wrong", "login", marks=pytest.mark.slow),
        pytest.param("7", "it is still on", marks=pytest.mark.slow),
    ],
)
def test_an_snmp_switch_that_does_not_switch_says_why(agent, rest, remedy):
    assert remedy in refusal(f"apc:{agent.address}:{rest}")
    assert agent[f"{APC}.3"] == 1


def test_an_outlet_that_is_changing_is_waited_for(agent):
    agent[f"{ATEN}.9.0"] = 3
    threading.Timer(0.3, agent.__setitem__, [f"{ATEN}.9.0", 2]).start()
    assert tenfoot.pdu(f"aten:{agent.address}:8").get()


@pytest.mark.parametrize(
    ("scheme", "model"), [("shelly", ShellyGen1), ("shelly", ShellyGen2), ("tasmota", Tasmota)]
)
def test_plugs(scheme, model, monkeypatch):
    with model(outlets=1) as plug:
        switches(f"{scheme}:{plug.address}", plug.relays.copy, [False], [True])
        assert "outlet 2" in refusal(f"{scheme}:{plug.address}:2")

    monkeypatch.setenv("TENFOOT_SECRET_PLUG", PASSWORD)
    with model(password=PASSWORD) as plug:
        uri = f"{scheme}:{plug.address}:2"
        for password in [PASSWORD, "secret:plug"]:
            switches(f"{uri},password={password}", plug.relays.copy, [True, False], [True, True])
        assert "add ,password=secret:NAME" in refusal(uri)
        assert "refuses the password" in refusal(f"{uri},password=s3cret-wrong")
        with pytest.raises(tenfoot.ConfigurationError, match="set TENFOOT_SECRET_OTHER"):
            tenfoot.pdu(f"{uri},password=secret:other").get()
    assert "Check the address" in refusal(f"{uri},password={PASSWORD}")


def test_aviosys():
    with aviosys() as (port, relays):
        write(".stbt.conf", f"[power_outlet usb]\ntype=aviosys-8800-pro\noutlet=1\nfilename={port}")
        for outlet in [f"aviosys-8800-pro:{port}", "usb"]:
            switches(outlet, relays.copy, [False], [True])
    assert "Check the cable" in refusal("aviosys-8800-pro:unplugged")


@pytest.mark.parametrize(
    "uri",
    [
        *("none", "NONE", "file:a,b", "aten:pdu.example:1", "rittal:192.0.2.1:1:a,b"),
        *("aviosys-8800-pro", "aviosys-8800-pro:/dev/ttyUSB9", "kasa:plug.example"),
    ],
)
def test_stb_testers_uris_are_accepted(uri):
    assert isinstance(tenfoot.pdu(uri), tenfoot.PDU)


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("rack", "[power_outlet NAME]"),
        ("shely:127.0.0.1", 'did you mean "shelly"'),
        ("apc:127.0.0.1", "HOST[:PORT]:OUTLET"),
        ("apc:127.0.0.1:0", "1 to 79"),
        ("apc:127.0.0.1:s3cret", "HOST[:PORT]:OUTLET"),
        ("apc:127.0.0.1:3:my,s3cret", "NAME=VALUE"),
        ("apc:127.0.0.1:3,comunity=s3cret", 'did you mean "community"'),
        ("apc:127.0.0.1:3,version=4", 'unknown value "4"'),
        ("shelly:admin:s3cret@127.0.0.1", "HOST[:PORT]"),
    ],
)
def test_a_bad_outlet_names_its_line_and_the_cause(uri, message):
    write("tenfoot.yaml", f"devices:\n  box:\n    video: demo\n    power: '{uri}'")
    output = cli("power", "status", expect=2)
    assert "tenfoot.yaml:4" in output and message in output and "s3cret" not in output


def test_the_command():
    write("tenfoot.yaml", "devices: {box: {video: demo, power: 'file:state'}}")
    assert [cli("power", action) for action in ["status", "off", "status"]] == ["ON\n", "OFF\n", "OFF\n"]
    assert "the outlet is off" in cli("doctor")
    assert json.loads(cli("power", "on", "--json")) == {"on": True}
    assert cli("power", "cycle", "--off-secs", "0", "--power-outlet", "file:other") == "ON\n"
    assert Path("other").read_text() == "1"

    with running([TENFOOT, "power", "cycle", "--off-secs", "60"], stderr=subprocess.DEVNULL) as cycle:
        eventually(lambda: Path("state").read_text() == "0")
        cycle.send_signal(signal.SIGINT)
        cycle.wait(30)
    assert Path("state").read_text() == "1"


def test_a_device_with_no_switch_is_on_and_stays_on():
    assert "no power switch" in cli("power", "status", expect=2)
    tenfoot.pdu().power_on()
    assert tenfoot.pdu().get()
    with pytest.raises(tenfoot.ConfigurationError, match="no power switch"):
        tenfoot.pdu().power_off()


def test_the_demo_box_goes_dark_and_boots(box):
    tenfoot.pdu().power_off()
    assert tenfoot.wait_until(lambda: not tenfoot.get_frame().signal)
    assert not box.pdu().get()
    tenfoot.pdu().power_on()
    tenfoot.wait_for_match(HOME_TITLE, timeout_secs=30)


def test_only_the_holder_of_the_lease_may_switch(serve):
    daemon = serve(f"devices: {{box: {{video: '{TINY_VIDEO}', power: 'file:state'}}}}")
    with tenfoot.Device("box"):
        daemon.post("/devices/box/power", {"on": False}, expect=409)
        assert "is in use by" in cli("power", "off", expect=2)
        assert daemon.get("/devices/box/power") == {"on": True}
    assert daemon.post("/devices/box/power", {"on": False}) == {"on": False}
    assert Path("state").read_text() == "0"


def test_no_password_is_shown_or_stored(serve, agent):
    with socket.socket() as closed, open("daemon.log", "w") as log:
        closed.bind(("127.0.0.1", 0))
        nobody = f"127.0.0.1:{closed.getsockname()[1]}"
        write(
            "tenfoot.yaml",
            f"""
            devices:
              box:
                video: {TINY_VIDEO}
                remote: vnc:{nobody},password=s3cret
                power: rittal:{agent.address}:2:s3cret-reader
              other:
                video: {TINY_VIDEO}
                remote: exec:false --password s3cret
                power: tasmota:{nobody},password=s3cret
            """,
        )
        write(
            "tests/test_it.py",
            """
            import tenfoot
            def test_power(): tenfoot.pdu().power_off()
            def test_key(): tenfoot.press("KEY_OK")
            """,
        )
        shown = [cli("doctor", expect=2), cli("check")]
        shown += [cli("run", "-v", "--device", "box", "--results", "results", "tests", expect=2)]
        daemon = serve(Path("tenfoot.yaml").read_text(), stderr=log)
        for name in ["box", "other"]:
            shown += [
                daemon.get("/devices"),
                daemon.post(f"/devices/{name}/power", {"on": False}, expect=502),
            ]
            shown += [daemon.post(f"/devices/{name}/press", {"key": "KEY_OK"}, expect=502)]
    stored = [
        path.read_bytes() for path in [Path("daemon.log"), *Path("results").rglob("*.*")] if path.is_file()
    ]
    assert "may write" in str(shown) and "may write" in str(stored)
    assert "s3cret" not in str(shown) + str(stored)


def test_switching_and_launching_are_in_the_trace():
    write(
        "test_it.py", "import tenfoot\ndef test_it(): tenfoot.launch_app('guide'); tenfoot.pdu().power_off()"
    )
    cli("run", "--device", "demo", "--results", "results", "test_it.py")
    [trace] = Path("results").glob("*/trace.jsonl")
    done = {event["event"]: event for event in events(trace)}
    assert (done["power"]["on"], done["launch"]["source"]) == (False, "test_it.py:2")
