"""Figures for a running rig: live capture, timing, the daemon, the command line and Page Objects."""

import base64
import compileall
import contextlib
import http.client
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy

import cases
import tenfoot

TENFOOT = str(Path(sys.executable).with_name("tenfoot"))
GUIDE = Path(__file__).parent.parent / "page-objects/demo/tests/images/guide-title.png"
LIVE_SECS = 5


def median_ms(call, repeats=30):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def clip(folder, screen, kind):
    """A loop of 1080p frames that all differ, if only by noise, played from files as a card would deliver them."""
    screen, frames = cv2.resize(screen, (1920, 1080)), []
    for step in range(6):
        frame = cases.compressed(numpy.roll(screen, 8 * step * ("moving" in kind), axis=1), 85 + step)
        data = (
            cv2.imencode(".jpg", frame)[1] if "MJPEG" in kind else cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_YUY2)
        )
        frames.append(data.tobytes())
    size = max(map(len, frames))
    for step, frame in enumerate(frames):
        # Equal sizes let a data rate time them. A JPEG is padded with fill bytes before its last marker.
        (folder / f"{step}.frame").write_bytes(frame[:-2] + b"\xff" * (size - len(frame)) + frame[-2:])
    caps = (
        "image/jpeg" if "MJPEG" in kind else "video/x-raw,format=YUY2"
    ) + ",width=1920,height=1080,framerate=60/1"
    return f"multifilesrc location={folder}/%d.frame loop=true caps={caps} ! identity datarate={60 * size}"


def cost_of_source(pipeline):
    """The share of a core that reading the files takes, which a card's driver would not need."""

    def secs(frames):
        command = pipeline.replace("loop=", f"num-buffers={frames} loop=")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(["gst-launch-1.0", "-q", *command.split(), "!", "fakesink", "sync=true"], check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    secs(1)
    return (secs(181) - secs(1)) / 3


def watch(pipeline, activity, source_share):
    """Runs in a process of its own, so that its time and memory are the device's alone."""
    sound = "audiotestsrc is-live=true" if activity == "watch_playback" else "none"
    Path("live.yaml").write_text(json.dumps({"devices": {"card": {"video": pipeline, "audio": sound}}}))
    device, seen = tenfoot.Device(config="live.yaml"), None
    list(device.frames(0.1))
    time.sleep(1)
    before, start, trace = device.health()["video"]["frames"], time.process_time(), Path("trace.jsonl")
    tenfoot._native.trace_write_to(trace)
    with contextlib.suppress(tenfoot.UITestFailure):
        if activity == "idle":
            time.sleep(LIVE_SECS)
        elif activity == "watch_playback":
            with device.watch_playback() as report:
                time.sleep(LIVE_SECS)
            print(report, end=" ")
        elif activity == "detect_motion":
            seen = sum(1 for _ in device.detect_motion(LIVE_SECS))
        elif activity == "wait_for_motion":
            device.wait_for_motion(LIVE_SECS, consecutive_frames=1000)
        else:
            device.wait_for_match(GUIDE, LIVE_SECS)
    share, frames = (
        (time.process_time() - start) / LIVE_SECS - float(source_share),
        device.health()["video"]["frames"] - before,
    )
    seen = seen or json.loads(trace.read_text().splitlines()[-1]).get("frames_seen")
    [peak] = [
        int(line.split()[1]) for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
    ]
    print(
        f"{share:.1%} of a core, {peak // 1024} MB"
        + (f", {min(seen, frames)} of {frames} frames seen" if seen else "")
    )


def live(work, screen):
    for kind, activities in {
        "YUY2, still": ["idle", "detect_motion", "wait_for_motion"],
        "YUY2, moving": ["detect_motion", "wait_for_motion", "wait_for_match", "watch_playback"],
        "MJPEG, moving": ["idle", "wait_for_motion", "watch_playback"],
    }.items():
        pipeline = clip(work, screen, kind)
        source = cost_of_source(pipeline)
        yield f"1080p60 {kind}: the source, which is taken off the rows below", f"{source:.1%} of a core"
        for activity in activities:
            output = subprocess.check_output(
                [sys.executable, __file__, pipeline, activity, str(source)], cwd=work, text=True
            )
            yield f"1080p60 {kind}: {activity}", output.strip()


def timing(work, screen):
    errors = {"press_and_wait, start": [], "press_and_wait, end": [], "wait_for_match": []}
    with tenfoot.Device("demo:size=1920x1080,fps=60,clock=20:15") as box:
        for key in ["KEY_RIGHT", "KEY_LEFT"] * 10:
            transition, truth = box.press_and_wait(key, stable_secs=0.2), box.demo.state()
            errors["press_and_wait, start"].append(
                transition.animation_start_time - truth.animation_start_time
            )
            errors["press_and_wait, end"].append(transition.end_time - truth.animation_end_time)
        title = box.press_and_wait("KEY_EPG", stable_secs=0.2).frame[40:120, 80:360]
        for _ in range(20):
            box.press_and_wait("KEY_HOME", stable_secs=0.1)
            box.press("KEY_EPG", 0)
            errors["wait_for_match"].append(
                box.wait_for_match(title).time - box.demo.state().animation_start_time
            )
    for name, differences in errors.items():
        yield f"{name}: worst error of 20, at 1080p60", f"{max(map(abs, differences)) * 60:.2f} frames"


@contextlib.contextmanager
def served(work):
    config = work / "rig.yaml"
    config.write_text("devices: {box: {video: 'demo:noise=0.2,clock=20:15', interpress_delay_secs: 0}}")
    command = [TENFOOT, "serve", "--config", config, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield config, http.client.HTTPConnection(process.stdout.readline().split("/")[2])
        finally:
            process.terminate()


def daemon(work, screen):
    def fresh_frame_ms(call):
        """Each call gets a frame that nobody has converted yet."""
        return statistics.median(time.sleep(0.04) or median_ms(call, 1) for _ in range(40))

    def costs(device):
        return fresh_frame_ms(lambda: device.press("KEY_INFO", 0)), fresh_frame_ms(
            lambda: device.match(GUIDE)
        )

    with tenfoot.Device("demo:noise=0.2,clock=20:15") as device:
        press, match = costs(device)
    with served(work) as (config, connection):
        with tenfoot.Device("box", config=config) as device:
            far_press, far_match = costs(device)
        yield "Python `press`", f"{press:.2f} ms in process, {far_press:.2f} ms through the daemon"
        yield (
            "Python `match`, whole frame",
            f"{match:.2f} ms in process, {far_match:.2f} ms through the daemon ({far_match / match:.2f}x)",
        )

        def request(path, body=None):
            connection.request(
                "POST" if body else "GET", f"/api/v1/devices/box/{path}", body and json.dumps(body)
            )
            assert connection.getresponse().read()

        line = {"region": {"x": 124, "y": 24, "width": 400, "height": 56}}
        image = {"image": base64.b64encode(GUIDE.read_bytes()).decode()}
        for path, body in [
            ("press", {"key": "KEY_INFO"}),
            ("screenshot.jpg", None),
            ("screenshot.png", None),
            ("match", image),
            ("ocr", line),
        ]:
            yield (
                f"HTTP `{path}`, 720p",
                f"{fresh_frame_ms(lambda path=path, body=body: request(path, body)):.2f} ms",
            )


def commands(work, screen):
    # As pip does when it installs the package.
    compileall.compile_dir(Path(tenfoot.__file__).parent.parent, quiet=1)
    (work / "empty.py").write_text("")
    (work / "test_empty.py").write_text("def test_nothing(): pass")
    cv2.imwrite(str(work / "screen.png"), cv2.resize(screen, (1280, 720)))
    with served(work) as (config, _), tempfile.TemporaryDirectory() as results:
        for command in [
            f"run --device demo: --results {results} empty.py",
            f"run --device demo: --results {results} test_empty.py",
            f"press --config {config} KEY_INFO",
            f"screenshot --config {config} shot.png",
            f"match {GUIDE} screen.png",
            "ocr screen.png",
        ]:
            words = command.split()
            took = median_ms(
                lambda words=words: subprocess.run([TENFOOT, *words], cwd=work, capture_output=True), 9
            )
            yield f"`tenfoot {words[0]} ... {Path(words[-1]).name}`", f"{took:.0f} ms"


def pages(work, screen):
    screen, chance = cv2.resize(screen, (1280, 720)), random.Random(1)

    def frame():
        return tenfoot._images.from_capture(tenfoot._native.CapturedFrame(screen, time.time()), "bench")

    for count in (50, 500):
        classes = []
        for number in range(count):
            path = work / f"cases/page-{number}.png"
            cv2.imwrite(
                str(path),
                cases.cut(screen, *cases.busy_place(screen, 160, 48, chance), 160, 48)[
                    :: 1 if number == 0 else -1
                ],
            )
            visible = property(lambda self, path=path: tenfoot.match(path, self._frame))
            classes.append(type(f"Page{number}", (tenfoot.FrameObject,), {"is_visible": visible}))
        took = median_ms(lambda classes=classes: list(tenfoot.detect_pages(frame(), classes)), 5)
        yield f"`detect_pages`, {count} Page Objects that each search a whole 720p frame", f"{took:.0f} ms"


PARTS = {"live": live, "timing": timing, "daemon": daemon, "commands": commands, "pages": pages}

if __name__ == "__main__":
    watch(*sys.argv[1:])
