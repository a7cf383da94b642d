"""Playback through a real display, sound server and player."""

import json
import sys

import numpy
import pytest

import tenfoot
from helpers import OFFLINE, ROOT, cli, run, write
from peers.clips import listening, pulseaudio
from peers.processes import running, xvfb

LONG_SECS = 30 * 60
FRAME_SECS = 1 / 30


@pytest.fixture
def loopback(monkeypatch):
    """The device is this machine's own display and sound output."""
    with pulseaudio() as server, xvfb() as (_, display):
        monkeypatch.setenv("PULSE_SERVER", server)
        monkeypatch.setenv("DISPLAY", display)
        write("tenfoot.yaml", f"devices: {{pc: {{video: 'x11:{display}', audio: 'pulse:card.monitor'}}}}")
        yield


def test_doctor_measures_a_loopback_and_gives_no_number_without_one(loopback):
    def stages(video_sink, expect):
        sinks = ["--video-sink", video_sink, "--audio-sink", "pulsesink"]
        return {
            check["stage"]: check
            for check in json.loads(cli("doctor", "--latency", "--json", *sinks, expect=expect))["checks"]
        }

    checks = stages("ximagesink ts-offset=300000000", 0)
    assert (checks["video delay"]["secs"], checks["audio delay"]["secs"]) == pytest.approx((0.3, 0), abs=0.1)
    assert "cannot show the pattern" in stages("ximagesink display=:9999", 2)["latency"]["detail"]


@pytest.mark.slow
def test_what_is_planted_in_kodis_clips_is_found_and_nothing_else():
    printed = run(OFFLINE, sys.executable, ROOT / "tests/peers/kodi_playback.py", timeout=400)
    print(printed)
    found = json.loads(printed.splitlines()[-1])
    assert found["clean"]["spells"] == found["early"]["spells"] == []
    assert found["faulty"]["spells"] == [
        ["freeze", pytest.approx(0.2, abs=0.05)],
        ["silence", pytest.approx(0.5, abs=0.05)],
    ]
    assert found["early"]["offset"] - found["clean"]["offset"] == pytest.approx(0.08, abs=0.02)


def check_it_stays_in_step(result, true_offsets=0):
    offsets = result.samples["video_time"] - result.samples["audio_time"] - true_offsets
    minutes = [numpy.median(minute) * 1000 for minute in numpy.array_split(offsets, 30)]
    print(
        f"{len(offsets)} cues in {result.duration_secs:.0f} s; by the minute, {min(minutes):.1f} to {max(minutes):.1f} ms"
    )
    print(f"singly, {offsets.min() * 1000:.1f} to {offsets.max() * 1000:.1f} ms")
    assert result.duration_secs > LONG_SECS - 5 and numpy.ptp(minutes) <= FRAME_SECS * 1000
    return offsets


@pytest.mark.slow
def test_sound_and_picture_stay_in_step_for_half_an_hour_though_the_cards_clock_drifts():
    with tenfoot.Device("demo:size=640x360,drift=300") as tv:
        tv.demo.tune(0)
        assert abs(check_it_stays_in_step(tv.measure_av_sync(LONG_SECS))).max() <= FRAME_SECS + 0.002


@pytest.mark.slow
def test_they_stay_in_step_for_half_an_hour_through_a_display_and_a_sound_server(loopback):
    flashes = "videotestsrc pattern=blink ! video/x-raw,framerate=2/1 ! videoconvert ! ximagesink"
    beeps = "audiotestsrc wave=ticks sine-periods-per-tick=40 timestamp-offset=500000000 ! pulsesink provide-clock=false"
    with running(["gst-launch-1.0", "--quiet", *flashes.split(), *beeps.split()]), listening() as heard:
        result = tenfoot.measure_av_sync(LONG_SECS)
    # The flashes keep the system's time, but the virtual device plays some 80 ppm fast, so the beeps really do drift.
    shown = result.samples["video_time"]
    beats = shown[0] + numpy.round(shown - shown[0])
    check_it_stays_in_step(result, [beat - min(heard, key=lambda beep: abs(beep - beat)) for beat in beats])
