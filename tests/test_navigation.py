import random
import shutil
import sys

import pytest

import tenfoot
from helpers import ROOT, cli, write
from tenfoot import Direction, Learning, TransitionStatus


@pytest.mark.slow
def test_the_keyboard_types_while_one_key_in_ten_is_dropped():
    shutil.copytree(ROOT / "page-objects/demo/tests", "tests")
    write(
        "tests/type.py",
        """
        import tenfoot
        from demo_pages import Search, wait_for

        box = tenfoot.default_device().demo
        tenfoot.press("KEY_SEARCH")
        page = wait_for(Search)
        box.set(drop=0.1)
        page.enter_text("Hi Jo #4!")
        state = box.state()
        dropped = {key["key"] for key in state.keys if key["dropped"]}
        assert (state.search_text, "KEY_OK" in dropped, len(dropped) > 1) == ("Hi Jo #4!", True, True), state
        """,
    )
    write("tenfoot.yaml", "devices: {box: {video: 'demo:seed=1,clock=20:15', interpress_delay_secs: 0.05}}")
    cli("run", "tests/type.py", timeout=400)


def test_the_keyboards_model():
    keyboard = tenfoot.Keyboard()
    data = ["abc", [{"name": "SPACE", "text": " "}] * 2 + ["DEL"]]
    keys = keyboard.add_grid(tenfoot.Grid(tenfoot.Region(0, 0, 30, 20), data=data), merge=True)
    space = keyboard.find_key(text=" ")
    assert (keys[0, 1].data, space.region) == (space, tenfoot.Region(0, 10, 20, 10))
    assert keyboard.find_key(region=tenfoot.Region(18, 0, 10, 12)).name == "c"
    assert keyboard.G[space][keyboard.find_key("a")] == {"key": "KEY_UP", "weight": 100}
    with pytest.raises(ValueError, match="'A' isn't in the keyboard"):
        keyboard.enter_text("aA", page=None)


def test_multipress(monkeypatch):
    done = []
    monkeypatch.setattr("stbt.press", lambda key, **_: done.append(key[-1]))
    monkeypatch.setattr("time.sleep", lambda secs: done.append("."))
    tenfoot.MultiPress({"KEY_1": "1@"}).enter_text("Ab @9")
    assert "".join(done) == "2.2201199999"


class Screen:
    """Rows of labels with a focus, which may wrap round, or lead off the page at its left edge."""

    def __init__(self, rows, at, wraps=False, leaks=False, drops=()):
        self.rows, (self.x, self.y), self.wraps, self.leaks, self.drops = rows, at, wraps, leaks, drops
        self.presses, self.away = 0, False

    def press(self, key):
        self.presses += 1
        before = self.x, self.y, self.away
        if self.presses in self.drops:
            pass
        elif self.away or (self.leaks and (key, self.x) == ("KEY_LEFT", 0)):
            self.away = key != "KEY_BACK"
        else:
            across, down = {"KEY_LEFT": (-1, 0), "KEY_RIGHT": (1, 0), "KEY_UP": (0, -1), "KEY_DOWN": (0, 1)}[
                key
            ]
            self.y = min(max(self.y + down, 0), len(self.rows) - 1)
            width = len(self.rows[self.y])
            self.x = (
                (self.x + across) % width
                if self.wraps and across
                else min(max(self.x + across, 0), width - 1)
            )
        return (
            TransitionStatus.START_TIMEOUT
            if before == (self.x, self.y, self.away)
            else TransitionStatus.COMPLETE
        )

    def page(screen):
        class Page(tenfoot.FrameObject):
            def __init__(self, frame=None):
                self._frame, self._label = None, None if screen.away else screen.rows[screen.y][screen.x]

            is_visible = property(lambda self: self._label)
            focus = property(lambda self: self._label)

        return Page()

    def go(self, target, **options):
        options = {"press_and_wait": self.press, "eq": str.__eq__, "learning": Learning.NONE, **options}
        if len(self.rows) == 1:
            return tenfoot.navigate_1d(target, self.page(), Direction.HORIZONTAL, **options).focus
        return tenfoot.navigate_grid(target, self.page(), **options).focus


@pytest.mark.parametrize("seed", range(5))
def test_any_item_is_found_in_any_menu(seed):
    chance = random.Random(seed)
    for _ in range(40):
        rows = [[f"{y}/{x}" for x in range(chance.randint(1, 7))] for y in range(chance.choice([1, 1, 3, 5]))]
        y = chance.randrange(len(rows))
        kind = chance.choice([{}, {"wraps": True}, {"leaks": True}])
        screen = Screen(rows, (chance.randrange(len(rows[y])), y), **kind)
        target = chance.choice(chance.choice(rows))
        assert screen.go(target) == target
        assert screen.presses <= 4 * sum(map(len, rows)) + 5 * len(rows)
        with pytest.raises(tenfoot.NavigationFailed, match="'absent' is not in Page"):
            screen.go("absent")


@pytest.mark.parametrize("labels", ["abxcxd", "abbcd"])
def test_a_label_may_be_there_twice(labels):
    assert Screen([labels], (0, 0)).go("d") == "d"


def test_a_missed_key_is_not_taken_for_the_end():
    assert Screen(["abcd"], (0, 0), drops=[2]).go("d", retry_missed_keypresses=True) == "d"


def test_a_menu_is_remembered_and_may_change(monkeypatch):
    def presses(labels, start, target):
        monkeypatch.setattr(sys.modules["tenfoot._menus"], "_remembered", {})
        screen = Screen([labels], (labels.index(start), 0))
        assert screen.go(target, learning=Learning.PERSISTENT) == target
        return screen.presses

    assert presses("abcdef", "c", "a") > 2
    assert presses("abcdef", "c", "a") == 2
    presses("afedcbz", "c", "z")


@pytest.mark.slow
def test_menus_on_the_demo_box(demo):
    class Page(tenfoot.FrameObject):
        @property
        def is_visible(self):
            return tenfoot.find_regions_by_color("#1c6fe0", frame=self._frame, merge_px=10)

        @property
        def focus(self):
            [box] = tenfoot.find_regions_by_color("#1c6fe0", frame=self._frame, merge_px=10)
            label = box.replace(y=box.bottom - 48, width=min(box.width, 300))
            return tenfoot.ocr(self._frame, label, mode=tenfoot.OcrMode.SINGLE_LINE)

    tenfoot.navigate_grid("Wild Rivers", Page())
    assert demo.demo.state().focus == "Wild Rivers"
    assert tenfoot.press_and_wait("KEY_SETUP", stable_secs=0.3)
    tenfoot.navigate_1d("Network", Page(), Direction.VERTICAL)
    assert demo.demo.state().focus == "Network"
