"""A press goes through the daemon, the blaster's firmware and lircd to Kodi, and comes back as a picture."""

import contextlib
import re
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy

import tenfoot
from helpers import OFFLINE, ROOT, TENFOOT, cli, run, write
from peers.blaster import blaster
from peers.kodi import kodi
from peers.lircd import REMOTE
from peers.processes import eventually, running

UDP_PORT = 8765
# lircd's udp driver takes 16-bit durations in 1/16384 s, with the top bit set for a space.
TICKS_PER_MICRO = 16384 / 1e6
SPACE = 0x8000


def test_the_whole_chain():
    shutil.copy(ROOT / "page-objects/kodi/tests/kodi_pages.py", ".")
    said = run(OFFLINE, sys.executable, __file__, timeout=300)
    assert re.findall("Focus: (.*)", said) == ["TV shows", "Music", "TV shows"]


@contextlib.contextmanager
def receiving_lircd():
    """Yields the socket on which it announces keys, and its log."""
    output, log = Path("lircd").absolute(), Path("lircd.log").absolute()
    command = [
        *("lircd", "--nodaemon", "-O", write("options", ""), "--driver=udp", f"--device={UDP_PORT}"),
        *(f"--output={output}", "--pidfile=lircd.pid", f"--logfile={log}"),
        write("devinput.conf", REMOTE.replace("name tv", "name devinput")).absolute(),
    ]
    with running(command, stderr=subprocess.DEVNULL):
        eventually(lambda: log.exists() and "ready" in log.read_text())
        yield output, log


@contextlib.contextmanager
def shining_on_lircd(board):
    """Plays the part of the box's receiver: it hands over each frame's envelope, and decodes nothing."""
    stop = threading.Event()

    def relay():
        done = 0
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            while not stop.wait(0.02):
                for frame in board.frames()[done:]:
                    ticks = numpy.round(numpy.array([500_000, *frame.durations, 500_000]) * TICKS_PER_MICRO)
                    ticks[::2] += SPACE
                    udp.sendto(ticks.astype("<u2").tobytes(), ("127.0.0.1", UDP_PORT))
                    done += 1

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def drive_kodi():
    sys.path.append(".")
    from kodi_pages import Home

    with contextlib.ExitStack() as stack:
        output, log = stack.enter_context(receiving_lircd())
        display = stack.enter_context(kodi(lircd_socket=output))
        # lircd opens its port when it has a client.
        eventually(lambda: "Listening on port" in log.read_text(), timeout_secs=60)
        board = stack.enter_context(blaster())
        stack.enter_context(shining_on_lircd(board))

        write("tenfoot.yaml", f"devices: {{kodi: {{video: 'x11:{display}', remote: '{board.uri}'}}}}")
        serve = [TENFOOT, "serve", "--listen", "127.0.0.1:0"]
        stack.enter_context(running(serve, stdout=subprocess.PIPE)).stdout.readline()
        stack.enter_context(stack.enter_context(tenfoot.Device("kodi")).as_default())

        assert tenfoot.wait_until(lambda: Home().selection == "Movies", 60)
        for key, label in [("KEY_DOWN", "TV shows"), ("KEY_DOWN", "Music"), ("KEY_UP", "TV shows")]:
            assert tenfoot.press_and_wait(key, region=tenfoot.Region(0, 160, 300, 560), timeout_secs=60)
            assert tenfoot.wait_until(lambda label=label: Home().selection == label, 30)
            print(f"Focus: {Home().selection}")
        assert board.sent() == ["KEY_DOWN", "KEY_DOWN", "KEY_UP"]
        # The port is the daemon's, so the keys cannot have gone any other way.
        assert "busy" in cli("press", "--control", board.uri_for(board.codes, output=2), "KEY_OK", expect=2)


if __name__ == "__main__":
    drive_kodi()
