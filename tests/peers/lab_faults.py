"""Labs whose rigs go wrong. Each function needs namespaces of its own:

scripts/offline .venv/bin/python tests/peers/lab_faults.py outages
"""

import collections
import itertools
import os
import socket
import sys
import time
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

from helpers import run, write
from peers.lab import Lab, junit_cases, results_in
from peers.processes import eventually

SERVER = "10.9.0.1"
#: Every attempt writes to the journal, apart from anything that Tenfoot keeps.
SUITE = """
    import fcntl, os, select, pytest

    @pytest.mark.parametrize("n", range({count}))
    def test_it(device, n):
        place = os.environ["RIG"] + "-" + device.name
        with open("{folder}/journal", "a", buffering=1) as journal, open("{folder}/" + place, "w") as claim:
            print("began", n, place, file=journal)
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            device.press("KEY_DOWN")
            select.select([], [], [], {secs})  # libfaketime breaks time.sleep
            print("ended", n, place, file=journal)
        assert n % 20 != 7
"""


def journal(kind):
    lines = Path("journal").read_text().splitlines() if Path("journal").exists() else []
    return [(int(number), place) for word, number, place in map(str.split, lines) if word == kind]


def check_results(count):
    results = {int(result["test"].split("[")[1][:-1]): result for result in results_in()}
    assert len(results_in()) == len(junit_cases()) == count
    assert {n: result["outcome"] for n, result in results.items()} == {
        n: "failed" if n % 20 == 7 else "passed" for n in range(count)
    }
    for n, attempts in collections.Counter(n for n, _ in journal("began")).items():
        assert attempts == 1 or results[n]["problems"], f"test {n} was quietly run again"
    return list(results.values())


def namespace(lab, number):
    """Returns the command that enters it. Its cable is `cable<number>`."""
    keeper = lab.start("unshare", "--net", "sh", "-c", "echo && exec sleep infinity")
    keeper.stdout.readline()
    inside, cable = ["nsenter", f"--net=/proc/{keeper.pid}/ns/net"], f"cable{number}"
    for place, command in [
        ([], f"link add {cable} type veth peer name uplink netns {keeper.pid}"),
        ([], f"address add 10.9.{number}.1/24 dev {cable}"),
        ([], f"link set {cable} up"),
        (inside, f"address add 10.9.{number}.2/24 dev uplink"),
        (inside, "link set uplink up"),
        (inside, f"route add default via 10.9.{number}.1"),
    ]:
        run(*place, "ip", *command.split())
    return inside


def outages():
    run("ip", "address", "add", SERVER, "dev", "lo")
    write("pack/test_many.py", SUITE.format(count=200, folder=os.getcwd(), secs=1.2))
    with Lab(f"{SERVER}:4222") as lab:
        rigs = {
            name: lab.join(name, {"a": [], "b": []}, inside=namespace(lab, number), environment={"RIG": name})
            for number, name in enumerate(["killed", "cut", "steady"], 1)
        }
        job = lab.start_job("pack")

        def after(count):
            eventually(lambda: len(journal("ended")) >= count, 120)

        after(20)
        rigs["killed"].kill()
        after(40)
        run("ip", "link", "set", "cable2", "down")
        time.sleep(35)
        run("ip", "link", "set", "cable2", "up")
        back = len(journal("ended"))
        after(back + 25)
        lab.server.terminate()
        lab.server.wait()
        time.sleep(5)
        lab.up()
        assert job.wait(400) == 1, (lab.folder / "submit.log").read_text()

    results = check_results(200)
    assert any(place.startswith("cut") for _, place in journal("ended")[back:]), "it never came back"
    assert any("on killed" in problem for result in results for problem in result["problems"])
    by_rig = collections.Counter(result["rig"] for result in results)
    print(f"200 results of {len(journal('began'))} attempts: {dict(by_rig)}")
    print(*itertools.chain(*(result["problems"] for result in results)), sep="\n")


def bad_rigs():
    write("pack/test_many.py", SUITE.format(count=30, folder=os.getcwd(), secs=0.3))
    os.mkdir("small")
    run("mount", "-t", "tmpfs", "-o", "size=20m", "none", "small")
    [faketime] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    wrong = {"LD_PRELOAD": str(faketime), "FAKETIME": "+3d", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    with Lab() as lab:
        lab.join("full", {"a": []}, "--work", os.path.abspath("small"), environment={"RIG": "full"})
        lab.join("ahead", {"a": []}, environment={"RIG": "ahead", **wrong})
        lab.join("sound", {"a": []}, environment={"RIG": "sound"})
        began = time.time()
        lab.submit("pack", expect=1)
        problems = {rig["name"]: rig["problem"] for rig in lab.status()["rigs"]}
    assert problems == {"full": "its disk has less than 100 MB free", "ahead": None, "sound": None}
    results = check_results(30)
    assert {result["rig"] for result in results} == {"ahead", "sound"}
    assert all(began - 5 < result["start_time"] < time.time() for result in results)


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this under scripts/offline"
    globals()[sys.argv[1]]()
