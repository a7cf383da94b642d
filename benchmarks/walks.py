"""Seeded random walks on boxes that can tell where their focus is. As a program, it records one:

PYTHONPATH=tests scripts/offline .venv/bin/python benchmarks/walks.py demo:theme=text FOLDER
"""

import argparse
import contextlib
import itertools
import json
import random
import re
import time
from dataclasses import dataclass
from pathlib import Path

import cv2

import tenfoot
from peers import kodi, kodi_rpc, web_tv
from peers.processes import eventually

WORK = Path(__file__).absolute().parent.parent / "target/bench"
WEB_TV = WORK / "web_tv"
ARROWS = ["KEY_UP", "KEY_DOWN", "KEY_LEFT", "KEY_RIGHT"]
WEIGHTS = {"KEY_UP": 3, "KEY_DOWN": 6, "KEY_LEFT": 3, "KEY_RIGHT": 5, "KEY_OK": 3, "KEY_BACK": 1.5}
STEPS_BETWEEN_JUMPS = 8


@dataclass(frozen=True)
class Truth:
    """A label is None for an icon, and a region is None where the box does not tell. No focus is neither."""

    label: str | None = None
    region: tenfoot.Region | None = None


class Box:
    device: tenfoot.Device
    #: How long its focus must stay put before it can be taken to have finished with a key.
    steady_secs = 0.25

    def truth(self):
        raise NotImplementedError

    def allows(self, key):
        return True

    def jump(self, chance):
        """Yields the keys to press for some other screen, or None after going there with no key."""
        raise NotImplementedError

    def rest(self):
        truth, since = self.truth(), time.monotonic()
        while time.monotonic() - since < self.steady_secs:
            time.sleep(0.05)
            if (now := self.truth()) != truth:
                truth, since = now, time.monotonic()
        return truth

    def still_frame(self):
        return self.device.wait_for_transition_to_end(timeout_secs=3, stable_secs=0.3).frame


class Demo(Box):
    def __init__(self, stack, options, noisy):
        self.device = stack.enter_context(
            tenfoot.Device(options + (",format=mjpeg,noise=0.6" if noisy else ""))
        )

    def truth(self):
        state = self.device.demo.state()
        return Truth(state.focus, state.focus_region)

    def allows(self, key):
        state = self.device.demo.state()
        if state.screen == "player":
            return key == "KEY_BACK"
        return not (key == "KEY_OK" and state.dialog and state.focus in ("Restart", "Erase"))

    def jump(self, chance):
        yield chance.choice(["KEY_HOME", "KEY_HOME", "KEY_EPG", "KEY_SEARCH", "KEY_SETUP", "KEY_SETUP"])

    def keys(self):
        return [key["key"] for key in self.device.demo.state().keys]

    def open_keyboard(self):
        self.device.press("KEY_SEARCH", 0)
        if self.device.demo.state().keys[-1]["dropped"]:
            self.open_keyboard()

    def typed(self):
        return self.device.demo.state().search_text


def on_display(display, remote, noisy):
    jpeg = (
        f"ximagesrc display-name={display} use-damage=false show-pointer=false ! video/x-raw,framerate=30/1"
        " ! videoconvert ! video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc quality=60"
    )
    return tenfoot.Device(source_pipeline=jpeg if noisy else f"x11:{display}", control=remote)


class Web(Box):
    steady_secs = 0.5

    def __init__(self, stack, noisy):
        display, remote, self.focus = stack.enter_context(web_tv.web_tv(WEB_TV))
        self.device = stack.enter_context(on_display(display, remote, noisy))

    def truth(self):
        # Nothing has the focus while one page gives way to another.
        focus = eventually(self.focus)
        return Truth(focus["label"], tenfoot.Region(*focus["region"]))

    def jump(self, chance):
        tabs = ["Films", "Channels", "Preferences"]
        while (label := self.truth().label) not in tabs:
            yield "KEY_BACK"
        distance = tabs.index(chance.choice([tab for tab in tabs if tab != label])) - tabs.index(label)
        yield from ["KEY_DOWN" if distance > 0 else "KEY_UP"] * abs(distance)
        yield "KEY_RIGHT"


class Kodi(Box):
    steady_secs = 0.4
    SECTIONS = ("player", "media", "pvr", "service", "game", "interface", "system")
    MENUS = ("Home", "Settings")
    #: OK on these only opens a list, in which the walk never presses OK.
    LISTS = re.compile(r"Preferred .* language|Default select action|Character set|Artwork level|Timezone.*")

    def __init__(self, stack, noisy, drop, seed):
        display = stack.enter_context(kodi.kodi())
        self.proxy = stack.enter_context(kodi_rpc.proxy(drop, seed))
        self.device = stack.enter_context(on_display(display, self.proxy.uri, noisy))

    def truth(self):
        return Truth(kodi_rpc.drawn_focus())

    def allows(self, key):
        if key != "KEY_OK":
            return True
        if kodi_rpc.window()["label"] in self.MENUS:
            return kodi_rpc.control() in (9000, 9001)
        return bool(self.LISTS.fullmatch(kodi_rpc.focus()))

    def jump(self, chance):
        kodi_rpc.open_window(
            chance.choice(["home", "settings"] * 2 + [f"{name}settings" for name in self.SECTIONS])
        )
        yield None

    def keys(self):
        return ["KEY_OK" if button == "select" else f"KEY_{button.upper()}" for button in self.proxy.buttons]

    def open_keyboard(self):
        kodi_rpc.open_keyboard()

    def typed(self):
        return kodi_rpc.keyboard_text()


@contextlib.contextmanager
def box(name, noisy=False, drop=0.0, seed=0):
    """A fresh `kodi`, `web` or `demo:OPTIONS`, as the default device. Only Kodi takes `drop` and `seed`."""
    with contextlib.ExitStack() as stack:
        if name == "kodi":
            opened = Kodi(stack, noisy, drop, seed)
        else:
            opened = Web(stack, noisy) if name == "web" else Demo(stack, name, noisy)
        stack.enter_context(opened.device.as_default())
        opened.device.get_frame()
        opened.rest()
        yield opened


def wander(box, chance):
    while True:
        idle = set()
        for _ in range(STEPS_BETWEEN_JUMPS):
            keys = [key for key in WEIGHTS if key not in idle and box.allows(key)]
            if not keys:
                break
            [key], before = chance.choices(keys, [WEIGHTS[key] for key in keys]), box.truth()
            yield key
            # A key that did nothing is not tried again from the same place.
            idle = idle | {key} if box.truth() == before else set()
        yield from box.jump(chance)


def walk(box, steps, chance):
    """Yields each key, and the truth once the box has acted on it."""
    for key in itertools.islice(wander(box, chance), steps):
        if key:
            box.device.press(key, 0)
        yield key, box.rest()


def record(name, folder, steps, seed):
    folder.mkdir(parents=True, exist_ok=True)
    with box(name) as opened, open(folder / "truth.jsonl", "w") as lines:

        def save(number, key):
            cv2.imwrite(str(folder / f"{number:03}.png"), opened.still_frame())
            truth = opened.truth()
            region = truth.region and [
                truth.region.x,
                truth.region.y,
                truth.region.width,
                truth.region.height,
            ]
            line = {"file": f"{number:03}.png", "key": key, "label": truth.label, "region": region}
            print(json.dumps(line), file=lines, flush=True)

        save(0, None)
        for number, (key, _) in enumerate(walk(opened, steps, random.Random(f"{seed} {name}")), 1):
            save(number, key)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Records a walk as NNN.png and truth.jsonl.")
    parser.add_argument("box", help="kodi, web or demo:OPTIONS")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    record(options.box, options.folder, options.steps, options.seed)
