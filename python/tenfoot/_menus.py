"""Finding an item in a menu or a grid whose layout is not known in advance."""

from __future__ import annotations

import contextlib
import hashlib
import json
import operator
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import tenfoot

from . import _config, _native
from ._errors import NavigationFailed
from ._frame_object import FrameObject
from ._geometry import Direction, Named, Region
from ._images import Pixels
from ._mask import MaskTypes
from ._ocr_text import ocr_eq
from ._transition import Transition, TransitionStatus
from ._wait_until import now

__tracebackhide__ = True

_Page = TypeVar("_Page", bound=FrameObject)
_AXES = {Direction.HORIZONTAL: ("KEY_RIGHT", "KEY_LEFT"), Direction.VERTICAL: ("KEY_DOWN", "KEY_UP")}
_OPPOSITE = {key: other for axis in _AXES.values() for key, other in (axis, axis[::-1])}
# How long a key may take to have any effect, before that counts as the end of the menu.
_RESPONSE_SECS = 3
_MOST_EQUAL_NEIGHBOURS = 3


class Learning(Named):
    """How long the layout of a menu is remembered, to go straight to an item the next time."""

    NONE = 0
    #: Until the process ends.
    TEMPORARY = 1
    #: In the user's cache folder.
    PERSISTENT = 2


@dataclass(frozen=True, eq=False)
class NavigationState:
    """What a `recover` function is told after a key has led off the page."""

    frame: Pixels
    #: The page as it was before that key.
    last_page: FrameObject
    last_key: str


def navigate_1d(
    target: str,
    page: _Page,
    direction: Direction,
    *,
    mask: MaskTypes = Region.ALL,
    threshold: float | None = None,
    timeout_secs: float = 120,
    get_focus: Callable[[_Page], str] | None = None,
    eq: Callable[[str, str], bool] | None = None,
    press_and_wait: Callable[[str], Transition | TransitionStatus] | None = None,
    recover: str | Callable[[NavigationState], _Page] | None = None,
    retry_missed_keypresses: bool = False,
    learning: Learning = Learning.PERSISTENT,
    id: str | None = None,
) -> _Page:
    """Moves the focus along a menu until it is on `target`, and returns the page. It does not press OK.

    The page's `focus` property, or `get_focus(page)`, says what has the focus, and `eq` (by default `ocr_eq`)
    compares that. `mask` and `threshold` go to `press_and_wait`, unless you give a function in its place.

    If a key leads off the page, its opposite is tried and then KEY_BACK; or `recover`, which is a key or a
    function that returns the page. With `retry_missed_keypresses`, a key that does nothing is tried again
    before it counts as the end of the menu. The layout is remembered by the page's class, or by `id`.
    """
    search = _Search(target, mask, threshold, get_focus, eq, press_and_wait, recover, retry_missed_keypresses)
    return search.run(page, [_AXES[Direction(direction)]], timeout_secs, learning, id)


def navigate_grid(
    target: str,
    page: _Page,
    *,
    mask: MaskTypes = Region.ALL,
    threshold: float | None = None,
    timeout_secs: float = 300,
    get_focus: Callable[[_Page], str] | None = None,
    eq: Callable[[str, str], bool] | None = None,
    press_and_wait: Callable[[str], Transition | TransitionStatus] | None = None,
    recover: str | Callable[[NavigationState], _Page] | None = None,
    retry_missed_keypresses: bool = False,
    learning: Learning = Learning.PERSISTENT,
    id: str | None = None,
) -> _Page:
    """As `navigate_1d`, for a grid or for rows of tiles. It searches row by row."""
    search = _Search(target, mask, threshold, get_focus, eq, press_and_wait, recover, retry_missed_keypresses)
    return search.run(page, list(_AXES.values()), timeout_secs, learning, id)


@dataclass
class _Menu:
    labels: list[Any] = field(default_factory=list)
    #: Where each key led from each label, all by number.
    moves: dict[tuple[int, str], int] = field(default_factory=dict)


_remembered: dict[str, _Menu] = {}


def _cache_file(name: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tenfoot/menus-1")
    return folder / f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()}.json"


def _recall(name: str, learning: Learning) -> _Menu:
    if learning is Learning.PERSISTENT and name not in _remembered:
        # It is only a cache, and what it says is checked at every step.
        with contextlib.suppress(OSError, ValueError, TypeError):
            labels, moves = json.loads(_cache_file(name).read_bytes())
            _remembered[name] = _Menu(labels, {(start, key): end for start, key, end in moves})
    return _Menu() if learning is Learning.NONE else _remembered.setdefault(name, _Menu())


def _store(name: str, menu: _Menu) -> None:
    path = _cache_file(name)
    with contextlib.suppress(OSError, TypeError):
        text = json.dumps([menu.labels, [(*start, end) for start, end in menu.moves.items()]])
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(text)
        os.replace(draft.name, path)


@dataclass
class _Search(Generic[_Page]):
    target: str
    mask: MaskTypes
    threshold: float | None
    get_focus: Callable[[_Page], str] | None
    eq: Callable[[str, str], bool] | None
    press_and_wait: Callable[[str], Transition | TransitionStatus] | None
    recover: str | Callable[[NavigationState], _Page] | None
    retry_missed_keypresses: bool

    def run(
        self, page: _Page, axes: list[tuple[str, str]], secs: float, learning: Learning, id: str | None
    ) -> _Page:
        if not page:
            raise NavigationFailed(f"{type(page).__name__} is not visible")
        name = repr([_config.pack_root(), id or f"{type(page).__module__}.{type(page).__qualname__}", axes])
        menu, expiry = _recall(name, learning), now() + secs
        try:
            # What was remembered may be out of date, so a search that fails is made again from nothing.
            for _ in range(2 if menu.moves else 1):
                found, page = self._explore(page, menu, axes, expiry)
                if found:
                    return page
                seen, menu.labels, menu.moves = menu.labels, [], {}
        finally:
            if learning is Learning.PERSISTENT:
                _store(name, menu)
        raise NavigationFailed(f"{self.target!r} is not in {type(page).__name__}, which has {seen}")

    def _explore(
        self, page: _Page, menu: _Menu, axes: list[tuple[str, str]], expiry: float
    ) -> tuple[bool, _Page]:
        key, doubtful = None, False
        while not self._same(self._focus(page), self.target):
            if now() > expiry:
                raise NavigationFailed(f"{self.target!r} was not found in time, among {menu.labels}")
            here = self._number(menu, self._focus(page))
            goal = next((n for n, label in enumerate(menu.labels) if self._same(label, self.target)), None)
            moves = [(*start, end) for start, end in menu.moves.items()]
            key = key if doubtful else _native.next_in_menu(moves, axes, here, goal)
            if key is None:
                return False, page
            known = len(menu.labels)
            page, stayed_on_page = self._move(page, key)
            there = self._number(menu, self._focus(page)) if stayed_on_page else here
            # A known label by an unknown way is a menu that wraps round, or a label that is in it twice.
            # The label after it tells which.
            doubtful = (
                here != there < known and menu.moves.get((here, key)) != there and (there, key) in menu.moves
            )
            menu.moves[here, key] = there
        return True, page

    def _move(self, page: _Page, key: str) -> tuple[_Page, bool]:
        misses = 2 if self.retry_missed_keypresses else 0
        for _ in range(_MOST_EQUAL_NEIGHBOURS + misses):
            moved, after = self._press(page, key)
            if not after:
                return self._come_back(NavigationState(after._frame, page, key), after), False
            if not self._same(self._focus(after), self._focus(page)) or (
                not moved and (misses := misses - 1) < 0
            ):
                break
        return after, True

    def _press(self, page: _Page, key: str) -> tuple[bool, _Page]:
        if self.press_and_wait:
            result = self.press_and_wait(key)
        else:
            result = tenfoot.press_and_wait(
                key, mask=self.mask, threshold=self.threshold, timeout_secs=_RESPONSE_SECS, stable_secs=0.5
            )
            if result.status == TransitionStatus.STABLE_TIMEOUT:
                tenfoot.wait_for_transition_to_end(mask=self.mask, threshold=self.threshold, stable_secs=0.5)
        return getattr(result, "status", result) != TransitionStatus.START_TIMEOUT, page.refresh()

    def _come_back(self, state: NavigationState, page: _Page) -> _Page:
        if callable(self.recover):
            page = self.recover(state)
        else:
            for key in [self.recover] if self.recover else [_OPPOSITE[state.last_key], "KEY_BACK"]:
                if page := self._press(page, key)[1]:
                    break
        if not page:
            raise NavigationFailed(f"{state.last_key} led off {state.last_page!r}, and there was no way back")
        return page

    def _focus(self, page: _Page) -> Any:
        return (self.get_focus or operator.attrgetter("focus"))(page)

    def _same(self, a: Any, b: Any) -> bool:
        both_text = isinstance(a, str) and isinstance(b, str)
        return bool((self.eq or (ocr_eq if both_text else operator.eq))(a, b))

    def _number(self, menu: _Menu, label: Any) -> int:
        number = next(
            (n for n, known in enumerate(menu.labels) if self._same(label, known)), len(menu.labels)
        )
        menu.labels[number : number + 1] = [label]
        return number
