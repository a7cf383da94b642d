"""Tenfoot's blaster: the real firmware in simavr, behind a pseudo-terminal. `make firmware` builds it."""

import contextlib
import functools
import os
import select
import subprocess
import tempfile
import threading
import tty
from dataclasses import dataclass
from pathlib import Path

import numpy

from . import lircd
from .processes import eventually, running

FIRMWARE = Path(__file__).parents[2] / "target/firmware/avr-none/release/blaster.elf"
CYCLES_PER_MICRO = 16
#: Longer than the dark part of the slowest carrier, and shorter than any space.
CARRIER_DARK_MICROS = 52
FRAME_GAP_MICROS = 8000


@functools.cache
def simulator():
    """Returns the folder too, which lasts as long as it is referred to."""
    folder = tempfile.TemporaryDirectory()
    program = Path(folder.name, "board")
    source = Path(__file__).with_name("blaster_board.c")
    subprocess.run(["cc", "-O2", "-Wall", "-Werror", source, "-o", program, "-lsimavr"], check=True)
    return program, folder


@dataclass
class Frame:
    #: In microseconds of the board's time: the start of the first pulse, its end, the start of the next, ...
    edges: numpy.ndarray

    @property
    def durations(self):
        return numpy.diff(self.edges)

    def nec(self):
        """A key of `lircd.REMOTE`, or "repeat"."""
        nominal = numpy.array([560, 1690, 2250, 4500, 9000])
        errors = abs(self.durations[:, None] - nominal)
        assert errors.min(axis=1).max() < 60, self.durations
        return lircd.decode(nominal[errors.argmin(axis=1)].tolist())


class Board:
    """`to_board` and `to_host` are given the bytes on the line, and return those that arrive."""

    def __init__(self, folder):
        self.port = folder / "port"
        self.codes = folder / "tv.lircd.conf"
        self.codes.write_text(lircd.REMOTE)
        self.to_board = self.to_host = lambda data: data
        self._pins = folder / "pins"
        self._plugged = contextlib.ExitStack()

    @property
    def uri(self):
        return self.uri_for(self.codes)

    def uri_for(self, codes, output=1):
        return f"blaster:{self.port},output={output},codes={Path(codes).absolute()}"

    def plug(self):
        """The board starts afresh, and so does the record of its pins."""
        assert FIRMWARE.exists(), "run `make firmware`"
        stack = self._plugged
        self._pins.write_bytes(b"")
        master, slave = os.openpty()
        stack.callback(os.close, master)
        tty.setraw(slave)
        self.port.symlink_to(os.ttyname(slave))
        stack.callback(self.port.unlink)
        os.close(slave)

        light, self._light = os.pipe()
        stack.callback(os.close, self._light)
        command = [simulator()[0], FIRMWARE, self._pins, light]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        process = stack.enter_context(running(command, pass_fds=[light], **pipes))
        os.close(light)

        unplugged = threading.Event()
        relay = threading.Thread(target=self._relay, args=(master, process, unplugged))
        relay.start()
        stack.callback(relay.join)
        stack.callback(unplugged.set)

    def unplug(self):
        self._plugged.close()

    def _relay(self, master, process, unplugged):
        os.set_blocking(master, False)
        while not unplugged.is_set():
            ready = select.select([master, process.stdout], [], [], 0.05)[0]
            try:
                if process.stdout in ready:
                    os.write(master, self.to_host(process.stdout.read(4096)))
                if master in ready:
                    process.stdin.write(self.to_board(os.read(master, 4096)))
            except OSError:
                # Nobody has the port open.
                unplugged.wait(0.01)

    def shine(self, durations):
        """Shows the receiver microseconds of pulse, space, ..., space."""
        assert len(durations) % 2 == 0
        os.write(self._light, numpy.array(durations, numpy.uint32).tobytes())

    def _records(self):
        words = numpy.fromfile(self._pins, numpy.int64)
        return (words >> 4) / CYCLES_PER_MICRO, words & 15

    def now(self):
        """The board's time in microseconds, to within 10 ms."""
        return self._records()[0].max(initial=0)

    def run_for(self, micros):
        end = self.now() + micros
        eventually(lambda: self.now() >= end, timeout_secs=60)

    def pin_edges(self, output=1):
        """When the pin rose, fell, rose, ..., carrier and all. An odd count means that the LED is on."""
        times, pins = self._records()
        return times[numpy.diff(pins >> (output - 1) & 1, prepend=0) != 0]

    def envelope(self, output=1):
        """The edges without the carrier's."""
        edges = self.pin_edges(output)
        rises, falls = edges[:-1:2], edges[1::2]
        starts = rises - numpy.append(-numpy.inf, falls[:-1]) > CARRIER_DARK_MICROS
        return numpy.column_stack([rises[starts], falls[numpy.roll(starts, -1)]]).ravel()

    def frames(self, output=1, gap_micros=FRAME_GAP_MICROS):
        """Those that have been followed by a gap."""
        now = self.now()
        edges = self.envelope(output)
        gaps = numpy.append(edges[2::2], now) - edges[1::2] > gap_micros
        return [Frame(part) for part in numpy.split(edges, 2 * numpy.flatnonzero(gaps) + 2)[:-1]]

    def sent(self, output=1):
        """Key names and "repeat", for the codes that `uri` names."""
        self.run_for(3 * FRAME_GAP_MICROS)
        return [frame.nec() for frame in self.frames(output)]


@contextlib.contextmanager
def blaster():
    with tempfile.TemporaryDirectory() as folder:
        board = Board(Path(folder))
        try:
            board.plug()
            yield board
        finally:
            board.unplug()
