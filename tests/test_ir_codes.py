"""`tenfoot ir`, against LIRC's and the kernel's own tools."""

import json
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import ROOT, TENFOOT, cli, run, write

SAMPLES = ROOT / "ir-blaster/codes/tests/samples"
LIRC_REMOTES = sorted(Path("/usr/share/lirc/remotes").glob("*/lircd.conf*"))


def encode(file, key, *options):
    return json.loads(cli("ir", "encode", file, key, "--json", *options))["durations"]


def irsimsend(file, key, count=1):
    """LIRC's pulses for a key, or None if it cannot send it."""
    command = ["irsimsend", "--count", str(count), "--keysym", key, file]
    sent = subprocess.run(command, capture_output=True, env={"XDG_CACHE_HOME": "."})
    pulses = Path("simsend.out").read_text() if sent.returncode == 0 else ""
    return pulses if pulses.startswith("pulse") else None


def compare_with_lirc(choose):
    """Returns how many keys both sent alike. `choose` picks among a file's keys."""
    assert len(LIRC_REMOTES) > 50, "install lirc-compat-remotes"
    cases = []
    for file in LIRC_REMOTES:
        Path("simsend.out").unlink(missing_ok=True)
        names = subprocess.run(["irsimsend", file], capture_output=True, env={"XDG_CACHE_HOME": "."})
        if names.returncode == 0 and "pulse" in Path("simsend.out").read_text():
            keys = choose(sorted(set(names.stdout.decode().split())))
            cases += [(file, key, pulses) for key in keys if (pulses := irsimsend(file, key))]

    def differs(case):
        file, key, pulses = case
        ours = subprocess.run([TENFOOT, "ir", "encode", file, "--", key], capture_output=True, text=True)
        return ours.stdout != pulses and f"{file} {key} {ours.stderr}"

    with ThreadPoolExecutor(2) as pool:
        assert not list(filter(None, pool.map(differs, cases)))
    return len(cases)


def test_a_key_of_every_remote_in_lirc_gives_its_pulses():
    assert compare_with_lirc(lambda keys: random.Random(1).sample(keys, 1)) > 20


@pytest.mark.slow
def test_every_key_of_every_remote_in_lirc_gives_its_pulses():
    print(compared := compare_with_lirc(lambda keys: keys), "keys")
    assert compared > 1000


def random_remote(rng):
    encoding = rng.choice(["SPACE_ENC", "SPACE_FIRST", "RC5", "RC6", "RCMM", "XMP"])
    flags = [
        flag
        for flag in ["REVERSE", "CONST_LENGTH", "NO_HEAD_REP", "NO_FOOT_REP", "REPEAT_HEADER"]
        if rng.random() < 0.3
    ]
    bits, pre, post = 4 * rng.randint(1, 6), 4 * rng.randint(0, 3), 4 * rng.randint(0, 2)
    lines = [f"flags {'|'.join([encoding, *flags])}", f"bits {bits}", "gap 400000"]
    lines += [f"pre_data_bits {pre}", f"pre_data {rng.getrandbits(pre)}"]
    lines += [f"post_data_bits {post}", f"post_data {rng.getrandbits(post)}"]
    optional = [name for name in ["header", "pre", "post", "foot", "repeat"] if rng.random() < 0.4]
    lines += [
        f"{name} {rng.randint(200, 900)} {rng.randint(200, 900)}"
        for name in ["zero", "one", "two", "three", *optional]
    ]
    lines += [f"{name} {rng.randint(200, 900)}" for name in ["plead", "ptrail"] if rng.random() < 0.6]
    rare = {
        "repeat_gap": 30000,
        "toggle_bit": rng.randint(1, bits),
        "toggle_bit_mask": rng.getrandbits(bits + pre + post),
        "toggle_mask": rng.getrandbits(bits),
        "repeat_mask": rng.getrandbits(bits),
    }
    lines += [f"{name} {value}" for name, value in rare.items() if rng.random() < 0.25]
    codes = f"KEY_A {rng.getrandbits(bits)}\nKEY_B {rng.getrandbits(bits)}"
    return (
        "begin remote\nname random\n" + "\n".join(lines) + f"\nbegin codes\n{codes}\nend codes\nend remote\n"
    )


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 500), marks=pytest.mark.slow)])
def test_random_remotes_repeat_as_in_lirc(seeds):
    for seed in seeds:
        file = write("random.conf", random_remote(random.Random(seed)))
        theirs = irsimsend(file, "KEY_B", count=3)
        assert cli("ir", "encode", file, "KEY_B", "--repeats", 2).startswith(theirs), file.read_text()


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_every_format_gives_the_same_press_however_it_was_saved(sample):
    expected = [int(word) for word in irsimsend(SAMPLES / "tv.lircd.conf", "KEY_POWER").split()[1::2]]
    comment = "" if sample.suffix == ".csv" else "# Télécommande\n"
    text = comment + sample.read_text()
    for encoding, newline in [("latin-1", "\r\n"), ("utf-16", "\n"), ("utf-8-sig", "\r")]:
        # The name does not give the format away.
        Path("codes.txt").write_bytes(text.replace("\n", newline).encode(encoding))
        assert encode("codes.txt", "key_power") == expected


def test_pronto_agrees_with_pronto2lirc():
    words = " ".join((SAMPLES / "tv.codes").read_text().split("KEY_LIGHT:")[1].split())
    run("pronto2lirc", write("lamp.hex", f"KEY_LIGHT: {words}\n"))
    theirs = encode("lircd.conf", "KEY_LIGHT")[:-1]
    assert encode(SAMPLES / "tv.codes", "KEY_LIGHT")[:-1] == pytest.approx(theirs, abs=2)


def test_the_kernels_keymaps_all_load():
    keymaps = [path for path in Path("/lib/udev/rc_keymaps").glob("*.toml") if '= "KEY_' in path.read_text()]
    assert len(keymaps) > 100, "install ir-keytable"
    for keymap in random.Random(1).sample(keymaps, 8):
        assert "KEY_" in cli("ir", "keys", keymap)
    assert "cannot send the protocol" in cli(
        "ir", "encode", "/lib/udev/rc_keymaps/cec.toml", "KEY_OK", expect=2
    )


@pytest.mark.parametrize(
    ("protocol", "address", "command", "sent"),
    [
        ("NECext", "EE 87 00 00", "0A 76 00 00", "EE 87 0A 76"),
        ("Samsung32", "07 00 00 00", "02 00 00 00", "07 07 02 FD"),
        # The power key of Panasonic's TVs.
        ("Kaseikyo", "80 02 20 00", "D0 03 00 00", "02 20 80 00 3D BD"),
    ],
)
def test_flippers_fields_are_packed_as_its_firmware_does(protocol, address, command, sent):
    write(
        "tv.ir", f"name: Power\ntype: parsed\nprotocol: {protocol}\naddress: {address}\ncommand: {command}\n"
    )
    bits = [space > 1000 for space in encode("tv.ir", "Power")[3:-1:2]]
    assert sum(bit << place for place, bit in enumerate(bits)).to_bytes(
        len(bits) // 8, "little"
    ) == bytes.fromhex(sent)


def test_toggles_and_required_repeats():
    write("keys.codes", "A: rc5 0 12\nB: sony12 1 21\n")
    assert encode("keys.codes", "A") != encode("keys.codes", "A", "--toggled")
    assert sum(encode("keys.codes", "B")) == 3 * 45000


@pytest.mark.parametrize("keymap", ["apple-tv", "generic-nec"])
def test_our_keymaps_are_lircs_too(keymap):
    file = ROOT / f"config/remote-control/{keymap}.lircd.conf"
    assert cli("ir", "encode", file, "KEY_OK") == irsimsend(file, "KEY_OK")


def test_includes_are_read_once_from_beside_their_file():
    write("lirc/lircd.conf", 'include "lircd.conf.d/*.conf"\n')
    write("lirc/lircd.conf.d/loop.conf", "include <../lircd.conf>\n")
    shutil.copy(SAMPLES / "tv.lircd.conf", "lirc/lircd.conf.d")
    assert cli("ir", "keys", "lirc/lircd.conf").split() == ["KEY_POWER", "KEY_UP", "KEY_LIGHT"]
    assert cli("ir", "keys", "lirc/lircd.conf", "--remote", "lamp").split() == ["KEY_LIGHT"]


@pytest.mark.parametrize(
    ("sample", "old", "new", "message"),
    [
        ("tv.lircd.conf", "0x10EF", "0x10EG", ':15: "0x10EG" is not a number'),
        ("tv.lircd.conf", "ptrail", "ptrial", ':9: a remote has no setting "ptrial"'),
        ("tv.lircd.conf", "  end codes\n", "", ":17: `end remote` cannot come before `end codes`"),
        ("tv.lircd.conf", "1500 500", "1500", ":25: a raw code has an odd number"),
        ("tv.lircd.conf", "gap 108000", "gap 1000", ":15: KEY_POWER cannot be sent: with CONST_LENGTH"),
        ("tv.lircd.conf", "# Two remotes.", 'include "gone.conf"', ':1: there is no file "gone.conf"'),
        ("tv.ir", "NEC", "NEK", ':4: KEY_POWER cannot be sent: unknown protocol "NEK"; did you mean "nec"?'),
        ("tv.ir", "04 00 00 00", "04 01 00 00", "nec's address has 8 bits, so it cannot be 0x104"),
        ("tv.ir", "type: parsed\n", "", ':4: "KEY_POWER" has no `type`'),
        ("tv.toml", '"KEY_POWER"', "KEY_POWER", ":6: "),
        ("tv.codes", " 0ED8", "", ':4: "KEY_LIGHT": its header promises 12 words'),
        ("tv.codes", "0x08", "010", "may be hexadecimal or decimal"),
        ("tv.codes", "KEY_UP", "KEY_POWER", ':3: "KEY_POWER": this key is on line 2 as well'),
        ("tv.csv", ",8", ",eight", ':2: "eight" is not a number'),
    ],
)
def test_a_broken_file_gives_file_line_and_cause(sample, old, new, message):
    Path(sample).write_text((SAMPLES / sample).read_text().replace(old, new))
    said = cli("ir", "encode", sample, "KEY_POWER", expect=2)
    assert re.match(rf"tenfoot: {sample}:\d+: ", said)
    assert message in said
