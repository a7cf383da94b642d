"""The jobs of the accuracy run. accuracy.py starts each as a process, with its order and its result in JSON."""

import collections
import contextlib
import itertools
import json
import random
import re
import string
import sys
import time
from pathlib import Path

import cv2

import cases as pictures
import tenfoot
import walks
from accuracy_judge import same_label, verdict
from peers import kodi_rpc

#: Those that both keyboards have.
SYMBOLS = "@#&-+.?/"
#: The home screen's items that show without scrolling.
DEMO_LABELS = ["Guide", "Search", "Store", "Settings", "Northern Lights", "Paper Planets", "Midnight Baker"]


class Job:
    def __init__(self, seed, verbose):
        self.seed, self.verbose, self.misses = seed, verbose, itertools.count()

    def chance(self, purpose):
        return random.Random(f"{self.seed} {purpose}")

    def miss(self, name, noisy, problem, frame):
        if self.verbose:
            stem = re.sub(r"\W+", "-", name) + "-jpeg" * noisy
            path = walks.WORK / f"misses/{stem}-{next(self.misses)}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), frame)
            print(f"{path.name}: {problem}", file=sys.stderr, flush=True)

    def judge(self, name, noisy, focus, truth, frame):
        result = verdict(focus, truth, frame)
        if result != "right":
            seen = focus and f"{focus.text!r} at {focus.region}"
            self.miss(name, noisy, f"{result}: saw {seen}, not {truth.label!r} at {truth.region}", frame)
        return result

    def attempt(self, name, noisy, aim, action, outcome):
        """`None` if the action gives up, else whether `outcome` then tells what was aimed at."""
        try:
            action()
        except tenfoot.NavigationFailed as failure:
            self.miss(name, noisy, f"{aim!r} gave up: {failure}", tenfoot.get_frame())
            return "None"
        if (found := outcome()) == aim:
            return "right"
        self.miss(name, noisy, f"{aim!r} ended as {found!r}", tenfoot.get_frame())
        return "wrong"

    def walk_focus(self, name, noisy, steps):
        results = []
        with walks.box(name, noisy) as box:
            learn()
            for _, truth in walks.walk(box, steps, self.chance(name + " noisy" * noisy)):
                try:
                    tenfoot.settle()
                except tenfoot.NavigationFailed as failure:
                    self.miss(name, noisy, f"did not settle: {failure}", tenfoot.get_frame())
                focus, frame = tenfoot.describe().focus, tenfoot.get_frame()
                moved_since = box.truth() != truth
                no_word = name == "kodi" and not re.search(r"[^\W\d]{2}", truth.label or "")
                # On a film, only a focus that is made up counts.
                if not (moved_since or no_word or (truth == walks.Truth() and not focus)):
                    results.append(self.judge(name, noisy, focus, truth, frame))
        return results

    def stills(self, folders, noisy):
        results = {"with a focus": [], "with no focus": []}
        rows = Path(__file__).with_name("focus.tsv").read_text().splitlines()
        for name, place, *label in (row.split("\t") for row in rows if not row.startswith("#")):
            for path in [path for folder in folders for path in Path(folder).rglob(name)][:1]:
                frame = cv2.imread(str(path))
                frame = pictures.compressed(frame, 60) if noisy else frame
                region = None if place == "none" else tenfoot.Region(*json.loads(f"[{place}]"))
                truth = walks.Truth(label[0] if label else None, region)
                result = self.judge(name, noisy, tenfoot.describe(frame).focus, truth, frame)
                results["with a focus" if region else "with no focus"].append(result)
        return results

    def select_settings(self, noisy, cases):
        counts = collections.Counter()
        with walks.box("kodi", noisy) as box:
            settings = unambiguous(list(kodi_rpc.settings()))
            for section, category, label in self.chance("select").sample(settings, len(settings))[
                slice(*cases)
            ]:
                # Home's way in is a cogwheel with no label.
                kodi_rpc.open_window("settings")
                box.rest()
                path = [section, category]
                box.proxy.selected.clear()
                box.proxy.allows_ok = path.__contains__

                def go(path=path, label=label):
                    tenfoot.select(*path)
                    tenfoot.goto(label)

                def place(box=box):
                    setting = box.rest().label
                    return *box.proxy.selected[:1], category_shown(box), setting

                counts[self.attempt("select", noisy, (*path, kodi_rpc.without_value(label)), go, place)] += 1
                for wrong in (label for label in box.proxy.selected if label not in path):
                    counts["wrong OK"] += 1
                    self.miss("select", noisy, f"OK on {wrong!r}, on the way to {path}", tenfoot.get_frame())
        return counts

    def type_strings(self, name, noisy, cases):
        # Kodi can crash as its keyboard is closed, so each string has a box of its own.
        return [self.type_string(name, noisy, number) for number in range(*cases)]

    def type_string(self, name, noisy, number):
        text, seed = random_text(self.chance(f"typing {number}")), 1000 * self.seed + number
        with walks.box(name.format(seed=seed), noisy, drop=0.1, seed=seed) as box:
            box.open_keyboard()
            box.rest()

            def typed():
                box.rest()
                return box.typed()

            return self.attempt(f"typing {name}", noisy, text, lambda: tenfoot.type_text(text), typed)

    def time_gotos(self, name, count):
        """Times gotos on the home screen of a fresh box, learning included, then their presses on another."""
        result = {"goto": 0, "press_and_wait": 0, "idle": 0, "verdicts": []}
        chance = self.chance("goto")
        with walks.box(name) as box:
            labels = kodi_rpc.home_menu() if name == "kodi" else DEMO_LABELS

            def go(label):
                start = time.perf_counter()
                try:
                    tenfoot.goto(label)
                finally:
                    result["goto"] += time.perf_counter() - start

            for _ in range(count):
                here = box.truth().label
                label = chance.choice([label for label in labels if label != here])
                result["verdicts"].append(
                    self.attempt(
                        f"goto {name}", False, label, lambda label=label: go(label), lambda: box.rest().label
                    )
                )
            keys = box.keys()
        with walks.box(name) as box:
            box.device.wait_for_transition_to_end()
            for key in keys:
                start = time.perf_counter()
                # A time-out is left out, so that a press that does nothing cannot flatter `goto`.
                if tenfoot.press_and_wait(key):
                    result["press_and_wait"] += time.perf_counter() - start
                else:
                    result["idle"] += 1
        return {**result, "presses": len(keys)}

    def time_describe(self, name, steps):
        frames, moves, cold = [], [], []
        with walks.box(name) as box:
            learn()
            tenfoot.describe()
            before = box.truth()
            for key, truth in walks.walk(box, steps, self.chance(f"describe {name}")):
                # Not `settle`, which might read the screen before the clock starts.
                frames.append(box.still_frame())
                secs = timed(tenfoot.describe)
                if key in walks.ARROWS and truth != before:
                    moves.append(secs)
                before = truth
        for frame in frames:
            tenfoot._native.forget_readings()
            cold.append(timed(tenfoot.describe, frame))
        return {"cold": cold, "after a focus move": moves}


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def learn():
    # If the probe finds nothing, the walk's own presses may yet.
    with contextlib.suppress(tenfoot.NavigationFailed):
        tenfoot.learn_focus()


def unambiguous(settings):
    """Those whose label is on their screen once, counting the categories beside them."""

    def namesakes(section, category, label):
        beside = {other[1] for other in settings if other[0] == section}
        among = [other[2] for other in settings if other[:2] == (section, category)]
        return sum(same_label(other, label) for other in [*beside, *among])

    return [setting for setting in settings if namesakes(*setting) == 1]


def category_shown(box):
    """Left leads from a setting to its category, on a spinner by way of its other arrow."""
    for _ in range(3):
        if kodi_rpc.control() in kodi_rpc.CATEGORIES:
            return kodi_rpc.focus()
        box.device.press("KEY_LEFT", 0)
        box.rest()
    return None


def random_text(chance):
    """Five or six characters, of every kind, in any order but with no space at an end."""
    kinds = [string.ascii_lowercase, string.ascii_lowercase, string.ascii_uppercase, string.digits, SYMBOLS]
    characters = [chance.choice(kind) for kind in chance.sample(kinds, len(kinds))]
    if chance.random() < 0.5:
        characters.insert(chance.randrange(1, len(characters)), " ")
    return "".join(characters)


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    job = Job(order.pop("seed"), order.pop("verbose"))
    print(json.dumps(getattr(job, order.pop("function"))(**order)))
