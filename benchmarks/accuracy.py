"""The accuracy run: how well Tenfoot understands screens with no Page Object.

Each job is a process in a network namespace of its own, so that it has its own Kodi and learns from nothing else.
"""

import collections
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
WORK = ROOT / "target/bench"
PARTS = ["focus", "stills", "select", "typing", "goto", "describe"]
THEMES, SHADES = ["fill", "outline", "enlarge", "text"], ["dark", "light"]
PLAIN = {theme: [f"demo:theme={theme},shade={shade}" for shade in SHADES] for theme in THEMES}
#: The rows of the `focus` part: the boxes that each walks on, and its target.
WALKS = {
    "Kodi's word labels": (["kodi"], "98% right"),
    "outline, size and text-colour styles": (
        PLAIN["outline"] + PLAIN["enlarge"] + PLAIN["text"],
        "90% right, at most 2% wrong",
    ),
    "fill style": (PLAIN["fill"], ""),
    "scrolling under a fixed focus": (
        ["demo:theme=outline,scroll=fixed", "demo:theme=text,scroll=fixed"],
        "",
    ),
    "among things that move": (
        ["demo:theme=fill,restless=1", "demo:theme=enlarge,shade=light,restless=1"],
        "",
    ),
    "Enact's Sandstone": (["web"], ""),
}
#: How many times `steps` a walk is long, where that is not once.
LENGTHS = {"kodi": 4, "web": 2}
PICTURES = {False: "clean", True: "JPEG"}


def prepare_web_tv():
    if not shutil.which("npm"):
        sys.exit("The web sample is built with npm. Install Node.js 26 or later, with npm.")
    subprocess.run([sys.executable, ROOT / "tests/peers/web_tv.py", WORK / "web_tv"], check=True)


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def share(counts, verdict):
    return f"{counts[verdict]} ({counts[verdict] / max(counts.total(), 1):.1%})"


def verdicts(results):
    counts = collections.Counter(verdict for result in results for verdict in result)
    return (
        f"{share(counts, 'right')} right, {share(counts, 'wrong')} wrong, {counts['None']} None, "
        f"{counts['misread']} in the right place but misread, of {counts.total()}"
    )


def milliseconds(secs):
    ordered = sorted(secs)
    return f"{statistics.median(ordered) * 1e3:.0f} ms (9 in 10 within {ordered[len(ordered) * 9 // 10] * 1e3:.0f})"


class Run:
    def __init__(self, folders, steps, seed, verbose):
        self.folders, self.steps, self.seed, self.verbose = folders, steps, seed, verbose
        self.pool = ThreadPoolExecutor(2)

    def job(self, function, **arguments):
        order = json.dumps({"function": function, "seed": self.seed, "verbose": self.verbose, **arguments})
        command = [ROOT / "scripts/offline", sys.executable, ROOT / "benchmarks/accuracy_jobs.py", order]
        with tempfile.TemporaryDirectory() as empty:
            environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
            return json.loads(subprocess.check_output(command, cwd=empty, env=environment))

    def start(self, function, **arguments):
        """For jobs that are not timed. They mostly wait for their box, so two run at once."""
        return self.pool.submit(self.job, function, **arguments)

    def halves(self, function, count, **arguments):
        """Starts half the cases on a clean picture and the rest on a noisy one."""
        cases = {False: [0, (count + 1) // 2], True: [(count + 1) // 2, count]}
        return [self.start(function, noisy=noisy, cases=cases[noisy], **arguments) for noisy in PICTURES]

    def focus(self):
        prepare_web_tv()
        jobs = {
            (title, noisy): [
                self.start("walk_focus", name=name, noisy=noisy, steps=self.steps * LENGTHS.get(name, 1))
                for name in names
            ]
            for title, (names, _) in WALKS.items()
            for noisy in PICTURES
        }
        for title, (_, target) in WALKS.items():
            figures = [
                f"{picture}: {verdicts(job.result() for job in jobs[title, noisy])}"
                for noisy, picture in PICTURES.items()
            ]
            row(f"focus after learning, {title}", "<br>".join(figures), target)

    def stills(self):
        title, target = "focus on one unseen frame", "60% right, at most 10% wrong"
        folders = [str(folder) for folder in self.folders]
        results = {
            picture: self.job("stills", folders=folders, noisy=noisy) for noisy, picture in PICTURES.items()
        }
        if not any(results["clean"].values()):
            row(title, "not run: give the folder of screenshots that focus.tsv describes", target)
            return
        for kind, goal in [("with a focus", target), ("with no focus", "")]:
            figures = [f"{picture}: {verdicts([result[kind]])}" for picture, result in results.items()]
            row(f"{title}, screens {kind}", "<br>".join(figures), goal)

    def select(self):
        count = self.steps * 5 // 2
        clean, noisy = (collections.Counter(job.result()) for job in self.halves("select_settings", count))
        total = clean + noisy
        row(
            f"`select` to {count} random Kodi settings, half with JPEG noise",
            f"{total['right']} reached ({noisy['right']} with noise), {total['wrong']} ended elsewhere, "
            f"{total['None']} gave up; {total['wrong OK']} OKs on a wrong item",
            "48 of 50; no wrong OK",
        )

    def typing(self):
        boxes = {"Kodi": "kodi", "the demo box": "demo:drop=0.1,seed={seed}"}
        jobs = {title: self.halves("type_strings", self.steps, name=name) for title, name in boxes.items()}
        for title, halves in jobs.items():
            total = collections.Counter(verdict for job in halves for verdict in job.result())
            row(
                f"`type_text`, {self.steps} random strings, {title} dropping 1 key in 10, half with JPEG noise",
                f"{total['right']} exact, {total['wrong']} wrong, {total['None']} gave up",
                "all exact",
            )

    def goto(self):
        for title, name in {"Kodi": "kodi", "the demo box": "demo:clock=20:15"}.items():
            result = self.job("time_gotos", name=name, count=max(self.steps // 4, 1))
            ours, theirs, counts = (
                result["goto"],
                result["press_and_wait"],
                collections.Counter(result["verdicts"]),
            )
            row(
                f"time for a `goto`, {title}",
                f"{ours:.1f} s against {theirs:.1f} s ({ours / theirs if theirs else float('nan'):.2f}) for "
                f"{result['presses']} presses, less {result['idle']} that `press_and_wait` timed out on; "
                f"{counts['right']} right, {counts['wrong']} wrong, {counts['None']} gave up",
                "at most half",
            )

    def describe(self):
        for title, name in {"Kodi": "kodi", "the demo box": "demo:clock=20:15"}.items():
            result = self.job("time_describe", name=name, steps=self.steps)
            figures = [f"{milliseconds(secs)} {kind}" for kind, secs in result.items() if secs]
            row(f"`describe`, 720p, {title}", ", ".join(figures), "300 ms cold, 50 ms after a focus move")


def run(parts, folders, steps, seed, verbose):
    if verbose:
        shutil.rmtree(WORK / "misses", ignore_errors=True)
    print("| | result | target |\n|---|---|---|", flush=True)
    this = Run(folders, steps, seed, verbose)
    try:
        for part in parts:
            getattr(this, part)()
    finally:
        this.pool.shutdown(cancel_futures=True)
