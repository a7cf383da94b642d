"""Describing a screen, and learning its focus."""

import json
import random
from pathlib import Path

import numpy
import pytest

import tenfoot
from helpers import cli, menu, noise, text_image, write

LABELS = ["Library", "Downloads", "Favourites", "Profiles", "Language", "Help centre", "About"]


@pytest.mark.parametrize("seed", range(9))
def test_the_focus_of_an_unseen_menu(seed):
    chance = random.Random(seed)
    labels = chance.sample(LABELS, chance.randint(4, 7))
    focused, size = chance.randrange(len(labels)), chance.choice([(1280, 720), (1920, 1080)])
    style = ["fill", "outline", "text"][seed % 3]
    screen = tenfoot.describe(menu(labels, focused, style, seed % 2, size, chance.randrange(80, 700)))

    assert (screen.title, screen.focus.text, screen.focus.confirmed) == ("Main menu", labels[focused], False)
    assert [(group.kind, [item.text for item in group.items]) for group in screen.groups] == [
        ("menu", labels)
    ]
    assert screen.focus.region.y < (168 + 70 * focused) * size[1] / 720 < screen.focus.region.bottom


def test_no_focus_is_made_up():
    assert tenfoot.describe(menu(LABELS, None, "fill")).focus is None


@pytest.mark.parametrize(
    ("frame", "kind", "words"),
    [
        (numpy.zeros((720, 1280, 3), numpy.uint8), "black", "is black"),
        (numpy.zeros((1, 1, 3), numpy.uint8), "black", "is black"),
        (noise(1, 720, 1280), "picture", "video or a picture"),
    ],
)
def test_a_screen_with_no_interface(frame, kind, words):
    screen = tenfoot.describe(frame)
    assert (screen.kind, screen.items, screen.focus) == (kind, [], None)
    assert words in str(screen)


def test_video_and_no_signal(demo):
    assert tenfoot.select("Northern Lights", "Play").focus is None
    demo.demo.set(signal=False)
    assert tenfoot.wait_until(lambda: tenfoot.describe().kind == "no_signal")


def test_text_on_the_screen_cannot_pass_for_part_of_the_description():
    assert 'Say \\"Focus\\" now' in str(
        tenfoot.describe(text_image('Say "Focus" now', (1280, 720), at=(400, 300)))
    )


@pytest.mark.parametrize("shade", ["dark", "light"])
@pytest.mark.parametrize("theme", ["fill", "outline", "enlarge", "text"])
def test_it_learns_from_the_tests_own_presses(theme, shade):
    scroll = "fixed" if shade == "light" else "edge"
    with tenfoot.Device(f"demo:theme={theme},shade={shade},scroll={scroll}") as box:
        box.describe()
        keys = ["KEY_RIGHT", "KEY_DOWN", "KEY_RIGHT"]
        for key in keys:
            box.press(key, 0)
            focus = box.settle().focus
        state = box.demo.state()
        assert (focus.text, focus.confirmed) == (state.focus, True)
        assert state.focus_region.contains(focus.region.center)
        assert [key["key"] for key in state.keys] == keys


def test_a_dialog_hides_what_is_behind_it(demo):
    screen = tenfoot.select("Settings", "Account", "Sign out")
    assert (screen.dialog.title, screen.focus.text) == ("Sign out", "Cancel")
    assert "Parental lock" not in str(screen)


def test_a_profile_is_learned_saved_and_used():
    write("tenfoot.yaml", "devices: {box: {video: 'demo:theme=outline'}}")
    assert not json.loads(cli("describe", "--json"))["focus"]["confirmed"]
    assert 'Focus: "Guide"\n' in cli("describe", "--learn", "--save")

    profile = json.loads(Path("tenfoot-profile.json").read_text())
    assert (profile["format"], profile["version"], profile["focus"][0]["style"]) == (
        "tenfoot-profile",
        1,
        "outline",
    )
    assert tenfoot.describe().focus.confirmed


def test_one_rectangle_teaches_the_focus():
    write("tenfoot.yaml", "test_pack: {profile: looks/box.json}")
    tenfoot.save_frame(menu(LABELS, 1, "text"), "shot.png")
    assert "text in #2" in cli(
        "describe", "shot.png", "--focus", "120,210,420,56", "--save", "--draw", "found.png"
    )
    assert Path("looks/box.json").exists()
    assert (tenfoot.load_image("found.png") != tenfoot.load_image("shot.png")).any()

    focus = tenfoot.describe(menu(LABELS[:2], 0, "text")).focus
    assert (focus.text, focus.confirmed) == ("Library", True)
    assert "no text and no box" in cli("describe", "shot.png", "--focus", "900,600,20,20", expect=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": "tenfoot-profile", "version": 2, "focus": []}', "version 2"),
        (
            '{"format": "tenfoot-profile", "version": 1,\n"focus": [{"style": "glow"}]}',
            "tenfoot-profile.json:2",
        ),
        ("<<<<<<< HEAD", "tenfoot-profile.json:1"),
    ],
)
def test_a_broken_profile_is_named_and_kept(text, cause):
    write("tenfoot.yaml", "devices: {box: {video: demo}}")
    path = write("tenfoot-profile.json", text)
    assert cause in cli("describe", "--learn", "--save", expect=2)
    assert path.read_text() == text
