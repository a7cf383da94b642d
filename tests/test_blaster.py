"""Our own blaster: its firmware in simavr, its driver, and the files in hardware/.

Every time here is the simulated board's, so the speed of this machine does not matter.
"""

import binascii
import concurrent.futures
import contextlib
import os
import random
import re
import select
import signal
import subprocess

import numpy
import pytest

import tenfoot
from helpers import ROOT, TENFOOT, cli, run, write
from peers.blaster import blaster
from peers.processes import eventually, running

TOLERANCE_MICROS = 30
NEC_PERIOD_MICROS = 108_000
KEYS = ["KEY_UP", "KEY_DOWN", "KEY_OK", "KEY_POWER"]
HELLO, PLAY, VERSION = 0x01, 0x03, 0x81


@pytest.fixture
def board():
    with blaster() as board:
        yield board


@pytest.fixture
def remote(board):
    with tenfoot.Device(control=board.uri) as device:
        yield device


def press(device, key, **options):
    device.press(key, interpress_delay_secs=0, **options)


def raw_codes(keys, hz=38000, gap=20000, extra=""):
    codes = "".join(
        f"name {key}\n" + "".join(f"{each}\n" for each in durations) for key, durations in keys.items()
    )
    header = f"name raw\nflags RAW_CODES\nfrequency {hz}\ngap {gap}\n{extra}"
    return write(
        "raw.lircd.conf", f"begin remote\n{header}\nbegin raw_codes\n{codes}end raw_codes\nend remote\n"
    )


def keymap(protocol, scancode):
    variant = {"nec": "nec", "rc5": "rc5", "rc6": "rc6_0"}[protocol]
    table = f'name = "tv"\nprotocol = "{protocol}"\nvariant = "{variant}"'
    return write("tv.toml", f'[[protocols]]\n{table}\n[protocols.scancodes]\n{scancode:#x} = "KEY_OK"\n')


def encoded(codes, key):
    """Without the last gap."""
    durations = [int(line.split()[1]) for line in cli("ir", "encode", codes, key).splitlines()]
    return durations[: (len(durations) - 1) | 1]


def worst_error(edges, durations):
    assert len(edges) == len(durations) + 1
    return abs(edges - edges[0] - numpy.cumsum([0, *durations])).max()


def sigrok(edges, decoder, annotations):
    changes = "".join(f"#{round(edge - edges[0]) + 20000} {1 - n % 2}!\n" for n, edge in enumerate(edges))
    header = "$timescale 1 us $end\n$var wire 1 ! ir $end\n$enddefinitions $end\n#0 0!\n"
    write("pin.vcd", f"{header}{changes}#{round(edges[-1] - edges[0]) + 60000} 0!\n")
    return run("sigrok-cli", "-I", "vcd", "-i", "pin.vcd", "-P", decoder, "-A", annotations)


def wire_frame(content):
    """Written from ir-blaster/README.md, and with another implementation of the checksum."""
    content += binascii.crc_hqx(content, 0xFFFF).to_bytes(2, "big")
    return b"\x7e" + content.replace(b"\x7d", b"\x7d\x5d").replace(b"\x7e", b"\x7d\x5e") + b"\x7e"


def is_request(data, kind):
    """For the first hundred of a connection, whose sequence numbers need no escapes."""
    return data[3:4] == bytes([kind])


@pytest.mark.parametrize(
    ("protocol", "scancode", "hz", "expected"),
    [
        ("nec", 0x0408, 38000, ["Address: 0x04", "Command: 0x08"]),
        ("rc5", 0x0535, 36000, ["Address: 5", "Command: 53"]),
        ("rc6", 0x275C, 36000, ["Address: 27", "Data: 5C"]),
    ],
)
def test_sigrok_decodes_the_pin(board, protocol, scancode, hz, expected):
    codes = keymap(protocol, scancode)
    cli("press", "--control", board.uri_for(codes), "KEY_OK")

    # Only sigrok's NEC decoder can take a carrier.
    edges, option = (board.pin_edges(), f":cd_freq={hz}") if protocol == "nec" else (board.envelope(), "")
    decoded = sigrok(edges, f"ir_{protocol}:polarity=active-high{option}", f"ir_{protocol}=fields")
    assert all(field in decoded for field in expected), decoded
    error = worst_error(board.envelope(), encoded(codes, "KEY_OK"))
    print(f"{protocol}: the worst edge is {error:.1f} µs out")
    assert error < TOLERANCE_MICROS


@pytest.mark.parametrize(("hz", "duty"), [(20000, 50), (30000, 33), (56000, 25), (100000, 33)])
def test_the_longest_code_is_exact_on_any_carrier(board, hz, duty):
    durations = random.Random(hz).choices(range(80, 700), k=639)
    codes = raw_codes({"KEY_OK": durations}, hz, extra=f"duty_cycle {duty}")
    cli("press", "--control", board.uri_for(codes), "KEY_OK")

    error = worst_error(board.envelope(), durations)
    print(f"{hz} Hz: the worst edge is {error:.1f} µs out")
    assert error < TOLERANCE_MICROS
    edges = board.pin_edges()
    periods = numpy.diff(edges[::2])
    assert periods[periods < 1.05e6 / hz].mean() == pytest.approx(1e6 / hz, rel=0.005)
    assert (edges[1::2] - edges[::2]).mean() * hz / 1e4 == pytest.approx(duty, abs=3)


@pytest.mark.parametrize("hz", [0, 38000])
def test_very_short_and_very_long_durations(board, hz):
    durations = [10, 80, 10, 32767, 32768, 70000, 100000, 200000, 500]
    cli("press", "--control", board.uri_for(raw_codes({"KEY_OK": durations}, hz)), "KEY_OK")
    assert worst_error(board.envelope() if hz else board.pin_edges(), durations) < TOLERANCE_MICROS


@pytest.mark.parametrize(
    ("durations", "hz", "complaint"),
    [
        ([500] * 3, 455000, "carrier in Hz is 455000, and must be 20000 to 100000"),
        ([500] * 641, 38000, "642 durations, and there is room for 640"),
        ([500, 20, 500], 38000, "space in microseconds is 20"),
        ([600_000], 38000, "pulse in microseconds is 600000"),
    ],
)
def test_what_it_cannot_send_is_refused(board, durations, hz, complaint):
    uri = board.uri_for(raw_codes({"KEY_OK": durations}, hz))
    assert complaint in cli("press", "--control", uri, "KEY_OK", expect=2)
    assert len(board.pin_edges()) == 0


def test_the_least_repeats_and_the_last_gap_are_kept(board):
    codes = raw_codes({"KEY_OK": [600, 600, 1200]}, gap=150_000, extra="min_repeat 1")
    with tenfoot.Device(control=board.uri_for(codes)) as device:
        press(device, "KEY_OK")
        press(device, "KEY_OK")
    edges = board.envelope()
    for one_press in [edges[:8], edges[8:]]:
        assert worst_error(one_press, [600, 600, 1200, 150_000, 600, 600, 1200]) < TOLERANCE_MICROS
    assert edges[8] - edges[7] > 150_000 - TOLERANCE_MICROS


def check_one_steady_hold(board, key, output=1):
    first, *rest = board.sent(output)
    assert (first, set(rest)) == (key, {"repeat"})
    starts = [frame.edges[0] for frame in board.frames(output)]
    assert worst_error(numpy.array(starts), [NEC_PERIOD_MICROS] * len(rest)) < TOLERANCE_MICROS


def check_dark(board):
    before = len(board.pin_edges())
    board.run_for(3 * NEC_PERIOD_MICROS)
    assert len(board.pin_edges()) == before
    assert before % 2 == 0


def test_a_hold_lasts_until_its_release(board, remote):
    with remote.pressing("KEY_UP"):
        eventually(lambda: len(board.frames()) > 12)
    check_dark(board)
    check_one_steady_hold(board, "KEY_UP")


def test_a_hold_ends_when_the_host_goes_silent(board):
    with running([TENFOOT, "press", "--control", board.uri, "--hold-secs", "60", "KEY_UP"]) as host:
        eventually(lambda: len(board.frames()) > 2)
        host.send_signal(signal.SIGSTOP)
        board.run_for(1_300_000)
        check_dark(board)
        host.kill()
    check_one_steady_hold(board, "KEY_UP")


def test_a_hold_that_was_cut_short_is_reported(board, remote):
    with pytest.raises(tenfoot.RemoteError, match="hold ended before its release"), remote.pressing("KEY_UP"):
        board.unplug()
        board.plug()
    press(remote, "KEY_OK")
    assert board.sent() == ["KEY_OK"]


def test_a_replug_needs_no_restart(board, remote):
    press(remote, "KEY_UP")
    board.unplug()
    board.plug()
    press(remote, "KEY_DOWN")
    assert board.sent() == ["KEY_DOWN"]

    board.unplug()
    with pytest.raises(tenfoot.RemoteError, match="plug the blaster in"):
        press(remote, "KEY_POWER")
    board.plug()
    press(remote, "KEY_OK")
    assert board.sent() == ["KEY_OK"]


def test_it_waits_for_the_boot_loader(board, remote):
    ignored = []
    board.to_board = lambda data: data if len(ignored) == 15 else ignored.append(data) or b""
    press(remote, "KEY_OK")
    assert board.sent() == ["KEY_OK"]


def test_a_press_that_may_have_gone_is_not_sent_again(board, remote):
    def cut_the_line_after_play(data):
        if is_request(data, PLAY):
            board.to_host = lambda _: b""
        return data

    board.to_board = cut_the_line_after_play
    with pytest.raises(tenfoot.RemoteError, match="may have been sent"):
        press(remote, "KEY_OK")
    board.to_board = board.to_host = lambda data: data
    press(remote, "KEY_UP")
    assert board.sent() == ["KEY_OK", "KEY_UP"]


def test_a_bad_line_loses_and_doubles_nothing(board, remote):
    faults = []

    def bad_line(seed, rate):
        chance = random.Random(seed)

        def spoil(byte):
            if chance.random() > rate:
                return bytes([byte])
            faults.append(byte)
            return chance.choice([b"", bytes([byte, byte]), bytes([byte ^ 1 << chance.randrange(8)])])

        return lambda data: b"".join(map(spoil, data))

    spoil_requests = bad_line(1, 0.002)
    board.to_board = lambda data: spoil_requests(data) + spoil_requests(data) * (len(data) < 40)
    board.to_host = bad_line(2, 0.01)
    pressed = []
    while len(faults) < 30 or len(pressed) < 8:
        pressed.append(KEYS[len(pressed) % 4])
        press(remote, pressed[-1])
    assert board.sent() == pressed


def test_an_old_frame_that_comes_again_is_ignored(board, remote):
    requests = []
    board.to_board = lambda data: requests.append(data) or data
    press(remote, "KEY_OK")
    old_play = next(data for data in requests if is_request(data, PLAY))
    board.to_board = lambda data: old_play + data
    press(remote, "KEY_UP")
    check_dark(board)
    assert board.sent() == ["KEY_OK", "KEY_UP"]


def test_the_firmware_speaks_the_documented_protocol(board):
    expected = wire_frame(bytes([0x7E, 0, VERSION, 1]))
    with open(os.open(board.port, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as port:
        port.write(wire_frame(bytes([0x7E, 0, HELLO])))
        reply = b""
        while len(reply) < len(expected) and select.select([port], [], [], 20)[0]:
            reply += port.read(100)
    assert reply == expected


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [(wire_frame(bytes([0, 0, VERSION, 99])), "version 99"), (b"Blink\r\n", "no blaster")],
)
def test_other_firmware_is_told_apart(board, answer, complaint):
    board.to_host = lambda _: answer
    said = cli("press", "--control", board.uri, "KEY_OK", expect=2)
    assert complaint in said
    assert "flash" in said


def test_a_port_in_use_is_left_alone(board, remote):
    with remote.pressing("KEY_UP"):
        said = cli("press", "--control", board.uri_for(board.codes, output=2), "KEY_OK", expect=2)
        assert re.search("busy.*tenfoot serve", said)
        eventually(lambda: len(board.frames()) > 2)
    check_one_steady_hold(board, "KEY_UP")


@pytest.fixture
def four_boxes(board, serve):
    """Half of them name the port by its other name."""
    uris = [board.uri_for(board.codes, output) for output in [1, 2, 3, 4]]
    uris[2:] = [uri.replace(str(board.port), str(board.port.resolve())) for uri in uris[2:]]
    video = "videotestsrc is-live=true ! video/x-raw,width=64,height=36,framerate=5/1"
    serve(
        "devices:\n"
        + "".join(f"  box{n}: {{video: '{video}', remote: '{uri}'}}\n" for n, uri in enumerate(uris))
    )
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(tenfoot.Device(f"box{n}")) for n in range(4)]


def test_four_boxes_press_at_once(board, four_boxes):
    keys = [KEYS[n:] + KEYS[:n] for n in range(4)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda box, own: [press(box, key) for key in own], four_boxes, keys))
    assert [board.sent(output) for output in [1, 2, 3, 4]] == keys


def test_other_boxes_do_not_disturb_a_hold(board, four_boxes):
    with four_boxes[0].pressing("KEY_UP"):
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(lambda box: [press(box, key) for key in KEYS], four_boxes[2:]))
        with four_boxes[1].pressing("KEY_DOWN"):
            eventually(lambda: len(board.frames(2)) > 4)
    check_one_steady_hold(board, "KEY_UP", 1)
    check_one_steady_hold(board, "KEY_DOWN", 2)
    assert [board.sent(3), board.sent(4)] == [KEYS, KEYS]


def test_a_press_gets_past_a_hold_that_has_no_room_for_it(board):
    frame = [2400, 600] + [1200, 600] * 11 + [600]
    dense = board.uri_for(raw_codes({"KEY_UP": frame}), output=2)
    with tenfoot.Device(control=dense) as holder, tenfoot.Device(control=board.uri) as other:
        with holder.pressing("KEY_UP"):
            press(other, "KEY_OK")
            board.run_for(100_000)
        assert board.sent() == ["KEY_OK"]
    held = board.frames(2)
    assert held[0].edges[0] < board.envelope()[0] < held[-1].edges[0]
    assert max(worst_error(each.edges, frame) for each in held) < TOLERANCE_MICROS


def test_long_codes_take_turns_in_the_memory(board):
    codes = {key: random.Random(key).choices(range(200, 400), k=499) for key in KEYS[:2]}
    path = raw_codes(codes)

    def send(output, key):
        with tenfoot.Device(control=board.uri_for(path, output)) as device:
            press(device, key)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(send, [1, 2], codes))
    for output, durations in enumerate(codes.values(), 1):
        assert worst_error(board.envelope(output), durations) < TOLERANCE_MICROS


def learn(board, presses):
    """Shows the receiver each key's light when it is asked for."""
    command = [
        TENFOOT,
        "ir",
        "learn",
        "--receiver",
        f"blaster:{board.port}",
        "--out",
        "learnt.codes",
        *presses,
    ]
    with running(command, stderr=subprocess.PIPE, text=True) as learner:
        for key, durations in presses.items():
            assert any(key in line for line in learner.stderr)
            board.shine(durations)
        assert learner.wait(30) == 0, learner.stderr.read()
    return "learnt.codes"


def test_learnt_keys_encode_to_the_same_codes(board):
    repeats = [40_000] + [9000, 2250, 560, 96_190] * 3 + [9000, 2250, 560, 300_000]
    originals = {key: encoded(board.codes, key) for key in ["KEY_UP", "KEY_OK"]}
    learnt = learn(board, {key: durations + repeats for key, durations in originals.items()})
    for key, durations in originals.items():
        assert encoded(learnt, key) == pytest.approx(durations, rel=0.02)
        cli("press", "--control", board.uri_for(learnt), key)
    assert board.sent() == list(originals)


def test_a_long_unknown_code_is_learnt(board):
    durations = random.Random(0).choices([300, 900], k=399)
    learnt = learn(board, {"KEY_OK": [*durations, 300_000]})
    # It is stored in whole cycles of the carrier, which are 26 µs.
    assert encoded(learnt, "KEY_OK") == pytest.approx(durations, abs=18)


@pytest.mark.slow
def test_ten_thousand_presses_arrive_once_each(board):
    codes = {f"KEY_{n}": [200 + 100 * n, 300, 200] for n in range(10)}
    digits = random.Random(0).choices(range(10), k=10_000)
    with tenfoot.Device(control=board.uri_for(raw_codes(codes, gap=3000))) as device:
        for digit in digits:
            press(device, f"KEY_{digit}")
    board.run_for(50_000)
    frames = board.frames(gap_micros=2000)
    assert [round((frame.durations[0] - 200) / 100) for frame in frames] == digits
    errors = [worst_error(frame.edges, codes[f"KEY_{n}"]) for frame, n in zip(frames, digits, strict=True)]
    print(f"the worst edge is {max(errors):.1f} µs out, in {board.now() / 1e6:.0f} s")
    assert max(errors) < TOLERANCE_MICROS


@pytest.mark.parametrize(
    "corner",
    [
        "supply=5 tolerance=1 gain=150",
        "supply=4.4 tolerance=1.05 gain=50",
        "supply=5.25 tolerance=0.95 gain=300",
    ],
)
def test_the_led_is_bright_and_within_its_rating(corner):
    netlist = (ROOT / "hardware/blaster.cir").read_text()
    said = run("ngspice", "-b", write("corner.cir", re.sub(r"(?m)^\.param .*", f".param {corner}", netlist)))
    milliamps = {name: 1000 * float(amps) for name, amps in re.findall(r"(?m)^(\w+) += +(\S+) from", said)}
    print(milliamps)
    assert 55 < milliamps["led_on"] < 100
    assert milliamps["pin_on"] < 20
    assert abs(milliamps["led_between"]) < 0.01
    assert abs(milliamps["led_in_reset"]) < 0.01


def test_systemd_accepts_the_unit():
    unit = (ROOT / "hardware/tenfoot.service").read_text().replace("/opt/tenfoot/bin/tenfoot", TENFOOT)
    assert run("systemd-analyze", "verify", write("tenfoot.service", unit).absolute()) == ""
