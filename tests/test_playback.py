"""Sound, channel changes, faults of playback and lip sync, on the demo box and on clips."""

import json
import os
import pickle
import random
import signal
import time
from pathlib import Path

import numpy
import pytest

import tenfoot
from helpers import cli, run, write
from peers.clips import make_clip
from tenfoot import AudioChunk, VolumeChangeDirection

SMALL = "demo:size=640x360,tuning=0.2"
FRAME_SECS = 1 / 30
LOUDER, QUIETER = VolumeChangeDirection.LOUDER, VolumeChangeDirection.QUIETER


@pytest.fixture(params=["in process", "through the daemon"])
def tv(request, serve):
    if request.param != "in process":
        serve(f"devices: {{box: {{video: '{SMALL}'}}}}")
    with tenfoot.Device(SMALL if request.param == "in process" else "box") as device, device.as_default():
        yield device


def times_of(timeline):
    return {kind: time for time, kind, _ in timeline}


def watch_tv(device):
    return device.wait_for_content_start(device.press("KEY_TV"))


def chunks_of(samples, chance, start=1000.0):
    whole, cuts = (
        AudioChunk(samples, numpy.float32, time=start),
        sorted(chance.sample(range(len(samples)), 9)),
    )
    return [whole[begin:end] for begin, end in zip([0, *cuts], [*cuts, None], strict=True)]


def test_a_chunk_keeps_its_time_when_sliced():
    chunk = AudioChunk(numpy.ones(48000), numpy.float32, time=100)
    assert (chunk[12000:].time, chunk[-24000:-12000].end_time, chunk[::2].duration) == (100.25, 100.75, 1)
    assert (type(chunk.max()), (chunk * 2).time, pickle.loads(pickle.dumps(chunk)).time) == (
        numpy.float32,
        100,
        100,
    )
    volume = tenfoot.get_rms_volume(0.5, [chunk[:100], chunk[100:] * 0])
    assert volume == (100, 0.5, pytest.approx((100 / 24000) ** 0.5))
    assert (
        tenfoot.get_rms_volume(1, [chunk]).dBov(),
        round(tenfoot.get_rms_volume(1, [chunk * 0]).dBov()),
    ) == (0, -70)
    for nothing in [(1, []), (1e-9, [chunk])]:
        with pytest.raises(ZeroDivisionError):
            tenfoot.get_rms_volume(*nothing)


@pytest.mark.parametrize("seed", range(30))
def test_a_change_of_volume_is_found_to_the_millisecond_however_it_is_cut_up(seed):
    chance, hiss = random.Random(seed), numpy.random.default_rng(seed).normal(size=144_000)
    direction, window, at = (
        chance.choice([LOUDER, QUIETER]),
        chance.choice([0.01, 0.1, 0.4]),
        chance.randrange(30_000, 90_000),
    )
    levels = [chance.choice([0, 0.001, 0.01]), 0.2][::direction]
    samples = hiss * numpy.where(numpy.arange(len(hiss)) < at, *levels)
    if direction == LOUDER and seed % 2:
        samples[at + 2400 :] = 0
    change = tenfoot.wait_for_volume_change(direction, chunks_of(samples, chance), window)
    assert change.time == pytest.approx(1000 + at / 48000, abs=0.001)
    assert change.direction == direction and change.difference_db * direction >= 10
    with pytest.raises(tenfoot.VolumeChangeTimeout):
        tenfoot.wait_for_volume_change(direction, chunks_of(hiss / 10, chance), window)
    with pytest.raises(tenfoot.VolumeChangeTimeout):
        tenfoot.wait_for_volume_change(direction, chunks_of(samples, chance), window, timeout_secs=0.5)


def test_the_volume_follows_the_remote(tv):
    assert tenfoot.get_rms_volume(0.1).amplitude == 0
    watch_tv(tv)
    usual = tenfoot.get_rms_volume(0.25)
    tenfoot.press("KEY_VOLUMEUP")
    assert tenfoot.get_rms_volume(0.25).dBov() - usual.dBov() == pytest.approx(2, abs=0.2)

    presses = [tenfoot.press("KEY_MUTE") for _ in range(3)]
    truths = [key["time"] for key in tv.demo.state().keys[-3:]]
    stream = tenfoot.audio_chunks(presses[0].start_time)
    found = [tenfoot.wait_for_volume_change(QUIETER, stream, 0.1).time for _ in range(2)]
    assert found == pytest.approx(truths[::2], abs=0.005)
    first, second = next(stream), next(stream)
    assert (first.time, second.time) == pytest.approx((found[1], first.end_time), abs=0.005)
    assert first.dtype == numpy.float32 and 0.1 <= first.duration <= 5


def zap(device, chance, **options):
    """Returns by how many frames the picture and the sound were found late, and the timeline."""
    device.demo.set(tuning=chance.uniform(0.2, 1.2), lag=chance.uniform(0, 0.5))
    lost = device.health()["video"]["frames_lost"]
    timeline = device.wait_for_content_start(device.press("KEY_CHANNELUP"), **options)
    times, truth = times_of(timeline), device.demo.state().content_start_time
    lost = device.health()["video"]["frames_lost"] - lost
    return (times["motion"] - truth) / FRAME_SECS, (times["audio"] - truth) / FRAME_SECS, lost, timeline


def test_a_channel_change_is_timed_from_its_own_picture_and_not_the_old_one_or_the_spinner(tv):
    watch_tv(tv)
    chance = random.Random(4)
    for _ in range(2):
        picture, sound, lost, timeline = zap(tv, chance, spinner_fn=is_spinning)
        assert 0 <= picture <= 1.01 + lost and abs(sound) < 0.3
        kinds = [kind for _, kind, _ in timeline if kind != "gap"]
        assert kinds[:3] == ["press", "black", "spinner"]
        assert set(kinds[3:]) == {"audio", "not_black", "not_spinner", "motion"}


def is_spinning(frame):
    return frame[150:210, 290:350].max() > 200 and frame[:100].max() < 50


def test_content_that_does_not_start_says_what_was_missing():
    with tenfoot.Device(SMALL) as tv:
        watch_tv(tv)
        time.sleep(1.1)
        assert set(times_of(tv.wait_for_content_start())) - {"gap"} == {"motion", "audio"}
        with pytest.raises(tenfoot.MotionTimeout, match="went on"):
            tv.wait_for_content_start(tv.press("KEY_INFO"), timeout_secs=0.7)
        with pytest.raises(tenfoot.UITestFailure, match="spinner was still there"):
            tv.wait_for_content_start(tv.press("KEY_CHANNELUP"), lambda frame: True, timeout_secs=1.5)
        tv.press("KEY_MUTE")
        with pytest.raises(tenfoot.VolumeChangeTimeout, match="no sound"):
            tv.wait_for_content_start(tv.press("KEY_CHANNELUP"), timeout_secs=1.5)
        tv.demo.set(tuning=9)
        with pytest.raises(tenfoot.MotionTimeout, match="too little motion"):
            tv.wait_for_content_start(tv.press("KEY_CHANNELUP"), timeout_secs=1)


@pytest.mark.slow
def test_a_hundred_channel_changes_are_each_timed_within_a_frame():
    with tenfoot.Device("demo:noise=0.5") as tv:
        watch_tv(tv)
        chance = random.Random(1)
        pictures, sounds, lost, _ = zip(*(zap(tv, chance) for _ in range(100)), strict=True)
    print(
        f"picture: {min(pictures):.2f} to {max(pictures):.2f} frames late; sound: {min(sounds):.2f} to {max(sounds):.2f}; {sum(lost)} lost"
    )
    assert 0 <= min(pictures) <= max(pictures) <= 1.001 and max(map(abs, sounds)) <= 1


def kinds_and_secs(spells):
    return [(spell.kind, spell.duration_secs) for spell in spells]


def test_each_fault_is_noted_with_its_time_through_noise(tv):
    tv.demo.set(noise=1)
    watch_tv(tv)
    with tenfoot.watch_playback() as report:
        began = []
        for fault in [tv.demo.freeze, tv.demo.black, tv.demo.silence]:
            time.sleep(0.4)
            began.append(tv.health()["time"])
            fault(0.5)
            time.sleep(0.5)
        time.sleep(0.2)
        assert report.freezes
    assert kinds_and_secs(report.faults) == [
        (kind, pytest.approx(0.5, abs=0.15)) for kind in ["freeze", "black", "silence"]
    ]
    assert [spell.start_time for spell in report.faults] == pytest.approx(began, abs=0.15)
    assert report.faults == report.freezes + report.black_spells + report.silences
    with pytest.raises(tenfoot.PlaybackFault, match=r"freeze for 0\.\d\d s at 0\."):
        report.check()


@pytest.mark.slow
def test_noise_hides_no_freeze_whichever_picture_is_held():
    with tenfoot.Device(f"{SMALL},noise=1") as tv:
        watch_tv(tv)
        with tv.watch_playback() as report:
            for _ in range(80):
                time.sleep(0.3)
                tv.demo.freeze(0.5)
                time.sleep(0.55)
    assert kinds_and_secs(report.faults) == [("freeze", pytest.approx(0.5, abs=0.15))] * 80


def test_a_mask_finds_a_freeze_beside_something_that_moves():
    with tenfoot.Device("demo:size=640x360,restless=1") as box, box.as_default():
        with (
            box.watch_playback(sound=False) as whole,
            box.watch_playback(box.demo.state().focus_region.erode(6)) as part,
        ):
            time.sleep(0.7)
        assert (whole.faults, len(part.freezes), len(part.silences)) == ([], 1, 1)
        with pytest.raises(ValueError, match="too little"):
            box.watch_playback(tenfoot.Region(0, 0, 2, 2))


@pytest.mark.parametrize("how", ["unplugged", "starved"])
def test_a_gap_in_capture_is_no_freeze_and_no_silence(serve, how):
    daemon = serve(f"devices: {{box: {{video: '{SMALL}'}}}}")
    with tenfoot.Device("box") as tv:
        watch_tv(tv)
        with tv.watch_playback() as report:
            time.sleep(0.2)
            tv.demo.set(card=False) if how == "unplugged" else os.kill(daemon.process.pid, signal.SIGSTOP)
            time.sleep(1.2)
            tv.demo.set(card=True) if how == "unplugged" else os.kill(daemon.process.pid, signal.SIGCONT)
            tv.get_frame()
            time.sleep(1)
    assert report.faults == []
    assert {spell.kind for spell in report.gaps if spell.duration_secs > 1} == {"video_gap", "audio_gap"}
    with pytest.raises(tenfoot.CaptureGap, match="video gap for"):
        report.check()


@pytest.mark.parametrize(
    ("device", "cause"),
    [
        ("{video: 'demo:audio=0'}", "no `audio` setting"),
        ("{video: demo, audio: 'alsa:no-such-card'}", "alsasrc: Could not open"),
        ("{video: demo, audio: nosuchsrc}", "no element"),
        ("{video: videotestsrc is-live=true, audio: embedded, remote: none}", "has no sound"),
    ],
)
def test_a_device_with_no_audio_says_so_and_is_never_silent(device, cause):
    write("tenfoot.yaml", f"devices: {{box: {device}}}")
    for call in [
        tenfoot.audio_chunks,
        tenfoot.get_rms_volume,
        tenfoot.wait_for_volume_change,
        tenfoot.measure_av_sync,
        tenfoot.wait_for_content_start,
    ]:
        with pytest.raises(tenfoot.NoAudio, match=cause):
            call()
    with tenfoot.watch_playback(freeze_secs=9) as report:
        time.sleep(0.3)
    assert report.faults == [] and "with no audio" in str(report)
    for call in [lambda: report.silences, report.check]:
        with pytest.raises(tenfoot.NoAudio, match=cause):
            call()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("audio: alsa", "name the device"),
        ("audio: yes", "`audio` is"),
        ("audio_delay_secs: 80", "in seconds"),
        ("audio_delay_secs: '0.1'", "without quotes"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_line(setting, cause):
    write("tenfoot.yaml", f"devices:\n  box:\n    video: demo\n    {setting}")
    with pytest.raises(tenfoot.ConfigurationError, match=f"tenfoot.yaml:4: .*{cause}"):
        tenfoot.get_frame()


def test_lip_sync_is_measured_and_anything_else_is_an_error():
    with tenfoot.Device(f"{SMALL},audio_offset=-0.14,drift=500") as tv:
        watch_tv(tv)
        with pytest.raises(tenfoot.BadSyncPattern, match="no sync pattern"):
            tv.measure_av_sync(start_timeout_secs=1.5)
        tv.demo.tune(0)
        time.sleep(0.3)
        result = tv.measure_av_sync(duration_secs=3)
        assert (result.offset, result.rate) == (pytest.approx(-0.14, abs=0.02), pytest.approx(1, abs=0.05))
        assert (result.acceptable, result.undetectable) == (True, False)


def recording(offset, secs, then=None, period=1.0, fps=25):
    """The frames and the sound of a pattern of another kind. `then` is a picture that follows it."""
    grey = numpy.full((90, 160, 3), 100, numpy.uint8)
    lit = grey.copy()
    lit[10:25, 10:35] = 255
    pictures = [lit if n % round(period * fps) == 10 else grey for n in range(secs * fps)]
    pictures += [grey if then == "paused" else grey * 0] * (20 * fps if then else 0)
    clock = numpy.arange(len(pictures) * 48000 // fps) / 48000
    beeps = numpy.sin(clock * 5000) * ((clock + offset - 10 / fps) % period < 0.04) * (clock < secs) / 3
    return {
        "frames": [tenfoot.Frame(picture, time=1000 + n / fps) for n, picture in enumerate(pictures)],
        "audiostream": chunks_of(
            beeps + numpy.random.default_rng(1).normal(0, 0.004, len(beeps)), random.Random(1)
        ),
    }


@pytest.mark.parametrize(("offset", "period"), [(0, 1), (0.08, 1), (-0.3, 1), (0.7, 2), (-0.1, 0.6)])
def test_lip_sync_of_given_frames_and_sound(offset, period):
    result = tenfoot.measure_av_sync(**recording(offset, 12, then="black", period=period))
    assert (result.offset, result.drift) == pytest.approx((offset, 0), abs=0.002)
    assert 8 <= result.duration_secs < 12 and result.samples["video_time"][0] == result.time
    with pytest.raises(tenfoot.BadSyncPattern, match="paused"):
        tenfoot.measure_av_sync(**recording(offset, 12, then="paused", period=period))


@pytest.mark.parametrize("seed", range(10))
def test_cuts_and_noises_at_random_are_no_sync_pattern(seed):
    chance = numpy.random.default_rng(seed)
    levels = chance.integers(0, 256, 60).repeat(chance.integers(10, 50, 60))
    frames = [
        tenfoot.Frame(numpy.full((9, 16, 3), level, numpy.uint8), time=1000 + n / 25)
        for n, level in enumerate(levels)
    ]
    loudness = (10 ** -chance.uniform(0.5, 3, 200)).repeat(chance.integers(4000, 20000, 200))
    with pytest.raises(tenfoot.BadSyncPattern):
        tenfoot.measure_av_sync(
            frames=frames, audiostream=[AudioChunk(loudness * chance.normal(size=len(loudness)), time=1000)]
        )


def test_the_sound_in_a_file_is_captured_with_its_picture():
    make_clip("clip.webm", 12, sound_early_secs=0.08, size="640x360")
    write("tenfoot.yaml", "devices: {box: {video: filesrc location=clip.webm, audio: embedded}}")
    assert tenfoot.measure_av_sync(duration_secs=3).offset == pytest.approx(0.08, abs=0.01)


def test_the_video_of_a_test_has_its_sound_but_not_that_of_a_secret():
    write(
        "test_it.py",
        """
        import time, tenfoot

        def test_it(device):
            time.sleep(0.5)
            tenfoot.wait_for_content_start(tenfoot.press("KEY_TV"))
            time.sleep(0.5)
            with tenfoot.concealed():
                time.sleep(0.5)
            time.sleep(1.5)
        """,
    )
    cli("run", "--device", SMALL, "--results", "evidence", "--save-video", "whole.webm")
    [video] = Path("evidence").glob("*/video.webm")
    trace = map(json.loads, video.with_name("trace.jsonl").read_text().splitlines()[1:])
    times = {event.get("kind", event["event"]): event["time"] for event in trace}
    happened = {kind: time - times["video"] for kind, time in times.items()}

    def sound_of(path):
        by_its_timestamps = ["-af", "aresample=async=1:first_pts=0"]
        run(
            "ffmpeg",
            "-y",
            "-v",
            "error",
            "-i",
            path,
            *by_its_timestamps,
            "-ac",
            1,
            "-f",
            "f32le",
            "sound.raw",
        )
        return AudioChunk(numpy.fromfile("sound.raw", numpy.float32), time=0)

    sound = sound_of(video)
    assert tenfoot.wait_for_volume_change(stream=[sound], noise_floor_amplitude=0.003).time == pytest.approx(
        happened["audio"], abs=0.03
    )
    secret = int(happened["concealed"] * 48000)
    assert abs(sound[secret + 2000 : secret + 24000]).max() < 0.001 < abs(sound[-12000:]).max()
    assert abs(sound_of("whole.webm")).max() > 0.05


def test_doctor_measures_the_rigs_delay_and_the_settings_take_it_off():
    write("tenfoot.yaml", f"devices: {{box: {{video: '{SMALL},delay=0.15', video_delay_secs: 0.05}}}}")
    checks = json.loads(cli("doctor", "--latency", "--json"))["checks"]
    delays = {check["stage"]: check["secs"] for check in checks if "secs" in check}
    assert delays == pytest.approx({"video delay": 0.1, "audio delay": 0.15}, abs=0.01)
