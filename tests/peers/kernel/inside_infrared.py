"""/dev/lirc on rc-loopback, judged by the kernel's own decoders. These tests run inside the guest."""

import fcntl
import os
import struct
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest
import tomllib

import tenfoot
from helpers import TENFOOT, cli, run, write
from peers.processes import running

LIRC = "/dev/lirc0"
KEYMAPS = Path("/lib/udev/rc_keymaps")
# From linux/lirc.h.
SET_REC_MODE, MODE_SCANCODE, TOGGLE, REPEAT = 0x40046912, 8, 1, 2
SCANCODE = struct.Struct("QHHIQ")
PROTOCOL_NUMBERS = {
    "rc5": 2,
    "rc5x_20": 3,
    "rc5_sz": 4,
    "jvc": 5,
    "sony12": 6,
    "sony15": 7,
    "sony20": 8,
    "nec": 9,
    "necx": 10,
    "nec32": 11,
    "sanyo": 12,
    "rc6_0": 15,
    "rc6_6a_20": 16,
    "rc6_6a_24": 17,
    "rc6_6a_32": 18,
    "rc6_mce": 19,
    "sharp": 20,
}
# For each variant: its family, a lopsided scancode, and ones near the ends of its range.
VARIANTS = {
    "nec": ("nec", [0x0408, 0x0000, 0xFFFF]),
    "necx": ("nec", [0x866B13, 0x000001, 0xFFFFFF]),
    "nec32": ("nec", [0x87EE5D0B, 0x00000001, 0xFFFFFFFF]),
    "rc5": ("rc5", [0x1E25, 0x0000, 0x1F7F, 0x0540]),
    "rc5x_20": ("rc5", [0x0B2A13, 0x000000, 0x1F7F3F, 0x014001]),
    "rc5_sz": ("rc5", [0x28C1, 0x0000, 0x2FFF, 0x08C1]),
    "rc6_0": ("rc6", [0x045C, 0x0000, 0xFFFF]),
    "rc6_6a_20": ("rc6", [0x5A30C, 0x00000, 0xFFFFF]),
    "rc6_6a_24": ("rc6", [0x12A45C, 0x000000, 0xFFFFFF]),
    "rc6_6a_32": ("rc6", [0x8012A45C, 0x00000000, 0xFFFFFFFF]),
    "rc6_mce": ("rc6", [0x800F0422, 0x800F7FFF, 0x80340416, 0x80460C58]),
    "sony12": ("sony", [0x010015, 0x000000, 0x1F007F]),
    "sony15": ("sony", [0x970025, 0x000000, 0xFF007F]),
    "sony20": ("sony", [0x1A490B, 0x000000, 0x1FFF7F]),
    "jvc": ("jvc", [0x0317, 0x0000, 0xFFFF]),
    "sanyo": ("sanyo", [0x011C42, 0x000000, 0x1FFFFF]),
    "sharp": ("sharp", [0x0116, 0x0000, 0x1FFF]),
}
TOGGLING = ["rc5", "rc5x_20", "rc5_sz", "rc6_0", "rc6_mce"]


class Decoded(NamedTuple):
    nanoseconds: int
    flags: int
    protocol: int
    keycode: int
    scancode: int


def listen_for(*families):
    """A box knows one family. With all of them on, the decoders find their own codes in each other's."""
    names = {"rc5": "rc-5 +rc-5-sz", "rc6": "rc-6"}
    wanted = "".join(f" +{names.get(family, family)}" for family in families)
    Path("/sys/class/lirc/lirc0/device/protocols").write_text(f"none{wanted}")
    # That shortens the longest space that is reported, to less than Sanyo's repeat code needs.
    run("ir-ctl", "--device", LIRC, "--timeout", 125_000)


@pytest.fixture
def decoded():
    """Returns a function that gives what the kernel has decoded since it was last called."""
    listen_for("nec")
    receiver = os.open(LIRC, os.O_RDONLY | os.O_NONBLOCK)
    fcntl.ioctl(receiver, SET_REC_MODE, struct.pack("I", MODE_SCANCODE))

    def read():
        # Longer than any protocol's period, so a key that was still repeating would show.
        time.sleep(0.3)
        try:
            return [
                Decoded(*fields) for fields in SCANCODE.iter_unpack(os.read(receiver, 64 * SCANCODE.size))
            ]
        except BlockingIOError:
            return []

    yield read
    os.close(receiver)


def codes(frames):
    return {(frame.protocol, frame.scancode) for frame in frames}


def keymap(variant):
    """Writes the variant's file, and sets the kernel to decode it."""
    family, scancodes = VARIANTS[variant]
    listen_for(family)
    keys = "".join(f'{scancode:#x} = "KEY_{number}"\n' for number, scancode in enumerate(scancodes))
    section = f'name = "box"\nprotocol = "{family}"\nvariant = "{variant}"'
    return write("box.toml", f"[[protocols]]\n{section}\n[protocols.scancodes]\n{keys}")


def remote(file, options=""):
    video = "videotestsrc is-live=true ! video/x-raw,width=32,height=18"
    return tenfoot.Device(source_pipeline=video, control=f"lirc-device:{LIRC},codes={file}{options}")


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_kernel_decodes_the_files_scancode(decoded, variant):
    box = remote(keymap(variant))
    for number, scancode in enumerate(VARIANTS[variant][1]):
        box.press(f"KEY_{number}")
        assert codes(decoded()) == {(PROTOCOL_NUMBERS[variant], scancode)}, f"{scancode:#x}"


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_hold_repeats_and_ends(decoded, variant):
    box = remote(keymap(variant))
    with box.pressing("KEY_0"):
        time.sleep(0.7)
    frames = decoded()
    assert codes(frames) == {(PROTOCOL_NUMBERS[variant], VARIANTS[variant][1][0])}
    assert len(frames) >= 5
    assert len({frame.flags & TOGGLE for frame in frames}) == 1
    if variant.startswith("nec"):
        assert [bool(frame.flags & REPEAT) for frame in frames] == [False] + [True] * (len(frames) - 1)
        assert (frames[-1].nanoseconds - frames[1].nanoseconds) / (len(frames) - 2) == pytest.approx(
            108e6, rel=0.05
        )
    assert decoded() == []


@pytest.mark.parametrize("variant", TOGGLING)
def test_the_toggle_flips_with_each_press(decoded, variant):
    box = remote(keymap(variant))
    for number in range(len(VARIANTS[variant][1])):
        for _ in range(3):
            box.press(f"KEY_{number}")
        toggles = [frame.flags & TOGGLE for frame in decoded()]
        assert toggles in ([0, 1, 0], [1, 0, 1])


def test_the_toggle_flips_from_one_command_to_the_next(decoded):
    for _ in range(2):
        cli("press", "--control", f"lirc-device:{LIRC},codes={keymap('rc5')}", "KEY_0")
    assert sorted(frame.flags & TOGGLE for frame in decoded()) == [0, 1]


def test_the_daemon_presses_and_holds(decoded, serve):
    daemon = serve(
        f"devices: {{box: {{video: videotestsrc, remote: 'lirc-device:{LIRC},codes={keymap('nec')}'}}}}"
    )
    daemon.post("/devices/box/press", {"key": "KEY_0", "hold_secs": 0.5})
    frames = decoded()
    assert len(frames) >= 4 and codes(frames) == {(PROTOCOL_NUMBERS["nec"], 0x0408)}


def as_decoded(family, scancode):
    """Some files keep MCE's toggle bit, or NEC's inverted bytes, which the decoders leave out."""
    if family == "rc6":
        return scancode & ~0x8000
    if family == "nec" and scancode > 0xFFFFFF and (scancode ^ scancode >> 8) & 0xFF == 0xFF:
        second, first, _, command = scancode.to_bytes(4, "big")
        scancode = first << 16 | second << 8 | command
    if family == "nec" and 0xFFFF < scancode <= 0xFFFFFF and (scancode >> 8 ^ scancode >> 16) & 0xFF == 0xFF:
        return scancode >> 16 << 8 | scancode & 0xFF
    return scancode


def sendable_keymaps():
    for path in sorted(KEYMAPS.glob("*.toml")):
        sections = tomllib.loads(path.read_text())["protocols"]
        if all(section["protocol"] in ["nec", "rc5", "rc-5-sz", "rc6"] for section in sections):
            yield (
                path,
                [
                    (as_decoded(section["protocol"], int(code, 16)), key)
                    for section in sections
                    for code, key in section["scancodes"].items()
                ],
            )


def test_the_first_and_last_key_of_each_of_debians_keymaps(decoded):
    keymaps, wrong = dict(sendable_keymaps()), []
    assert len(keymaps) > 50
    listen_for("nec", "rc5", "rc6")
    for path, entries in keymaps.items():
        with remote(path) as box:
            for _, key in entries[0], entries[-1]:
                box.press(key)
                seen = [frame.scancode for frame in decoded()]
                if len(seen) != 1 or (seen[0], key) not in entries:
                    wrong.append((path.name, key, list(map(hex, seen))))
    assert not wrong, str(wrong)


LIRCD_CONF = """
    begin remote
      name tv
      bits 32
      flags SPACE_ENC|CONST_LENGTH
      header 9000 4500
      one 563 1687
      zero 563 563
      ptrail 563
      gap 108000
      begin codes
        KEY_0 0x20DF10EF
      end codes
    end remote
"""
FLIPPER = """
    Filetype: IR signals file
    Version: 1
    #
    name: KEY_0
    type: parsed
    protocol: NEC
    address: 04 00 00 00
    command: 08 00 00 00
"""
PRONTO_BITS = " ".join(f"0015 {'0040' if bit == '1' else '0015'}" for bit in f"{0x20DF10EF:032b}")
PRONTO = f"KEY_0: 0000 006D 0022 0002 0156 00AB {PRONTO_BITS} 0015 05ED 0156 0055 0015 0E47"


@pytest.mark.parametrize(
    ("name", "text"),
    [("tv.lircd.conf", LIRCD_CONF), ("tv.ir", FLIPPER), ("tv.codes", PRONTO)],
    ids=["lircd", "Flipper", "Pronto"],
)
def test_each_kind_of_file_sends_the_same_code(decoded, name, text):
    cli("press", "--control", f"lirc-device:{LIRC},codes={write(name, text)}", "KEY_0")
    assert [(frame.protocol, frame.scancode) for frame in decoded()] == [(PROTOCOL_NUMBERS["nec"], 0x0408)]


def test_an_output_can_be_chosen(decoded):
    # The loopback has two outputs, and its receiver sees the first.
    for output, count in [(2, 0), (1, 1)]:
        with remote(keymap("nec"), f",output={output}") as box:
            box.press("KEY_0")
        assert len(decoded()) == count
    message = cli("press", "--control", f"lirc-device:{LIRC},output=3,codes=box.toml", "KEY_0", expect=2)
    assert "has only 2 outputs" in message
    assert decoded() == []


def test_bad_input_sends_nothing(decoded):
    uri = f"lirc-device:{LIRC},codes={keymap('nec')}"
    assert "KEY_NONE" in cli("press", "--control", uri, "KEY_NONE", expect=2)
    assert "/dev/lirc9" in cli("press", "--control", uri.replace("lirc0", "lirc9"), "KEY_0", expect=2)
    assert "imon" in cli(
        "press", "--control", f"lirc-device:,codes={KEYMAPS}/imon_pad.toml", "KEY_UP", expect=2
    )
    assert decoded() == []


def test_learned_keys_send_what_was_learned(decoded):
    sent = {f"KEY_{variant.upper()}": (variant, scancodes[0]) for variant, (_, scancodes) in VARIANTS.items()}
    command = [TENFOOT, "ir", "learn", "--receiver", f"lirc-device:{LIRC}", "--out", "tv.codes", *sent]
    with running(command, stderr=subprocess.PIPE, text=True) as learning:
        for key, (variant, scancode) in sent.items():
            assert key in learning.stderr.readline()
            listen_for(VARIANTS[variant][0])
            run("ir-ctl", "--device", LIRC, "--scancode", f"{variant}:{scancode:#x}")
            assert codes(decoded()) == {(PROTOCOL_NUMBERS[variant], scancode)}
        assert learning.wait(30) == 0

    box = remote("tv.codes")
    for key, (variant, scancode) in sent.items():
        listen_for(VARIANTS[variant][0])
        box.press(key)
        assert codes(decoded()) == {(PROTOCOL_NUMBERS[variant], scancode)}, Path("tv.codes").read_text()
