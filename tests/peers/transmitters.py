"""Our fakes of infrared transmitters on the network. Each turns what it is told into microseconds of light."""

import select
import struct
import time
from dataclasses import dataclass
from typing import ClassVar

from . import lircd
from .servers import Server, WebServer, receive


@dataclass
class Light:
    output: int
    carrier_hz: float
    #: Pulse, space, ..., pulse.
    durations: list[float]

    def nec(self):
        """A key of `lircd.REMOTE`, or "repeat"."""
        nominal = [min([560, 1690, 2250, 4500, 9000], key=lambda n: abs(n - d)) for d in self.durations]
        assert all(abs(n - d) < 15 for n, d in zip(nominal, self.durations, strict=True)), self.durations
        return lircd.decode(nominal)


class Transmitter(Server):
    def __init__(self):
        self.frames = []

    def sent(self):
        return [frame.nec() for frame in self.frames.copy()]


class ITach(Transmitter):
    """Follows Global Caché's TCP API. Frames take as long as real ones."""

    #: What it answers to the next commands to send, in place of obeying.
    refusals = ()

    def serve(self, connection):
        pending, command, frames, due = b"", None, [], None
        while True:
            if b"\r" not in pending:
                if select.select([connection], [], [], command and max(0, due - time.monotonic()))[0]:
                    pending += connection.recv(4096) or receive(connection, 1)
                elif frames:
                    light, gap = frames.pop(0)
                    self.frames.append(light)
                    due += (sum(light.durations) + gap) / 1e6
                else:
                    connection.sendall(b",".join([b"completeir", *command.split(b",")[1:3]]) + b"\r")
                    command = None
                continue
            line, pending = pending.split(b"\r", 1)
            verb, connector, *numbers = line.decode().split(",")
            answer = None
            if verb == "get_IR":
                answer = f"IR,{connector},IR"
            elif verb == "stopir":
                command, answer = None, f"stopir,{connector}"
            elif self.refusals:
                answer, *self.refusals = self.refusals
            elif line == command:
                # The command that is running only starts its count again.
                frames = self._frames(connector, *map(int, numbers))[1:]
            elif command:
                answer = f"busyIR,{connector},{numbers[0]}"
            else:
                command, frames, due = line, self._frames(connector, *map(int, numbers)), time.monotonic()
            if answer:
                connection.sendall(f"{answer}\r".encode())

    def _frames(self, connector, identifier, hz, count, offset, *cycles):
        assert connector in ("1:1", "1:2", "1:3") and identifier < 65536 and 15_000 <= hz <= 500_000
        assert 1 <= count <= 20 and offset in range(1, 384, 2) and len(cycles) in range(2, 520, 2)
        assert all(4 <= length <= 50_000 for length in cycles)
        micros = [length * 1e6 / hz for length in cycles]
        parts = [micros[: offset - 1]] + [micros[offset - 1 :]] * count
        return [(Light(int(connector[-1]), hz, part[:-1]), part[-1]) for part in parts if part]


class IrNetBox(Transmitter):
    """Follows RedRat's network control protocol. It starts in standby, where it sends nothing."""

    MODELS: ClassVar = {"I": 2, "II": 7, "III": 8, "X": 13}
    is_busy = False

    def __init__(self, model="III"):
        super().__init__()
        self.model, self.awake = model, False
        #: The microseconds between each signal's frames.
        self.pauses = []

    def serve(self, connection):
        def answer(kind, data=b""):
            connection.sendall(struct.pack(">HB", len(data), kind) + data)

        drivers, signal = set(), None
        while True:
            start, length, kind = struct.unpack(">cHB", receive(connection, 4))
            data = receive(connection, length)
            assert start == b"#"
            match kind:
                case 0x09:
                    answer(kind, bytes(10) + struct.pack("<H", self.MODELS[self.model]) + bytes(6))
                    continue
                case 0x30 if self.model != "II":
                    outputs = 4 if self.model == "X" else 16
                    answer(kind, data[1::-1] + (b"\x31\0" if self.is_busy else b"\0\1"))
                    if not self.is_busy:
                        self._shine(data[4 : 4 + outputs].index(100) + 1, data[4 + outputs :])
                        answer(0x31, data[:2] + bytes(2))
                    continue
                case 0x05:
                    self.awake = True
                case 0x07:
                    drivers = drivers | {data[0]} if data[0] else set()
                case 0x10:
                    signal = b""
                case 0x11 if signal is not None:
                    signal = data
                case 0x12:
                    [output] = [n for n in range(1, 17) if drivers == {n + 1, n + 31}]
                    self._shine(output, signal)
                case _:
                    kind = 0x01
            answer(kind)

    def _shine(self, output, signal):
        """The layout is that of `redrat3_irdata` in Linux's driver, with 16 lengths."""
        pause, timer, _, _, count, _, size, repeats, *lengths = struct.unpack(">IHHBBHHB16H", signal[:47])
        main, repeat, rest = signal[47:].split(b"\x7f")
        assert self.awake and size == len(signal) - 47 and not rest
        self.pauses.append(pause / 2)
        for frame in [main] + [repeat] * repeats:
            self.frames.append(Light(output, 6e6 / (65536 - timer), [lengths[:count][n] / 2 for n in frame]))


class RedRatHub(WebServer):
    """It has one device, whose serial number is 24."""

    def __init__(self):
        #: The path and the key.
        self.commands = []

    def answer(self, request, path, fields):
        if request.command == "GET":
            return 200, {}
        if "/24/" not in path:
            return 404, {"error": "No device with that serial number found."}
        if fields["Command"].upper() not in [*lircd.COMMANDS.values(), "A&B=C +"]:
            return 500, {"error": f"Command '{fields['Command']}' is not known."}
        self.commands.append((path, fields["Command"]))
        return 200, {}
