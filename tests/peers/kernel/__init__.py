"""Debian's kernel under qemu, with its virtual capture card, CEC adapters and infrared loopback.

The guest has no network. It sees the host's programs and this project, read-only, at their usual paths.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from helpers import ROOT, run
from peers.processes import running

KERNEL = ROOT / "target/kernel"
DECODERS = ["imon", "jvc", "nec", "rc5", "rc6", "sanyo", "sharp", "sony"]
MODULES = {
    "virtio_pci": "",
    "9pnet_virtio": "",
    "9p": "",
    "rc-loopback": "",
    **{f"ir-{name}-decoder": "" for name in DECODERS},
    # A capture node with an HDMI input and a webcam, an HDMI output, and a metadata node as USB cards have.
    "vivid": "node_types=0x20101 num_inputs=2 input_types=0x3 num_outputs=1 output_types=0x1",
}
SHARED = list(dict.fromkeys(["/usr", "/etc", sys.base_prefix, str(ROOT), sys.prefix]))
STATUS = "guest: exit "


class Guest:
    def __init__(self, qemu):
        self.qemu = qemu

    def run(self, *command, timeout_secs=1200):
        """Returns the command's exit status and its output."""
        print(shlex.join(map(str, command)), file=self.qemu.stdin, flush=True)
        return self.result(timeout_secs)

    def result(self, timeout_secs):
        watchdog = threading.Timer(timeout_secs, self.qemu.kill)
        watchdog.start()
        try:
            output = ""
            for line in self.qemu.stdout:
                text, ended, status = line.partition(STATUS)
                output += text
                if ended:
                    return int(status), output
            raise AssertionError(f"the guest died, or took more than {timeout_secs} s:\n{output}")
        finally:
            watchdog.cancel()


def load_order():
    """The files of the wanted modules, each after those that it needs."""
    [folder] = KERNEL.glob("lib/modules/*")
    lines = [line.replace(":", "").split() for line in (folder / "modules.dep").read_text().splitlines()]
    needs = {Path(files[0]).stem: reversed(files) for files in lines}
    return dict.fromkeys(folder / file for name in MODULES for file in needs[name])


def make_initramfs(tree, archive):
    shutil.copy(shutil.which("busybox"), tree)
    shutil.copy(Path(__file__).with_name("init"), tree)
    for name in ["bin", "lib", "lib64", "sbin"]:
        (tree / name).symlink_to(f"usr/{name}")
    # Listing GStreamer's plugins is slow under emulation.
    run("gst-inspect-1.0", "v4l2src", env={**os.environ, "GST_REGISTRY": str(tree / "registry")})
    settings = [
        "export GST_REGISTRY=/registry GST_REGISTRY_UPDATE=no HOME=/tmp LANG=C.UTF-8 PATH=/usr/bin:/usr/sbin"
    ]
    for module in load_order():
        shutil.copy(module, tree)
        settings.append(f"/busybox insmod /{module.name} {MODULES.get(module.stem, '')}")
    for tag, folder in enumerate(map(shlex.quote, SHARED)):
        settings.append(f"/busybox mkdir -p {folder}")
        settings.append(
            f"/busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 share{tag} {folder}"
        )
    (tree / "settings").write_text("\n".join(settings))
    with archive.open("wb") as output:
        names = "\n".join(os.listdir(tree)).encode()
        subprocess.run(
            ["busybox", "cpio", "-o", "-H", "newc"], input=names, stdout=output, cwd=tree, check=True
        )


@contextlib.contextmanager
def boot():
    assert KERNEL.is_dir(), "`make test-full` unpacks the kernel"
    with tempfile.TemporaryDirectory() as tree, tempfile.NamedTemporaryFile() as initramfs:
        make_initramfs(Path(tree), Path(initramfs.name))
        command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", 2048, "-no-reboot"),
            # The guest's clock counts its instructions, so a busy host does not make it miss deadlines.
            *("-icount", "shift=0"),
            *("-nodefaults", "-display", "none", "-serial", "stdio"),
            *("-kernel", *KERNEL.glob("boot/vmlinuz-*"), "-initrd", initramfs.name),
            *("-append", "console=ttyS0 quiet panic=-1 mitigations=off"),
        ]
        for tag, folder in enumerate(SHARED):
            path = folder.replace(",", ",,")
            command += ["-virtfs", f"local,path={path},mount_tag=share{tag},security_model=none,readonly=on"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with running(command, text=True, errors="replace", **pipes) as qemu:
            guest = Guest(qemu)
            guest.result(timeout_secs=600)
            yield guest
