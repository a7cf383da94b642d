"""The time that content takes to start."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import _config, _current, _geometry, _native, _trace, _video
from ._audio import VolumeChangeTimeout, volume_change
from ._diff import MotionResult, native_comparer
from ._errors import CaptureGap, UITestFailure
from ._geometry import Region
from ._images import Frame, from_capture
from ._keys import Keypress
from ._mask import MaskTypes
from ._motion import MotionTimeout, motion_differ, motion_rule

__tracebackhide__ = True

Event = tuple[float, str, Any]
#: With no keypress, a key this recent is taken to be what starts the content.
_RECENT_SECS = 1.0


class _NeverStopped(MotionTimeout):
    def __str__(self) -> str:
        return f"What was playing went on for {self.timeout_secs:g} s after the key, and never stopped."


def _follow_spinner(
    is_there: Callable[[Frame], object],
    session: _native.Session,
    since: float,
    until: list[float],
    started: threading.Event,
) -> list[Event]:
    """Goes on until the content has started and the spinner has gone, or else until the time in `until`."""
    events: list[Event] = []
    for frame in _video.stream(session, since, "prompt", None):
        result = is_there(frame)
        if bool(result) != len(events) % 2:
            events.append((frame.time, "spinner" if result else "not_spinner", result))
        if frame.time >= until[0] or (started.is_set() and not result):
            break
    return events if len(events) < 3 else events[:1] if len(events) % 2 else [events[0], events[-1]]


def wait_for_content_start(
    keypress: Keypress | None = None,
    spinner_fn: Callable[[Frame], object] | None = None,
    mask: MaskTypes = Region.ALL,
    black_threshold: float | None = None,
    motion_threshold: float | None = None,
    consecutive_frames: int | str | None = None,
    timeout_secs: float = 30,
    threshold_db: float | None = 10.0,
) -> list[Event]:
    """Waits for new motion and new sound, and returns what happened as `(time, kind, detail)`, in order.

    The kinds are `press`, `black`, `not_black`, `spinner`, `not_spinner`, `motion` and `audio`, and `gap`
    if frames were lost on the way. `mask` should leave out anything that is drawn over the video.
    `threshold_db=None` ignores sound.
    """
    device = _current.device()
    session, now = device._session, device.health()["time"]
    recent = device._last_keypress
    press = keypress or (recent if recent and now - recent.start_time < _RECENT_SECS else None)
    first = from_capture(session.frame(None, "newest", None), session.name)
    if not (comparer := native_comparer(motion_differ(None, motion_threshold, None), mask, first)):
        raise ValueError("wait_for_content_start cannot use a differ of your own")
    rule = {
        "press_time": press and press.start_time,
        "motion": motion_rule(consecutive_frames),
        "black_threshold": _config.setting("black_threshold") if black_threshold is None else black_threshold,
        "threshold_db": threshold_db,
    }

    until, started = [now + timeout_secs], threading.Event()
    with ThreadPoolExecutor(1) as beside:
        following = spinner_fn and beside.submit(
            contextvars.copy_context().run,
            _follow_spinner,
            spinner_fn,
            session,
            press.start_time if press else now,
            until,
            started,
        )
        try:
            has_a_mask = not (isinstance(mask, Region) and mask == Region.ALL)
            outcome, captured = session.wait_for_content(comparer, has_a_mask, rule, max(timeout_secs, 0))
            started.set()
            spinner = following.result() if following else []
        finally:
            until[0] = 0

    found, frame = outcome["finding"]["content"], from_capture(captured, session.name)
    events: list[Event] = [
        (found[kind], kind, kind == "black") for kind in ["black", "not_black"] if found[kind]
    ] + spinner
    if found["gap"]:
        events.append((found["gap"][0], "gap", found["gap"][1] - found["gap"][0]))
    if found["motion"]:
        events.append(
            (
                frame.time,
                "motion",
                MotionResult(frame.time, True, _geometry.from_native(found["motion"]), frame),
            )
        )
    if found["sound"]:
        events.append((found["sound"]["time"], "audio", volume_change(found["sound"])))
    for time, kind, _ in events:
        _trace.record("playback", session.name, time, kind=kind)

    if not found["motion"] and not found["has_stopped"] and found["gap"]:
        raise CaptureGap("the content may have started in frames that were lost, or were too old to be kept")
    if not found["motion"]:
        raise (MotionTimeout if found["has_stopped"] else _NeverStopped)(frame, mask, timeout_secs)
    if threshold_db is not None and not found["sound"]:
        raise VolumeChangeTimeout(f"The picture moved, but no sound began within {timeout_secs:g} s.")
    if len(spinner) == 1:
        raise UITestFailure(f"The spinner was still there after {timeout_secs:g} s.")
    pressed: list[Event] = [(keypress.start_time, "press", keypress)] if keypress else []
    return sorted(pressed + events, key=lambda event: event[0])
