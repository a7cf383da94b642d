"""Capture from vivid, the kernel's virtual card. These tests run inside the guest."""

import itertools
import json
import os
import re
import subprocess
import time
from pathlib import Path

import numpy
import pytest

import tenfoot
from helpers import cli, events, run, write
from peers.kernel.vivid import unplugged
from peers.processes import eventually, running

CARD, OUTPUT, METADATA = "/dev/video0", "/dev/video1", "/dev/video2"
HDMI, WEBCAM = 0, 1
NO_SIGNAL, NO_LOCK, OUT_OF_RANGE, SELECTED_TIMINGS = 1, 2, 3, 4
TIMINGS = {"576p50": 4, "720p30": 7, "720p60": 9, "1080p25": 11, "1080i50": 13}
# White, yellow, cyan, green, magenta, red, blue and black at 75%, where a wrong matrix or range is not clipped away.
BARS = 191 * numpy.array(
    [[1, 1, 1], [0, 1, 1], [1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1], [1, 0, 0], [0, 0, 0]]
)


def control(**values):
    run("v4l2-ctl", "--set-ctrl", ",".join(f"{name}={value}" for name, value in values.items()))


def box_sends(mode):
    control(dv_timings_signal_mode=SELECTED_TIMINGS, dv_timings=TIMINGS[mode])


@pytest.fixture(autouse=True)
def _a_card_that_was_last_used_with_another_source():
    run("v4l2-ctl", "--set-input", HDMI)
    control(enable_capture_scaler=0, enable_capture_cropping=0, enable_capture_composing=0)
    control(osd_text_mode=2, horizontal_movement=3, y_cbcr_encoding=0, quantization=0)
    run("v4l2-ctl", "--set-dv-bt-timings", "index=0")
    box_sends("720p30")
    configure()


def configure(**settings):
    write(
        "tenfoot.yaml", json.dumps({"devices": {"box": {"video": CARD, "remote": "file:keys", **settings}}})
    )


@pytest.fixture(params=["in process", "through the daemon"])
def open_box(request, serve):
    def open_it():
        if request.param == "through the daemon":
            serve(Path("tenfoot.yaml").read_text())
        return tenfoot.Device("box")

    return open_it


def colour_error(frame):
    """Looks at the top and the bottom, so that a picture which does not fill the frame fails."""
    columns = [frame.width * (2 * bar + 1) // 16 for bar in range(8)]
    return numpy.abs(numpy.asarray(frame)[[2, -3]][:, columns] - BARS).max()


def mode(box):
    video = box.health()["video"]
    return video["source_size"]["width"], video["source_size"]["height"], round(video["fps"])


def next_frame(box, predicate):
    return next(frame for frame in box.frames(timeout_secs=20) if predicate(frame))


@pytest.mark.parametrize("scaler", [0, 1], ids=["plain card", "scaling card"])
@pytest.mark.parametrize(
    ("sent", "expected"),
    [("720p60", (1280, 720, 60)), ("1080p25", (1920, 1080, 25)), ("576p50", (720, 576, 50))],
)
def test_the_mode_is_the_one_that_the_box_sends(scaler, sent, expected):
    control(enable_capture_scaler=scaler, enable_capture_composing=scaler)
    box_sends(sent)
    box = tenfoot.Device("box")
    assert colour_error(box.get_frame()) <= 3
    assert mode(box) == expected
    assert box.health()["video"]["reconnects"] == 0


@pytest.mark.parametrize("scaler", [0, 1], ids=["plain card", "scaling card"])
def test_video_that_comes_as_separate_fields_is_refused_with_a_remedy(scaler):
    control(enable_capture_scaler=scaler)
    box_sends("1080i50")
    assert "set it to a progressive mode" in cli("screenshot", expect=2)


def test_a_card_with_a_list_of_modes_gives_the_smooth_one_that_fits():
    run("v4l2-ctl", "--set-input", WEBCAM)
    configure(size="640x360")
    box = tenfoot.Device("box")
    assert colour_error(box.get_frame()) <= 3
    assert mode(box) == (640, 360, 40)


def test_a_card_opens_by_a_link_and_is_scaled_to_the_size():
    link = Path("pci-0000:00:14.0-usb-0:1:1.0-video-index0").absolute()
    link.symlink_to(CARD)
    configure(video=str(link), size="640x360")
    cli("screenshot", "shot.png")
    assert tenfoot.load_image(Path("shot.png").absolute()).shape == (360, 640, 3)


@pytest.mark.parametrize("quantization", [1, 2], ids=["full", "limited"])
@pytest.mark.parametrize("encoding", [1, 2], ids=["BT.601", "BT.709"])
def test_colours_follow_what_the_card_states(encoding, quantization):
    control(y_cbcr_encoding=encoding, quantization=quantization)
    box = tenfoot.Device("box")
    assert colour_error(box.get_frame()) <= 3
    assert box.health()["video"]["format"] == "YUY2"


def test_timestamps_rise_and_agree_with_the_clock(open_box):
    control(horizontal_movement=5)
    box, before = open_box(), time.time()
    times = [frame.time for frame in itertools.islice(box.frames(), 60)]
    assert times == sorted(set(times))
    assert before - 1 < times[0] < times[-1] <= time.time() + 0.01
    assert times[-1] - times[0] > 58 / 30


def test_doctor_lists_the_capture_node_alone_and_tries_it():
    report = cli("doctor", "--device", "box")
    assert f"vivid-000-vid-cap at {CARD}" in report
    assert OUTPUT not in report and METADATA not in report
    assert int(re.search(r"1280x720 YUY2 at (\d+) frames a second", report)[1]) == pytest.approx(30, abs=3)

    control(dv_timings_signal_mode=NO_SIGNAL)
    assert "the box sends no signal" in cli("doctor", "--device", "box", expect=2)


@pytest.mark.parametrize("loss", [NO_SIGNAL, NO_LOCK, OUT_OF_RANGE])
def test_no_signal_gives_black_frames_and_keys_still_work(open_box, loss):
    box = open_box()
    assert box.get_frame().signal
    control(dv_timings_signal_mode=loss)
    black = next_frame(box, lambda frame: not frame.signal or colour_error(frame) > 3)
    assert (black.signal, black.shape, black.max()) == (False, (720, 1280, 3), 0)
    assert not box.press("KEY_OK").frame_before.signal
    assert Path("keys").read_text() == "KEY_OK\n"

    box_sends("720p30")
    assert colour_error(next_frame(box, lambda frame: frame.signal)) <= 3
    assert box.health()["video"]["reconnects"] == 0


def test_a_box_may_be_off_at_the_start(open_box):
    control(dv_timings_signal_mode=NO_SIGNAL)
    box = open_box()
    black = box.get_frame()
    assert (black.signal, black.max()) == (False, 0)
    box_sends("1080p25")
    assert colour_error(next_frame(box, lambda frame: frame.signal)) <= 3
    assert mode(box) == (1920, 1080, 25)
    assert box.health()["video"]["reconnects"] == 0


@pytest.mark.parametrize("scaler", [0, 1], ids=["plain card", "scaling card"])
def test_frames_keep_their_size_when_the_box_changes_resolution(scaler):
    control(enable_capture_scaler=scaler, enable_capture_composing=scaler)
    configure(size="640x360")
    box = tenfoot.Device("box")
    box.get_frame()
    box_sends("1080p25")
    eventually(lambda: mode(box) == (1920, 1080, 25))
    frame = next_frame(box, lambda frame: frame.signal)
    assert frame.shape == (360, 640, 3)
    assert colour_error(frame) <= 3
    assert box.health()["video"]["reconnects"] == 0


@pytest.mark.parametrize("video", [CARD, f"v4l2src device={CARD}"])
def test_reboots_cost_no_descriptors_and_are_no_failures(video):
    configure(video=video)
    box = tenfoot.Device("box")

    def descriptors_after_reboots(count):
        for _ in range(count):
            control(dv_timings_signal_mode=NO_SIGNAL)
            next_frame(box, lambda frame: not frame.signal)
            box_sends("720p30")
            next_frame(box, lambda frame: frame.signal)
        return len(os.listdir("/proc/self/fd"))

    box.get_frame()
    assert descriptors_after_reboots(1) == descriptors_after_reboots(5)
    assert box.health()["video"]["reconnects"] == 0


def test_colours_stay_right_when_the_box_changes_its_range():
    box = tenfoot.Device("box")
    box.get_frame()
    control(quantization=1)
    assert max(colour_error(frame) for frame in box.frames(timeout_secs=1)) <= 3
    assert box.health()["video"]["reconnects"] == 0


def run_test(body, expect):
    """Returns what `tenfoot run` printed, and the events in its trace that concern capture."""
    write("test_box.py", f"import tenfoot\nfrom {__name__} import *\ndef test():\n    " + "\n    ".join(body))
    tests = str(Path(__file__).parents[2])
    output = cli(
        "run",
        "--results",
        "results",
        "test_box.py::test",
        expect=expect,
        env={**os.environ, "PYTHONPATH": tests},
    )
    [trace] = Path("results").rglob("trace.jsonl")
    kinds = [event["event"] for event in sorted(events(trace), key=lambda event: event["time"])]
    return output, [kind for kind in kinds if kind.startswith(("signal_", "capture_"))]


def test_a_reboot_into_another_resolution_is_traced_and_is_no_failure():
    body = [
        "assert tenfoot.get_frame().height == 720",
        "control(dv_timings_signal_mode=NO_SIGNAL)",
        "next_frame(tenfoot, lambda frame: not frame.signal)",
        "box_sends('576p50')",
        "assert next_frame(tenfoot, lambda frame: frame.signal).height == 576",
    ]
    assert run_test(body, expect=0)[1] == ["signal_lost", "signal_recovered"]


def test_unplugging_is_a_broken_rig():
    body = ["tenfoot.get_frame()", "with unplugged(): list(tenfoot.frames(timeout_secs=5))"]
    output, traced = run_test(body, expect=2)
    assert "NoVideo" in output and CARD in output
    assert traced == ["capture_failed"]


@pytest.mark.parametrize("signal", [True, False], ids=["box on", "box off"])
def test_an_unplugged_card_gives_no_stale_frame_and_comes_back(open_box, signal):
    box = open_box()
    last = box.get_frame()
    if not signal:
        control(dv_timings_signal_mode=NO_SIGNAL)
        next_frame(box, lambda frame: not frame.signal)
    with unplugged():
        eventually(lambda: box.health()["video"]["status"] == "failed")
        with pytest.raises(tenfoot.NoVideo, match="plug"):
            box.wait_for_match(numpy.array(last[:64, 100:228]), timeout_secs=1)
        replugged = time.time()
    frame = box.get_frame()
    assert frame.signal and frame.time > replugged
    assert box.health()["video"]["reconnects"] == 1


def test_a_card_that_another_program_is_using_says_so():
    with running(["v4l2-ctl", "--stream-mmap"], stderr=subprocess.PIPE) as other:
        # It prints this for each frame.
        assert b"<" in iter(lambda: other.stderr.read(1), b"")
        assert f"another program is capturing from {CARD}" in cli("screenshot", expect=2)
        assert other.poll() is None
    cli("screenshot")


@pytest.mark.parametrize("node", [OUTPUT, METADATA])
def test_a_node_that_gives_no_pictures_says_so(node):
    configure(video=node)
    assert f"{node} does not capture video" in cli("screenshot", expect=2)
