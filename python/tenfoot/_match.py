"""Finding a reference image on the screen."""

from __future__ import annotations

import collections
import contextlib
import enum
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import tenfoot

from . import _config, _current, _geometry, _misses, _native, _trace, _video
from ._errors import UITestFailure
from ._files import load_image
from ._geometry import Named, Position, Region
from ._images import (
    Image,
    ImageLike,
    Pixels,
    bgr,
    from_capture,
    image_repr,
    native_clip,
    seconds_repr,
    time_of,
)

__tracebackhide__ = True


class MatchMethod(Named):
    """How the first pass scores a position. The normed methods are OpenCV's, and much slower."""

    SQDIFF = "sqdiff"
    SQDIFF_NORMED = "sqdiff-normed"
    CCORR_NORMED = "ccorr-normed"
    CCOEFF_NORMED = "ccoeff-normed"


class ConfirmMethod(Named):
    """How the second pass compares. NORMED_ABSDIFF first stretches both sides to full contrast."""

    NONE = "none"
    ABSDIFF = "absdiff"
    NORMED_ABSDIFF = "normed-absdiff"


class MatchParameters:
    """How strict a match is. The defaults, which the pack's `match` settings replace, suit nearly everything.

    The first pass takes the best position, if its score reaches `match_threshold` (0.98). The second
    marks each pixel there that is less alike than `confirm_threshold` (0.70), wears thin marks away
    `erode_passes` (1) times, and rejects the match if any are left.
    """

    def __init__(
        self,
        match_method: MatchMethod | str | None = None,
        match_threshold: float | None = None,
        confirm_method: ConfirmMethod | str | None = None,
        confirm_threshold: float | None = None,
        erode_passes: int | None = None,
    ) -> None:
        usual = _config.setting("matching")
        self.match_method = MatchMethod(match_method or usual["match_method"])
        self.match_threshold: float = usual["match_threshold"] if match_threshold is None else match_threshold
        self.confirm_method = ConfirmMethod(confirm_method or usual["confirm_method"])
        self.confirm_threshold: float = (
            usual["confirm_threshold"] if confirm_threshold is None else confirm_threshold
        )
        self.erode_passes: int = usual["erode_passes"] if erode_passes is None else erode_passes

    def __repr__(self) -> str:
        return f"MatchParameters({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def _native_parameters(parameters: MatchParameters | None) -> dict[str, Any]:
    if parameters is None:
        return dict(_config.setting("matching"))
    values = vars(parameters)
    return {name: value.value if isinstance(value, Named) else value for name, value in values.items()}


@dataclass(repr=False, eq=False)
class MatchResult:
    """True if the image was found. If not, `region` and `first_pass_result` hint at the nearest place."""

    #: When the frame was captured.
    time: float | None
    match: bool
    region: Region
    #: The score, from 0 to 1.
    first_pass_result: float
    frame: Pixels
    image: Image
    _first_pass_matched: bool | None = None

    def __bool__(self) -> bool:
        return self.match

    @property
    def position(self) -> Position:
        return Position(self.region.x, self.region.y)

    def __repr__(self) -> str:
        return (
            f"MatchResult(time={seconds_repr(self.time)}, match={self.match}, region={self.region}, "
            f"first_pass_result={self.first_pass_result!r}, frame={image_repr(self.frame)}, "
            f"image={image_repr(self.image)})"
        )


class MatchTimeout(UITestFailure):
    """`wait_for_match` did not find its image."""

    def __init__(self, screenshot: Pixels, expected: str | None, timeout_secs: float) -> None:
        super().__init__(screenshot, expected, timeout_secs)
        #: The last frame that was searched.
        self.screenshot = screenshot
        #: The image's file.
        self.expected = expected
        self.timeout_secs = timeout_secs
        self._message = f'"{expected}" did not appear within {timeout_secs:g} s.'

    def __str__(self) -> str:
        return self._message

    def __repr__(self) -> str:
        return f"MatchTimeout({self._message!r})"


def match(
    image: ImageLike,
    frame: Pixels | None = None,
    match_parameters: MatchParameters | None = None,
    region: Region = Region.ALL,
) -> MatchResult:
    """Looks for an image in one frame: the one given, or else the newest.

    `image` is an array, or a file that is found as `find_file` does. Its transparent pixels are ignored.
    A `region` makes the search quicker, and safe from look-alikes elsewhere.
    """
    reference, parameters = _prepare(image, match_parameters)
    if frame is None:
        frame = tenfoot.get_frame()
    found = _search(reference, frame, parameters, region)
    _trace.record("match", _trace.device_of(frame), image=_name(reference), result=found)
    _misses.note(_name(reference), reference, frame, found)
    return _result(found, frame, reference)


def match_all(
    image: ImageLike,
    frame: Pixels | None = None,
    match_parameters: MatchParameters | None = None,
    region: Region = Region.ALL,
) -> Iterator[MatchResult]:
    """Yields every place where `match` would find the image, best first. No two overlap."""
    reference, parameters = _prepare(image, match_parameters)
    if frame is None:
        frame = tenfoot.get_frame()
    pixels = bgr(frame)
    matches = _native_reference(reference).find_all(pixels, native_clip(region, pixels), parameters)
    for found in matches[:1]:
        _trace.record("match", _trace.device_of(frame), image=_name(reference), result=found)
    return (_result(found, frame, reference) for found in matches)


def press_until_match(
    key: str | enum.Enum,
    image: ImageLike,
    interval_secs: float | None = None,
    max_presses: int | None = None,
    match_parameters: MatchParameters | None = None,
    region: Region = Region.ALL,
) -> MatchResult:
    """Presses a key until the image appears, waiting `interval_secs` (3) for it before each press.

    After `max_presses` (10) it raises `MatchTimeout`.
    """
    if interval_secs is None:
        interval_secs = _config.setting("press_until_match_interval_secs")
    if max_presses is None:
        max_presses = _config.setting("press_until_match_max_presses")
    for _ in range(max_presses):
        with contextlib.suppress(MatchTimeout):
            return wait_for_match(image, interval_secs, 1, match_parameters, region)
        tenfoot.press(key)
    return wait_for_match(image, interval_secs, 1, match_parameters, region)


def wait_for_match(
    image: ImageLike,
    timeout_secs: float = 10,
    consecutive_matches: int = 1,
    match_parameters: MatchParameters | None = None,
    region: Region = Region.ALL,
    frames: Iterable[Pixels] | None = None,
) -> MatchResult:
    """Waits for an image to appear, and raises `MatchTimeout` if it does not.

    With `consecutive_matches`, it must be in the same place in that many frames in a row, which waits
    out a slide or a fade. `frames` are searched in place of the device's.
    """
    reference, parameters = _prepare(image, match_parameters)
    frame: Pixels
    if (supplied := _video.supplied(frames)) is not None:
        appearance = _native.Appearance(max(timeout_secs, 0), consecutive_matches)
        finding, frame, seen = _wait_on(supplied, appearance, reference, parameters, region)
        changed = None
    else:
        session, area = _current.device()._session, _geometry.to_native(_geometry.required(region))
        outcome, captured = session.wait_for_match(
            reference, area, parameters, consecutive_matches, max(timeout_secs, 0)
        )
        finding, seen = outcome["finding"]["match"], outcome["frames_seen"]
        frame = from_capture(captured, session.name)
        changed = None if finding["found"] else session.changed_since_last_key()

    limits = {"timeout_secs": timeout_secs, "consecutive_matches": consecutive_matches}
    device = _trace.device_of(frame)
    _trace.record("wait_for_match", device, image=_name(reference), frames_seen=seen, **limits, **finding)
    _misses.note(_name(reference), reference, frame, finding["result"])
    if finding["found"]:
        return _result(finding["result"], frame, reference)
    timeout = MatchTimeout(frame, reference.relative_filename, timeout_secs)
    timeout._message = _native.explain(changed)
    raise timeout


def _wait_on(
    frames: Iterator[Pixels],
    appearance: _native.Appearance,
    reference: Image,
    parameters: Mapping[str, Any],
    region: Region,
) -> tuple[dict[str, Any], Pixels, int]:
    last = None
    for seen, frame in enumerate(frames, 1):
        result = _search(reference, frame, parameters, region)
        found = appearance.step(_video.timestamp(frame), result)
        last = {"found": bool(found), "result": result}, frame, seen
        if found is not None:
            break
    if last is None:
        raise ValueError("wait_for_match was given no frames")
    return last


_MOST_REMEMBERED = 256
_Searches: TypeAlias = tuple[_native.Shared, dict[object, dict[str, Any]]]
_recent: collections.deque[tuple[weakref.ref[Pixels], _Searches]] = collections.deque(maxlen=2)
_warned_of: set[str] = set()


def _prepare(image: ImageLike, parameters: MatchParameters | None) -> tuple[Image, dict[str, Any]]:
    reference, native = load_image(image), _native_parameters(parameters)
    if reference._reference is None:
        # An array may be changed between calls, so what is worked out from it lasts for this one only.
        reference = reference.view(Image)
        reference._reference = _native.Reference(reference)
    # ABSDIFF does compare plain colours, and is the way to look for one.
    if reference._reference.is_featureless() and native["confirm_method"] != "absdiff":
        name = reference.absolute_filename or _name(reference)
        if name not in _warned_of:
            _warned_of.add(name)
            _trace.warn(f"{_name(reference)} is flat or wholly transparent, so it can match almost anywhere")
    return reference, native


def _native_reference(image: Image) -> _native.Reference:
    return image._reference or _native.Reference(image)


def _search(image: Image, frame: Pixels, parameters: Mapping[str, Any], region: Region) -> dict[str, Any]:
    pixels, reference = bgr(frame), _native_reference(image)
    area = native_clip(region, pixels)
    # Only frames from a device or a file are sure to keep their pixels.
    if not (getattr(frame, "_captured", None) or getattr(frame, "_reference", None)):
        return reference.find(pixels, area, parameters, None)
    shared, results = _searches_of(frame)
    key = (reference, *area.values(), *parameters.values())
    found: dict[str, Any] = results.get(key) or reference.find(pixels, area, parameters, shared)
    if image.absolute_filename and not image.flags.writeable and len(results) < _MOST_REMEMBERED:
        results[key] = found
    return found


def _searches_of(frame: Pixels) -> _Searches:
    """Kept for a few frames only, so that a test which collects frames does not collect this too."""
    for other, searches in _recent.copy():
        if other() is frame:
            return searches
    _recent.appendleft((weakref.ref(frame), searches := (_native.Shared(), {})))
    return searches


def _result(found: Mapping[str, Any], frame: Pixels, image: Image) -> MatchResult:
    region = _geometry.from_native(found["region"])
    return MatchResult(
        time_of(frame),
        found["match"],
        region,
        found["score"],
        frame,
        image,
        found["differing_pixels"] is not None,
    )


def _name(image: Image) -> str:
    return _trace.printable(image.filename or f"<{image.width}x{image.height} image>")
