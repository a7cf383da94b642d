"""Whether the picture is moving, and whether it is black."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import tenfoot

from . import _config, _current, _geometry, _native, _trace, _video
from ._diff import USUAL, Differ, MotionResult, Watcher, configured, native_comparer
from ._errors import UITestFailure
from ._geometry import Region
from ._images import Pixels, from_capture, image_repr, region_of, three_dimensional, to_capture
from ._mask import MaskTypes, load_mask, mask_or_region

__tracebackhide__ = True


class MotionTimeout(UITestFailure):
    """`wait_for_motion` saw too little motion."""

    def __init__(self, screenshot: Pixels, mask: MaskTypes, timeout_secs: float) -> None:
        super().__init__(screenshot, mask, timeout_secs)
        #: The last frame that was looked at.
        self.screenshot = screenshot
        self.mask = mask
        self.timeout_secs = timeout_secs

    def __str__(self) -> str:
        return f"There was too little motion in {self.mask!r} within {self.timeout_secs:g} s."

    def __repr__(self) -> str:
        return f"MotionTimeout({str(self)!r})"


def detect_motion(
    timeout_secs: float = 10,
    threshold: float | None = None,
    mask: MaskTypes = Region.ALL,
    region: Region = Region.ALL,
    frames: Iterable[Pixels] | None = None,
    *,
    differ: Differ | None = None,
    noise_threshold: float | None = None,
) -> Iterator[MotionResult]:
    """Yields a result for each frame, for `timeout_secs`: whether it differs from the last one that moved.

    Colours that differ by less than `threshold` (25 of 255) are the same. `mask` says where to look.
    `region` and `noise_threshold` are older names for `mask` and `threshold`.
    """
    mask, differ = mask_or_region(mask, region), motion_differ(differ, threshold, noise_threshold)
    if (supplied := _video.supplied(frames)) is not None:
        return _watch(supplied, differ, mask, timeout_secs)
    return _watch_live(_current.device()._session, differ, mask, timeout_secs)


# Packs may replace this, to change the default for every call.
detect_motion.differ = USUAL  # type: ignore[attr-defined]


def motion_differ(differ: Differ | None, threshold: float | None, noise_threshold: float | None) -> Differ:
    if noise_threshold is not None and threshold is not None:
        raise ValueError("give threshold or noise_threshold, which is its older name, but not both")
    threshold = noise_threshold if threshold is None else threshold
    differ = differ or detect_motion.differ  # type: ignore[attr-defined]
    if threshold is None and differ is USUAL:
        threshold = _config.setting("motion_threshold")
    return configured(differ, None, threshold)


def motion_rule(consecutive_frames: int | str | None) -> Any:
    return (
        _config.setting("motion_rule")
        if consecutive_frames is None
        else _native.motion_rule(str(consecutive_frames))
    )


def _watch(frames: Iterator[Pixels], differ: Differ, mask: MaskTypes, secs: float) -> Iterator[MotionResult]:
    if (first := next(frames, None)) is None:
        return
    watcher, expiry = Watcher(differ, mask, first), _video.timestamp(first) + secs
    for frame in frames:
        if _video.timestamp(frame) > expiry:
            return
        yield watcher.see(frame)


class _LiveMotion(MotionResult):
    """Converting a frame costs more than comparing it, so that waits until someone looks."""

    def __init__(self, change: Mapping[str, Any], captured: _native.CapturedFrame, device: str) -> None:
        self.time, self.motion = captured.time, change["motion"]
        self.region = change["region"] and _geometry.from_native(change["region"])
        self._source = captured, device

    @functools.cached_property
    def frame(self) -> Pixels:  # type: ignore[override]
        return from_capture(*self._source)


def _watch_live(
    session: _native.Session, differ: Differ, mask: MaskTypes, secs: float
) -> Iterator[MotionResult]:
    captures = _video.captures(session, None, "prompt", None)
    still = next(captures)
    first = from_capture(still, session.name)
    if not (comparer := native_comparer(differ, mask, first)):
        later = (from_capture(captured, session.name) for captured in captures)
        yield from _watch(itertools.chain([first], later), differ, mask, secs)
        return
    for captured in itertools.takewhile(lambda captured: captured.time <= first.time + secs, captures):
        result = _LiveMotion(comparer.compare_frames(still, captured), captured, session.name)
        still = captured if result else still
        yield result


def wait_for_motion(
    timeout_secs: float = 10,
    consecutive_frames: int | str | None = None,
    threshold: float | None = None,
    mask: MaskTypes = Region.ALL,
    region: Region = Region.ALL,
    frames: Iterable[Pixels] | None = None,
    *,
    differ: Differ | None = None,
    noise_threshold: float | None = None,
) -> MotionResult:
    """Waits for the picture to move, and returns the first of that motion or raises `MotionTimeout`.

    `consecutive_frames` is how many frames in a row must move, or such as `"10/20"`, the default, for
    10 of any 20. The other arguments are those of `detect_motion`.
    """
    mask, differ = mask_or_region(mask, region), motion_differ(differ, threshold, noise_threshold)
    rule = motion_rule(consecutive_frames)
    supplied, timeout_secs = _video.supplied(frames), max(timeout_secs, 0)
    frame = tenfoot.get_frame() if supplied is None else next(supplied, None)
    if frame is None:
        raise ValueError("wait_for_motion was given no frames")

    result, seen, lost = None, 0, 0
    if supplied is None and (comparer := native_comparer(differ, mask, frame)):
        session = _current.device()._session
        outcome, captured = session.wait_for_motion(to_capture(frame), comparer, rule, timeout_secs)
        frame, seen, lost = (
            from_capture(captured, session.name),
            outcome["frames_seen"],
            outcome["frames_lost"],
        )
        if box := outcome["finding"]["motion"]["region"]:
            result = MotionResult(captured.time, True, _geometry.from_native(box), frame)
    else:
        start, watcher = _video.timestamp(frame), Watcher(differ, mask, frame)
        stirring = _native.Stirring(rule, start, timeout_secs)
        for frame in supplied or _video.stream(_current.device()._session, start, "next", None):
            over, result = stirring.step(_video.timestamp(frame), watcher.see(frame) or None)
            seen += 1
            if over:
                break

    box = _geometry.to_native(result.region or region_of(frame)) if result else None
    counts = {"timeout_secs": timeout_secs, "frames_seen": seen, "frames_lost": lost}
    _trace.record("wait_for_motion", _trace.device_of(frame), region=box, **counts)
    if result is None:
        raise MotionTimeout(frame, mask, timeout_secs)
    return result


@dataclass(repr=False, eq=False)
class BlackResult:
    """True if the screen was black."""

    black: bool
    frame: Pixels

    def __bool__(self) -> bool:
        return self.black

    def __repr__(self) -> str:
        return f"_IsScreenBlackResult(black={self.black}, frame={image_repr(self.frame)})"


def is_screen_black(
    frame: Pixels | None = None,
    mask: MaskTypes = Region.ALL,
    threshold: float | None = None,
    region: Region = Region.ALL,
) -> BlackResult:
    """Whether no pixel in `mask` is brighter than `threshold` (20 of 255). The result keeps the `frame`."""
    mask = mask_or_region(mask, region)
    if frame is None:
        frame = tenfoot.get_frame()
    pixels = three_dimensional(frame)
    counted, box = load_mask(mask).to_array(region_of(pixels))
    gray = _native.with_channels(pixels[box.to_slice()], 1)
    brightest = (gray if counted is None else gray * (counted != 0)).max()
    return BlackResult(
        bool(brightest <= (_config.setting("black_threshold") if threshold is None else threshold)), frame
    )
