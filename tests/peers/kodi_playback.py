"""Has Kodi play clips, and prints what Tenfoot makes of them as JSON. Run it under scripts/offline."""

import json
import os
import socket
import sys
import time
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

import tenfoot
from helpers import run, write
from peers.clips import make_clip, pulseaudio
from peers.kodi import kodi

CLIPS = {
    "clean": {},
    "faulty": {"freeze": (8.4, 0.2), "silence": (13.3, 0.5)},
    "early": {"sound_early_secs": 0.08},
}
CLIP_SECS = 25


def play(path):
    with socket.create_connection(("127.0.0.1", 9090)) as connection:
        request = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "Player.Open",
            "params": {"item": {"file": os.path.abspath(path)}},
        }
        connection.sendall(json.dumps(request).encode())
        connection.recv(65536)


def judge(start):
    time.sleep(start + 5 - time.monotonic())
    with tenfoot.watch_playback() as report:
        sync = tenfoot.measure_av_sync(duration_secs=15)
    spells = [(spell.kind, round(spell.duration_secs, 3)) for spell in report.faults + report.gaps]
    return {
        "spells": spells,
        "offset": float((sync.samples["video_time"] - sync.samples["audio_time"]).mean()),
    }


if __name__ == "__main__":
    for name, faults in CLIPS.items():
        make_clip(f"{name}.mkv", CLIP_SECS, codec="pcm_s16le", size="640x360", **faults)
    # Kodi's own sync differs by tens of milliseconds from one start to the next, so it plays them as one file.
    write("clips.txt", "".join(f"file {name}.mkv\nduration {CLIP_SECS}\n" for name in CLIPS))
    run("ffmpeg", "-v", "error", "-f", "concat", "-i", "clips.txt", "-c", "copy", "all.mkv")
    # It draws in software here, and cannot keep time on a larger display.
    with pulseaudio() as server, kodi(pulse=server, size="640x360") as display:
        os.environ["PULSE_SERVER"] = server
        video = f"ximagesrc display-name={display} use-damage=false show-pointer=false ! video/x-raw,framerate=60/1"
        write(
            "tenfoot.yaml", json.dumps({"devices": {"kodi": {"video": video, "audio": "pulse:card.monitor"}}})
        )
        play("all.mkv")
        start = time.monotonic()
        print(json.dumps({name: judge(start + index * CLIP_SECS) for index, name in enumerate(CLIPS)}))
