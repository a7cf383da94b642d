"""npm's tplink-smarthome-simulator, which `scripts/install-simulators` installs. It speaks the older protocol."""

import contextlib
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .processes import running

# Prints its port, and then the state of its relays for each line of input.
SCRIPT = """
const { Device } = require("tplink-smarthome-simulator");
const device = new Device({ model: process.argv[1], address: "127.0.0.1", port: Number(process.argv[2]) });
device.deviceNetworking.on("error", () => {});
device.start().then(() => console.log(device.port));
require("readline").createInterface({ input: process.stdin }).on("line", () => {
    const info = device.api.system.get_sysinfo();
    console.log(JSON.stringify(info.children?.map((child) => child.state) ?? [info.relay_state]));
});
"""


@dataclass
class Kasa:
    process: subprocess.Popen
    port: int

    @property
    def uri(self):
        return f"kasa:127.0.0.1:{self.port}"

    def relays(self):
        """Whether each outlet is on, read from inside the simulator."""
        print(file=self.process.stdin, flush=True)
        return [bool(state) for state in json.loads(self.process.stdout.readline())]


@contextlib.contextmanager
def kasa(model="hs100", port=0):
    """`hs100` is a plug, and `hs300` a strip of six."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    folder = Path(sys.prefix) / "simulators/kasa"
    with running(["node", "--eval", SCRIPT, model, port], cwd=folder, **pipes) as process:
        yield Kasa(process, int(process.stdout.readline()))
