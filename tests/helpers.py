import http.client
import json
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import numpy
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

ROOT = Path(__file__).parent.parent
TENFOOT = str(Path(sys.executable).with_name("tenfoot"))
OFFLINE = str(ROOT / "scripts/offline")
IMAGES = ROOT / "page-objects/demo/tests/images"
HOME_TITLE, GUIDE_TITLE = str(IMAGES / "home-title.png"), str(IMAGES / "guide-title.png")


def run(*command, expect=0, timeout=120, **options):
    """Returns everything that the command printed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=timeout, **options
    )
    assert done.returncode == expect, done.stdout
    return done.stdout


def cli(*arguments, **options):
    return run(TENFOOT, *arguments, **options)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def events(trace):
    """Without those of the recorder, which come when they will."""
    every = map(json.loads, Path(trace).read_text().splitlines()[1:])
    return [event for event in every if event["event"] not in ("video", "frames_lost")]


def text_image(text, size=(640, 80), color="white", background="#203040", at=(20, 20), height=32):
    image = PIL.Image.new("RGB", size, background)
    PIL.ImageDraw.Draw(image).text(at, text, fill=color, font=PIL.ImageFont.load_default(height))
    return numpy.asarray(image)[:, :, ::-1].copy()


def menu(labels, focused, style, dark=True, size=(1280, 720), left=120):
    """A list that the demo box did not draw."""
    paper, ink = ("#1b2430", "#c9ced6") if dark else ("#f4f1ea", "#30343a")
    image = PIL.Image.new("RGB", (1280, 720), paper)
    draw, font = PIL.ImageDraw.Draw(image), PIL.ImageFont.load_default
    draw.text((60, 30), "Main menu", fill=ink, font=font(40))
    for index, label in enumerate(labels):
        box, color = (left, 140 + 70 * index, left + 420, 196 + 70 * index), ink
        if index == focused and style == "fill":
            draw.rounded_rectangle(box, 8, fill="#b3382c")
            color = "white"
        elif index == focused and style == "outline":
            draw.rounded_rectangle(box, 8, outline="#e09a00", width=4)
        elif index == focused:
            color = "#2ee06f" if dark else "#c2185b"
        draw.text((left + 24, box[1] + 12), label, fill=color, font=font(27))
    return numpy.asarray(image.resize(size, PIL.Image.LANCZOS))[:, :, ::-1].copy()


def noise(seed, height, width, channels=3):
    return numpy.random.default_rng(seed).integers(0, 256, (height, width, channels), dtype=numpy.uint8)


@dataclass
class Daemon:
    process: subprocess.Popen
    url: str

    @property
    def port(self):
        return urlsplit(self.url).port

    def open(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        connection.request(method, f"/api/v1{path}", data, {"Connection": "close", **(headers or {})})
        return connection.getresponse()

    def call(self, method, path, body=None, headers=None, expect=200):
        with self.open(method, path, body, headers) as response:
            data = response.read()
        assert response.status == expect, data
        return json.loads(data) if response.getheader("Content-Type") == "application/json" else data

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)
