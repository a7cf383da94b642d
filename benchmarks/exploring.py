"""How a crawl gains from a second device, and how long large models take to compare."""

import copy
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).absolute().parent.parent / "tests"))

import interfaces
from helpers import TENFOOT

PARTS = ["crawl", "diff"]


def timed(*arguments, expect=0):
    start = time.perf_counter()
    done = subprocess.run([TENFOOT, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == expect, done.stderr
    return time.perf_counter() - start


def crawl(folder):
    one, two = (timed("explore", "--out", folder / f"by{count}", *["-d", "demo"] * count) for count in (1, 2))
    timed("model", "diff", folder / "by1", folder / "by2")
    print(
        f"| crawling the demo box, with one device and with two | {one:.0f} s, {two:.0f} s: {one / two:.2f}x | 1.7x |"
    )


def diff(folder):
    for count, target in [(2000, "5 s"), (20000, "")]:
        chance = random.Random(count)
        menus = interfaces.random_menus(chance, count)
        interfaces.write_model(folder / "old", menus)
        interfaces.write_model(folder / "new", interfaces.edit_at_random(chance, copy.deepcopy(menus), 5)[0])
        secs = timed(
            "model", "diff", folder / "old", folder / "new", "--html", folder / "page.html", expect=1
        )
        print(f"| `model diff`, {count:,} screens | {secs:.1f} s | {target} |")


def run(parts):
    print("| | result | target |\n|---|---|---|", flush=True)
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](Path(folder))
