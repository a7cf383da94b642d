"""`exec:` remotes and outlets, written as their users would write them."""

import shlex
import sys
from pathlib import Path

import pytest

import tenfoot
from helpers import cli, write
from peers.processes import eventually
from peers.rigs import TINY_VIDEO, remote

AWKWARD_TEXT = 'Amélie\'s "$(touch ran)" ; `touch ran` %20 \\n'


def shell(script):
    write("my box.sh", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return "exec:'./my box.sh'"


def is_running(pid_file):
    status = Path(f"/proc/{Path(pid_file).read_text().strip()}/status")
    try:
        return "zombie" not in status.read_text()
    except OSError:
        return False


def test_a_chatty_python_program_is_a_remote_and_an_outlet(monkeypatch):
    write(
        "box.py",
        """
        import sys

        print("okay, starting\\n" * 10_000)
        power = "on"
        for line in sys.stdin:
            print(*sys.argv[1:], line, end="", file=open("requests", "a"), flush=True)
            print("x" * 200_000, "errors: none", sep="\\n", flush=True)
            sys.stdout.buffer.write(b"\\xff\\xfe\\n")
            match line.split():
                case ["apps"]:
                    print("app 1\\tFilms and more\\napp news\\nok")
                case ["power", state]:
                    power = power if state == "status" else state
                    print("ok", power)
                case ["press" | "launch", _]:
                    print("ok")
                case ["probe"]:
                    print("ok my box is there")
                case _:
                    print("unsupported")
            sys.stdout.flush()
        """,
    )
    uri = f"exec:{shlex.quote(sys.executable)} box.py a,b=c $HOME"
    write("tenfoot.yaml", f"devices:\n  box:\n    video: {TINY_VIDEO}\n    remote: {uri}\n    power: {uri}")
    requests = Path("requests").absolute()
    monkeypatch.chdir(write("tests/empty", "").parent)
    tenfoot.press("KEY_OK")
    with pytest.raises(tenfoot.ConfigurationError, match="cannot hold keys down"):
        tenfoot.press("KEY_OK", 0, hold_secs=0.1)
    assert tenfoot.list_apps() == {"1": "Films and more", "news": "news"}
    tenfoot.launch_app("films and more")
    tenfoot.pdu().power_off()
    asked = ["press KEY_OK", "down KEY_OK", "apps", "apps", "launch 1", "power off", "power status"]
    assert requests.read_text().splitlines() == [f"a,b=c $HOME {request}" for request in asked]
    assert "my box is there" in cli("doctor")


def test_names_reach_a_shell_script_as_text():
    script = """
        while read -r verb rest; do
            case $verb/$rest in
                apps/) echo unsupported ;;
                launch/Flims) echo unknown Films News ;;
                *) printf '%s\\n' "$rest" >>got; echo ok ;;
            esac
        done"""
    with remote(shell(script)) as device:
        device.press(AWKWARD_TEXT)
        device.launch_app(AWKWARD_TEXT)
        with pytest.raises(tenfoot.UnknownApp, match='did you mean "Films"'):
            device.launch_app("Flims")
    assert Path("got").read_text().splitlines() == [AWKWARD_TEXT] * 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("read line; echo error the cable is out", "the cable is out"),
        ("read line; echo error", "gave no cause"),
        ("exit 7", r"exit status: 7.*not sent again"),
        ("read line; kill -KILL $$", r"SIGKILL.*not sent again"),
    ],
)
def test_a_program_that_fails_says_how(script, message):
    with pytest.raises(tenfoot.RemoteError, match=message):
        remote(shell(script)).press("KEY_OK")
    with pytest.raises(tenfoot.PowerError, match=message):
        tenfoot.pdu(shell(script)).power_off()


def test_an_outlet_must_report_its_state():
    with pytest.raises(tenfoot.PowerError, match="expected `ok on` or `ok off`"):
        tenfoot.pdu(shell("while read line; do echo ok; done")).power_off()


def test_a_program_that_has_ended_is_started_again():
    with remote(shell('echo $$ >pid; read line; echo "$line" >>got; echo ok')) as device:
        for key in ["KEY_1", "KEY_2"]:
            device.press(key, 0)
            eventually(lambda: not is_running("pid"))
    assert Path("got").read_text() == "press KEY_1\npress KEY_2\n"


def test_closing_the_device_ends_the_program():
    with remote(shell("echo $$ >pid; while read line; do echo ok; done; touch tidied")) as device:
        device.press("KEY_OK")
    eventually(lambda: not is_running("pid"))
    assert Path("tidied").exists()


@pytest.mark.slow
def test_a_program_that_hangs_is_ended_with_its_children():
    script = """
        while read line; do
            echo "$line" >>got
            [ -e pid ] || { sleep 600 & echo $! >pid; wait; }
            echo ok
        done"""
    with remote(shell(script)) as device:
        with pytest.raises(tenfoot.RemoteError, match=r"flush its output.*not sent again"):
            device.press("KEY_1")
        eventually(lambda: not is_running("pid"))
        device.press("KEY_2")
    assert Path("got").read_text() == "press KEY_1\npress KEY_2\n"


@pytest.mark.parametrize(
    ("uri", "message"), [("exec:", "exec:PROGRAM"), ("exec:'a", "quote"), ("exec:./none", "Check its path")]
)
def test_a_bad_command_names_the_cause(uri, message):
    assert message in cli("press", "--control", uri, "KEY_OK", expect=2)
