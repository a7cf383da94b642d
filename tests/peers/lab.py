"""A lab of real processes: a NATS server, rigs on demo boxes, and submitters."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from helpers import TENFOOT, cli
from peers.processes import running

SMALL = "demo:size=640x360,fps=10"


def rig_config(devices):
    """`devices` has each one's tags."""
    return json.dumps({"devices": {name: {"video": SMALL, "tags": tags} for name, tags in devices.items()}})


def results_in(folder="evidence"):
    return json.loads(Path(folder, "results.json").read_text())["results"]


def outcomes_in(folder="evidence"):
    return sorted((result["test"].partition("::")[2], result["outcome"]) for result in results_in(folder))


def junit_cases(path="junit.xml"):
    return list(ElementTree.parse(path).iter("testcase"))


class Lab(contextlib.ExitStack):
    def __init__(self, listen="127.0.0.1:0"):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.rig_file, self.submitter_file = self.folder / "rig.yaml", self.folder / "submitter.yaml"
        self.listen = listen
        self.up()

    def start(self, *command, **options):
        return self.enter_context(running(command, stdout=subprocess.PIPE, text=True, **options))

    def up(self):
        self.server = self.start(TENFOOT, "lab", "up", "--listen", self.listen, "--folder", self.folder)
        self.url = self.server.stdout.readline().split()[-1]
        self.listen = self.url.removeprefix("tls://")

    def join(self, name, devices, *options, inside=(), environment=None):
        """Its log is its `log`. `inside` is a command to start it with."""
        home = self.folder / name
        (home / ".git").mkdir(parents=True, exist_ok=True)
        (home / "tenfoot.yaml").write_text(rig_config(devices))
        own = {"XDG_RUNTIME_DIR": str(home), "XDG_CACHE_HOME": str(home), **(environment or {})}
        command = [*inside, TENFOOT, "lab", "join", "--lab", self.rig_file, "--name", name, *options]
        with (home / "log").open("a") as log:
            rig = self.start(*command, cwd=home, env={**os.environ, **own}, stderr=log)
        rig.log = home / "log"
        assert rig.stdout.readline().startswith("Joined"), rig.log.read_text()
        return rig

    def submission(self, *arguments):
        return [
            "lab",
            "submit",
            "--lab",
            self.submitter_file,
            "--results",
            "evidence",
            "--junit",
            "junit.xml",
            *arguments,
        ]

    def submit(self, *arguments, **options):
        return cli(*self.submission(*arguments), **options)

    def start_job(self, *arguments):
        """Its output, which may be long, is in `submit.log`."""
        with open(self.folder / "submit.log", "w") as log:
            return self.enter_context(
                running([TENFOOT, *self.submission(*arguments)], stdout=log, stderr=log)
            )

    def status(self):
        return json.loads(cli("lab", "status", "--lab", self.submitter_file, "--json"))
