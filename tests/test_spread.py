"""One suite on the devices of one rig."""

import itertools
import json
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tenfoot
from helpers import TENFOOT, cli, run, write
from peers.lab import junit_cases, outcomes_in, results_in, rig_config
from peers.processes import eventually, running

RIG = rig_config({"a": ["roku", "model=ultra"], "b": ["Roku", "model=stick"], "c": ["phone"]})
ONE = rig_config({"box": []})
KINDS = """
    import time, pytest, tenfoot

    @pytest.fixture(scope="session")
    def signed_in():
        yield tenfoot.default_device()
        tenfoot.press("KEY_HOME")

    @pytest.mark.parametrize("n", range(6))
    def test_any(signed_in, device, n):
        assert signed_in is device
        assert tenfoot.get_config("node", "name") == device.name
        time.sleep(0.3)

    @pytest.mark.devices("phone")
    def test_phone(device):
        assert device.name == "c"

    @pytest.mark.devices("roku", "model=ultra")
    def test_two(devices):
        assert [device.name for device in devices] == ["b", "a"]
        devices[1].press("KEY_EPG")
"""


def spread(*arguments, **options):
    return cli("run", "--results", "evidence", "--junit", "junit.xml", *arguments, **options)


@pytest.fixture
def kinds():
    write("tenfoot.yaml", RIG)
    write("tests/test_kinds.py", KINDS)
    for name in "abc":
        write(f"config/test-farm/{name}.conf", f"[node]\nname = {name}\n")


def test_a_suite_is_spread_with_no_daemon_and_each_test_gets_what_it_asks_for(kinds):
    spread("--devices", "all", "tests")
    results = results_in()
    assert [result["outcome"] for result in results] == ["passed"] * 8
    assert {result["devices"][0] for result in results} == {"a", "b", "c"}
    assert len(junit_cases()) == 8
    assert all(Path("evidence", result["evidence"], "video.webm").exists() for result in results)


def test_pytest_xdist_takes_turns_on_the_daemons_devices(kinds, serve):
    serve(RIG)
    printed = run(sys.executable, "-m", "pytest", "-n", "2", "tests")
    assert "8 passed" in printed
    (folder,) = Path("results").glob("2*")
    assert f"Report: {folder}/report.html" in printed
    assert len(results_in(folder)) == 8


def test_each_runs_every_test_on_each_kind_and_skips_what_is_for_others(kinds):
    spread("--each", "model", "tests", "-k", "phone or 0")
    assert {
        (result["test"].split("::")[1], result["outcome"], *result["devices"]) for result in results_in()
    } == {
        ("test_any[0] (model=ultra)", "passed", "a"),
        ("test_any[0] (model=stick)", "passed", "b"),
        ("test_phone (model=ultra)", "skipped"),
        ("test_phone (model=stick)", "skipped"),
    }


def test_on_one_device_a_test_for_others_is_skipped(kinds):
    assert "1 passed, 2 skipped" in spread("--device", "a", "tests", "-k", "phone or two or 0")


def test_what_no_device_can_serve_is_said_at_once(kinds):
    assert 'no device can serve "appletv"' in spread("--devices", "appletv", expect=2)
    assert junit_cases()[0].find("error") is not None
    assert 'no device can serve "lg"' in spread("--each", "roku,lg", expect=2)
    write("test_odd.py", 'import pytest\n@pytest.mark.devices("phone", "phone")\ndef test_it(): pass')
    assert "no rig has 2 devices" in spread("--devices", "all", "test_odd.py", expect=2)


def test_a_test_that_hangs_or_crashes_costs_only_itself():
    write("tenfoot.yaml", ONE)
    write(
        "test_trouble.py",
        """
        import os, signal, time, tenfoot

        def test_hangs():
            while True:
                try:
                    time.sleep(1)
                except Exception:
                    pass

        def test_crashes():
            with tenfoot.pressing("KEY_DOWN"):
                os.kill(os.getpid(), signal.SIGKILL)

        def test_is_long(device):
            assert device.demo.state().held_key is None
            tenfoot.extend_watchdog(30)
            time.sleep(1.5)

        def test_fails():
            assert False
        """,
    )
    write("test_unloadable.py", "import nothing_of_the_kind\ndef test_it(): pass")
    printed = spread("--devices", "all", "--watchdog", "1s", expect=2)
    assert outcomes_in() == [
        ("", "error"),
        ("test_crashes", "error"),
        ("test_fails", "failed"),
        ("test_hangs", "error"),
        ("test_is_long", "passed"),
    ]
    assert "the watchdog ended the test after 1 s" in printed


def test_a_test_that_will_not_stop_ends_a_plain_run_with_its_results():
    write("tenfoot.yaml", "test_pack: {watchdog_timeout: 1}")
    write(
        "test_stuck.py", "import itertools\ndef test_first(): pass\ndef test_stuck(): sum(itertools.count())"
    )
    assert "it would not stop" in spread(expect=2)
    assert outcomes_in() == [("test_first", "passed"), ("test_stuck", "error")]
    assert len(junit_cases()) == 2


def test_a_soak_repeats_and_a_seed_gives_the_same_order():
    write("test_few.py", "import pytest\n@pytest.mark.parametrize('n', range(5))\ndef test_it(n): pass")

    def order(folder, *options):
        cli("run", "--device", "demo:size=640x360", "--results", folder, "--seed", "7", *options)
        return [result["test"] for result in results_in(folder)]

    once, soaked = order("once"), order("soaked", "--soak", "3s")
    assert once != sorted(once) and len(set(once)) == 5
    assert len(soaked) > 5 and soaked[:5] == once


def test_a_soak_stops_at_the_first_failure_if_asked():
    write("test_flaky.py", "runs = []\ndef test_it():\n    runs.append(1)\n    assert len(runs) < 3")
    spread("--device", "demo", "--soak", "1h", ".", "-x", expect=1)
    assert [result["outcome"] for result in results_in()] == ["passed", "passed", "failed"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_run_frees_its_devices_and_its_keys(serve, how):
    daemon = serve(ONE)
    write(
        "test_long.py",
        "import time, tenfoot\ndef test_it():\n    with tenfoot.pressing('KEY_UP'): time.sleep(99)",
    )
    with running(
        [TENFOOT, "run", "--devices", "all", "--junit", "junit.xml"], stdout=subprocess.DEVNULL
    ) as process:
        eventually(lambda: daemon.get("/devices/box")["held_keys"])
        process.send_signal(how)
        assert process.wait(30) == (130 if how == signal.SIGTERM else -how)
    eventually(lambda: not daemon.get("/devices/box")["holder"])
    assert daemon.post("/devices/box/demo")["held_key"] is None
    assert Path("junit.xml").exists() == (how == signal.SIGTERM)


def test_two_runs_share_a_device_test_by_test(serve):
    daemon = serve(ONE)
    write(
        "test_few.py",
        "import time, pytest\n@pytest.mark.parametrize('n', range(3))\ndef test_it(n): time.sleep(0.2)",
    )
    command = [TENFOOT, "run", "--devices", "all", "test_few.py", "--results"]
    with (
        tenfoot.Device("box") as first_in,
        running([*command, "one"]) as one,
        running([*command, "two"]) as two,
    ):
        eventually(lambda: len(daemon.get("/devices/box")["waiting"]) == 2)
        first_in.close()
        assert (one.wait(60), two.wait(60)) == (0, 0)
    turns = [
        name
        for _, name in sorted((r["start_time"], name) for name in ["one", "two"] for r in results_in(name))
    ]
    assert turns in (["one", "two"] * 3, ["two", "one"] * 3)


def book(daemon, holder, *needs):
    return daemon.open("POST", "/bookings", {"holder": holder, "devices": needs})


def granted(answer):
    return [lease["device"] for lease in json.loads(answer.readline())["leases"]]


def test_whoever_needs_two_devices_is_not_passed_by_those_who_need_one(serve):
    daemon = serve(rig_config({"a": [], "b": []}))
    first = book(daemon, "first", "a")
    assert granted(first) == ["a"]
    both, late = book(daemon, "both", "all", "all"), book(daemon, "late", "b")
    eventually(lambda: daemon.get("/devices/b")["waiting"] == ["both", "late"])
    assert "who is next" in daemon.post("/devices/b/lease", {"holder": "pushy"}, expect=409)["error"]
    first.close()
    assert sorted(granted(both)) == ["a", "b"]
    assert daemon.get("/devices/b")["holder"] == "both"
    both.close()
    assert granted(late) == ["b"]


def test_a_booking_is_granted_exactly_when_some_choice_of_devices_serves_it(serve):
    tags = {"a": ["x", "y"], "b": ["x"], "c": ["y", "z"], "d": ["z"]}
    daemon, chance = serve(rig_config(tags)), random.Random(1)
    for _ in range(40):
        needs = [chance.sample("xyz", chance.choice([0, 1, 1, 2])) for _ in range(chance.randint(1, 4))]

        def serves(names, needs=needs):
            return len(set(names)) == len(needs) and all(
                set(n) <= set(tags[d]) for n, d in zip(needs, names, strict=True)
            )

        with book(daemon, "test", *map(",".join, needs)) as answer:
            assert (answer.status == 200) == any(map(serves, itertools.permutations(tags, len(needs))))
            assert answer.status == 409 or serves(granted(answer))
