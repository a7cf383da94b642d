"""What keeping evidence costs, and how quickly the pages answer."""

import contextlib
import json
import os
import random
import resource
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).absolute().parent.parent / "tests"))

from helpers import TENFOOT
from peers.processes import running

PARTS = ["recording", "tracing", "viewer", "trace", "results"]
FILMED_SECS = 10
#: In the page: from a click until the picture differs.
CLICK = """async (key) => {
    const canvas = document.querySelector("canvas"), context = canvas.getContext("2d");
    const sample = () => context.getImageData(0, 138, 600, 1).data.join();
    const [before, start] = [sample(), performance.now()];
    document.querySelector(`[aria-label=${key}]`).click();
    while (sample() === before) await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def row(what, result, target=""):
    print(f"| {what} | {result} | {target} |", flush=True)


def tenfoot(*arguments):
    subprocess.run([TENFOOT, *arguments], check=True, capture_output=True)


@contextlib.contextmanager
def serving():
    with running(
        [TENFOOT, "serve", "--listen", "127.0.0.1:0"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as daemon:
        yield daemon.stdout.readline().split()[-1].removesuffix("/api/v1")


@contextlib.contextmanager
def browsing():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-gpu"],
        ).new_page()


def recording():
    Path("wait.py").write_text(f"import time; time.sleep({FILMED_SECS})")

    def cost(options, video):
        Path("tenfoot.yaml").write_text(
            f"devices: {{box: {{video: 'demo:{options}'}}}}\nresults: {{video: {video}}}"
        )
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        tenfoot("run", "--results", f"{options}{video}", "wait.py")
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / FILMED_SECS

    for name, options in [
        ("a still menu", "fps=30"),
        ("menus over video", "fps=30,restless=1"),
        ("the same with noise", "fps=30,restless=1,noise=0.5"),
    ]:
        extra = cost(options, True) - cost(options, False)
        megabytes = Path(f"{options}True/wait/video.webm").stat().st_size / FILMED_SECS * 3600 / 1e6
        row(f"recording 720p30, {name}", f"{extra:.0%} of a core, {megabytes:.0f} MB an hour", "20%")


def tracing():
    tenfoot("init")
    # The plugin keeps evidence only if nothing has taken its recorder's name.
    Path("bare.py").write_text(
        "def pytest_configure(config): config.pluginmanager.register(object(), 'tenfoot-recorder')"
    )

    def timed(*options):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "pytest", *options], check=True, capture_output=True)
        return time.perf_counter() - start

    rounds = [(timed(), timed("-p", "bare")) for _ in range(3)]
    kept, bare = (statistics.median(times) for times in zip(*rounds, strict=True))
    row(
        "the example suite with all evidence, and with none",
        f"{kept:.1f} s, {bare:.1f} s: {kept / bare - 1:+.1%}",
        "3%",
    )


def viewer():
    with serving() as url, browsing() as page:
        page.goto(f"{url}/#/device?name=demo")
        page.wait_for_function("() => document.querySelector('canvas')?.width > 100")
        times = []
        for key in ["KEY_RIGHT", "KEY_LEFT"] * 15:
            time.sleep(0.6)
            times.append(page.evaluate(CLICK, key))
    row(
        "from a click on the remote to the changed picture",
        f"{statistics.median(times):.0f} ms, at worst {max(times):.0f}",
        "200 ms",
    )


def trace():
    Path("it.py").write_text("import tenfoot; tenfoot.press('KEY_OK'); tenfoot.ocr()")
    tenfoot("run", "-d", "demo", "--results", "out", "it.py")
    header, *lines = Path("out/it/trace.jsonl").read_text().splitlines()
    events = [event for event in map(json.loads, lines) if event["event"] in ("key", "ocr")]
    with browsing() as page:
        for hours, target in [(1, "2 s"), (10, "")]:
            many = (
                json.dumps({**events[n % 2], "time": events[0]["time"] + n / 10})
                for n in range(36_000 * hours)
            )
            Path("out/it/trace.jsonl").write_text("\n".join([header, *many]))
            Path("out/it/report.html").unlink()
            tenfoot("report", "out")
            start = time.perf_counter()
            page.goto(Path("out/it/report.html").absolute().as_uri())
            page.wait_for_selector(".event")
            row(
                f"opening a trace of {hours} h, with 10 events a second",
                f"{time.perf_counter() - start:.1f} s",
                target,
            )


def results():
    Path("it.py").write_text("")
    tenfoot("run", "-d", "demo", "--results", "results", "it.py")
    chance, made = random.Random(1), 1
    with (
        serving() as url,
        browsing() as page,
        contextlib.closing(sqlite3.connect("results/results.db")) as store,
    ):
        [(record,)] = store.execute("SELECT record FROM results")
        for count, target in [(100_000, "200 ms"), (1_000_000, "")]:
            for n in range(made + 1, count + 1):
                cause = f"Cause {chance.randrange(40)}" if chance.random() < 0.1 else None
                values = [
                    n,
                    f"tests/test_area.py::test_{n % 500}",
                    "failed" if cause else "passed",
                    n,
                    chance.random(),
                    f"b{n // 1000}",
                    cause,
                    record,
                ]
                store.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, NULL, 0, ?)", values)
                store.executemany(
                    "INSERT INTO tags VALUES (?, ?)", [(f"device=box{n % 8}", n), (f"build=b{n // 1000}", n)]
                )
            store.commit()
            made = count
            for name, query in [
                ("the list", ""),
                ("filtered by a tag", "tag=device=box3"),
                ("by cause", "view=causes"),
                ("by test and build", "view=history"),
            ]:
                times = []
                for _ in range(5):
                    page.goto(f"{url}/#/devices")
                    page.wait_for_selector(".wall")
                    show = "async (hash) => { const start = performance.now(); location.hash = hash; while (!document.querySelector('td')) await new Promise(requestAnimationFrame); return performance.now() - start }"
                    times.append(page.evaluate(show, f"#/results?{query}"))
                row(
                    f"{count:,} results in the browser, {name}",
                    f"{statistics.median(times):.0f} ms",
                    "" if "view" in query else target,
                )


def run(parts):
    print("| | result | target |\n|---|---|---|", flush=True)
    start = os.getcwd()
    for part in parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            globals()[part]()
            os.chdir(start)
