"""Rigs and submitters, on a real NATS server."""

import asyncio
import io
import json
import os
import ssl
import sys
import tarfile
import zipfile
from pathlib import Path

import nats
import pytest
import yaml

from helpers import OFFLINE, ROOT, TENFOOT, Daemon, cli, run, write
from peers.lab import Lab, junit_cases, outcomes_in, results_in
from peers.processes import eventually

LONG = """
    import os, pathlib, time, pytest, tenfoot

    @pytest.mark.parametrize("n", range(3))
    def test_it(n):
        with tenfoot.pressing("KEY_DOWN"):
            time.sleep(float(os.environ.get("NAP", 99)))
"""


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        secret = {"TENFOOT_SECRET_PIN": "of the rig", "PIP_NO_INDEX": "1"}
        lab.join("north", {"a": ["roku"], "b": ["phone"]}, environment=secret)
        lab.join("south", {"a": ["firetv"]}, environment=secret)
        yield lab


def held_keys(lab):
    return [key for rig in lab.status()["rigs"] for device in rig["devices"] for key in device["held_keys"]]


def test_a_job_ends_with_one_junit_file_one_report_and_the_right_exit_code(lab):
    cli("init")
    write(
        "tests/test_lab.py",
        """
        import time, pytest, tenfoot

        @pytest.mark.parametrize("n", range(6))
        def test_any(n):
            assert tenfoot.get_config("secrets", "pin") == "of the rig"
            tenfoot.measure("zap_time", n)
            time.sleep(0.3)

        @pytest.mark.devices("roku", "phone")
        def test_two(devices):
            assert [device.name for device in devices] == ["a", "b"]

        @pytest.mark.devices("south")
        def test_fails():
            assert "x" * 2_000_000 == 1, "y" * 2_000_000
        """,
    )
    write("tenfoot.yaml", "")
    command = [TENFOOT, "serve", "--listen", "127.0.0.1:0", "--lab", lab.rig_file, "--results", "results"]
    process = lab.start(*command)
    pages = Daemon(process, process.stdout.readline().split()[-1])

    lab.submit("--tag", "build=7", "tests/test_lab.py", expect=1)
    results = results_in()
    assert sorted(result["outcome"] for result in results) == ["failed", *["passed"] * 7]
    assert {result["rig"] for result in results} == {"north", "south"}
    assert all(result["tags"] == {"build": "7"} and not result["problems"] for result in results)
    assert all(Path("evidence", result["evidence"], "trace.jsonl").exists() for result in results)
    assert len(junit_cases()) == 8
    assert "\nScreenshot: screenshot.png\n" in next(
        result["details"] for result in results if result["details"]
    )

    eventually(lambda: pages.get("/results?build=7")["counts"] == {"failed": 1, "passed": 7})
    assert pages.get("/results/measurements")["zap_time"][0]["p50"] == 2.5
    north = pages.get("/lab")["rigs"][0]
    assert pages.get(f"/lab/{north['id']}/a/live.jpg").startswith(b"\xff\xd8")
    process.terminate()


def wheel(path):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("greeting.py", "WORD = 'hello'")
        file.writestr("greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n")
        file.writestr(
            "greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        file.writestr("greeting-1.dist-info/RECORD", "")


def test_the_snapshot_has_edits_and_requirements_but_nothing_ignored_or_secret(lab):
    run("git", "init", "--quiet")
    for name in ["edited.txt", "deleted.txt", ".env"]:
        write(name, "old")
    run("git", "add", ".")
    write("edited.txt", "new")
    os.remove("deleted.txt")
    write(".gitignore", "*.log\n")
    for name in [
        "debug.log",
        "sub/.env.local",
        "secrets.conf",
        "venv/pyvenv.cfg",
        "old/results.db",
        "sub/naïve name.txt",
    ]:
        write(name, "x")
    write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n")
    write("copy.yaml", lab.rig_file.read_text())
    os.symlink("edited.txt", "link.txt")
    os.symlink(".env", "sly.txt")
    wheel("greeting-1-py3-none-any.whl")
    write("requirements.txt", "\ufeff./greeting-1-py3-none-any.whl\r\n")
    write(
        "test_it.py",
        """
        import pathlib, greeting

        def test_it():
            root = pathlib.Path(__file__).parent
            assert (root / "link.txt").read_text() == "new"
            print(*sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc"), sep="|")
        """,
    )
    assert "Left out, since it may be secret: .env" in lab.submit("--devices", "firetv")
    assert next(Path("evidence").glob("*/output.txt")).read_text().strip().split("|") == [
        *(".gitignore", "edited.txt", "greeting-1-py3-none-any.whl", "link.txt"),
        *("requirements.txt", "sub/naïve name.txt", "test_it.py"),
    ]


def test_what_cannot_run_is_refused_with_its_cause(lab, monkeypatch):
    write("test_it.py", "def test_it(): pass")
    assert 'no device can serve "lg"' in lab.submit("--devices", "lg", expect=2)
    assert junit_cases()[0].find("error") is not None
    assert "not found" in lab.submit("--devices", "south", "test_it.py::test_other", expect=2)

    with open("film.mp4", "wb") as film:
        film.truncate(10**11)
    assert "at most 500 MB" in (printed := lab.submit(expect=2)) and "film.mp4" in printed
    os.remove("film.mp4")
    os.symlink("/etc/hostname", "outside")
    assert "leads outside the pack" in lab.submit(expect=2)
    os.remove("outside")
    write("notes.txt", "The password is correct-horse.")
    assert "the secret password is in it" in lab.submit(
        expect=2, env={**os.environ, "TENFOOT_SECRET_PASSWORD": "correct-horse"}
    )
    write("requirements.txt", "./no-such-folder")
    assert "south cannot install the pack" in lab.submit("--devices", "south", expect=2)


def test_credentials_are_needed_and_a_rigs_cannot_submit(lab):
    write("test_it.py", "def test_it(): pass")
    access = yaml.safe_load(lab.submitter_file.read_text())

    def refusal(**changes):
        write("access.yaml", json.dumps({**access, **changes}))
        return cli("lab", "status", "--lab", "access.yaml", expect=2)

    assert "refuses these credentials" in refusal(password="wrong")
    assert "needs credentials" in refusal(password=None)
    assert "certificate" in refusal(ca=None).lower()
    assert "not for that" in cli("lab", "submit", "--lab", lab.rig_file, expect=2)
    assert "tenfoot lab up" in cli("lab", "join", expect=2)
    assert oct(lab.submitter_file.stat().st_mode).endswith("600")


def test_a_server_that_lets_anyone_in_is_refused(lab, tmp_path):
    lab.start("/usr/sbin/nats-server", "-a", "127.0.0.1", "-p", "-1", "--ports_file_dir", tmp_path)
    ports = eventually(lambda: "".join(path.read_text() for path in tmp_path.glob("*.ports")))
    url = json.loads(ports)["nats"][0].replace("//", "//user:hush@")
    assert (
        "lets anyone in" in (printed := cli("lab", "join", "--lab", url, expect=2)) and "hush" not in printed
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("../../../../escaped", tarfile.REGTYPE), ("escaped", tarfile.SYMTYPE)]
)
def test_a_rig_refuses_an_archive_that_leads_outside(lab, name, kind):
    archive, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, "/"
    with tarfile.open(fileobj=archive, mode="w") as file:
        file.addfile(entry)
    access, job = yaml.safe_load(lab.submitter_file.read_text()), f"odd{len(name)}"

    async def submit():
        tls = ssl.create_default_context(cadata=access["ca"])
        client = await nats.connect(
            lab.url, user="submitter", password=access["password"], tls=tls, tls_hostname="tenfoot-lab"
        )
        reports, stream = await client.subscribe(f"tenfoot.reports.job.{job}"), client.jetstream()
        await (await stream.object_store("tenfoot-packs")).put(job, archive.getvalue())
        suite, queues = (
            {"target": ".", "arguments": [], "tags": []},
            [{"needs": ["south"], "waiting": 1, "sent": 1}],
        )
        status = {
            "id": job,
            "submitter": "",
            "suite": suite,
            "queues": queues,
            "running": 0,
            "finished": 0,
            "failed": 0,
        }
        live = await stream.key_value("tenfoot-live")
        await live.put(f"job.{job}", json.dumps({**status, "is_cancelled": False}).encode())
        report = await reports.next_msg(timeout=20)
        await live.delete(f"job.{job}")
        await client.close()
        return json.loads(report.data)

    assert "leads outside it, or is not a plain file" in asyncio.run(submit())["unfit"]["why"]
    assert not list(lab.folder.rglob("escaped"))


def test_cancelling_interrupts_the_running_test_and_gives_each_a_result(lab):
    write("test_long.py", LONG)
    job = lab.start_job("--devices", "south")
    eventually(lambda: held_keys(lab), 60)
    (status,) = eventually(lambda: [job for job in lab.status()["jobs"] if job["running"]])
    assert "1 running, 2 waiting" in cli("lab", "status", "--lab", lab.rig_file)
    cli("lab", "cancel", "--lab", lab.submitter_file, status["id"])
    assert job.wait(30) == 130
    assert outcomes_in() == [("test_it[0]", "error")]
    assert sum(case.find("skipped") is not None for case in junit_cases()) == 2
    eventually(lambda: not held_keys(lab))
    assert "no job" in cli("lab", "cancel", "--lab", lab.submitter_file, status["id"], expect=2)


def test_a_test_whose_rig_is_stopped_runs_elsewhere_and_says_so(lab):
    write("test_long.py", LONG)
    leaving = lab.join("leaving", {"box": ["spare"]})
    job = lab.start_job("--devices", "spare")
    eventually(lambda: held_keys(lab), 60)
    leaving.terminate()
    assert leaving.wait(30) == 0
    arriving = lab.join("arriving", {"box": ["spare"]}, environment={"NAP": "0"})
    assert job.wait(60) == 0
    assert {result["test"][-3:]: result["problems"] for result in results_in()} == {
        "[0]": ["an earlier attempt, on leaving, was cut short: it was stopped"],
        "[1]": [],
        "[2]": [],
    }
    arriving.terminate()


@pytest.mark.slow
def test_killing_the_submitter_cancels_its_job(lab):
    write("test_long.py", LONG)
    job = lab.start_job("--devices", "south")
    eventually(lambda: held_keys(lab), 60)
    job.kill()
    eventually(
        lambda: not any(device["holder"] for rig in lab.status()["rigs"] for device in rig["devices"]), 60
    )
    assert (lab.status()["jobs"], held_keys(lab)) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("faults", ["outages", "bad_rigs"])
def test_each_test_gets_one_result_whatever_befalls_the_rigs(faults):
    print(run(OFFLINE, sys.executable, ROOT / "tests/peers/lab_faults.py", faults, timeout=900))
