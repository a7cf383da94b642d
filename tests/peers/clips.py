"""Clips made with ffmpeg, and a sound server with nothing but a virtual device."""

import contextlib
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy

from helpers import run
from peers.processes import eventually, running

FPS = 25


def make_clip(
    path, secs, *, freeze=None, silence=None, sound_early_secs=0, size="1280x720", codec="libvorbis"
):
    """A moving picture and a hum, with a flash and a beep each second. Faults are a start and a length."""
    picture = "[0]drawbox=iw/3:ih/3:iw/3:ih/3:black:fill,drawbox=iw/3:ih/3:iw/3:ih/3:white:fill:enable='lt(mod(n,25),2)'"
    if freeze:
        first, count = round(freeze[0] * FPS), round(freeze[1] * FPS)
        picture += f",split[all][held];[all][held]freezeframes=first={first}:last={first + count - 1}:replace={first}"
    sound = f"0.01*sin(2*PI*200*t)+0.5*sin(2*PI*1000*t)*lt(mod(t+{sound_early_secs},1),0.08)"
    if silence:
        sound = f"({sound})*not(between(t,{silence[0]},{sum(silence)}))"
    sources = [
        "-f",
        "lavfi",
        "-i",
        f"testsrc2=size={size}:rate={FPS}",
        "-f",
        "lavfi",
        "-i",
        f"aevalsrc='{sound}':s=48000",
    ]
    codecs = ["-c:v", "libvpx", "-deadline", "realtime", "-cpu-used", 8, "-b:v", "3M", "-c:a", codec]
    run("ffmpeg", "-v", "error", *sources, "-filter_complex", picture, *codecs, "-t", secs, path)


@contextlib.contextmanager
def pulseaudio():
    """Yields its address. What is played to it can be captured from `card.monitor`."""
    with tempfile.TemporaryDirectory() as home:
        socket = Path(home, "pulse")
        modules = [
            "module-null-sink sink_name=card rate=48000 norewinds=1",
            f"module-native-protocol-unix socket={socket} auth-anonymous=1",
        ]
        command = [
            "pulseaudio",
            "-n",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            *(f"--load={module}" for module in modules),
        ]
        with running(
            command,
            env={"HOME": home, "XDG_RUNTIME_DIR": f"{home}/run", "PATH": "/usr/bin"},
            stderr=subprocess.DEVNULL,
        ):
            eventually(socket.exists)
            yield f"unix:{socket}"


@contextlib.contextmanager
def listening():
    """Yields a list that gains the time of each beep, as PulseAudio's own recorder hears it."""
    beeps = []

    def listen():
        while samples := recorder.stdout.read(480):
            is_loud = numpy.frombuffer(samples, "<i2").max() > 3000
            if is_loud and (not beeps or time.time() - beeps[-1] > 0.5):
                beeps.append(time.time())

    command = ["parec", "--device=card.monitor", "--format=s16le", "--channels=1", "--latency-msec=10"]
    with running(command, stdout=subprocess.PIPE) as recorder:
        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield beeps
        finally:
            recorder.terminate()
            listener.join()
