"""What is kept of each test: its trace, video, log and result, and the screens if it went wrong."""

from __future__ import annotations

import contextlib
import logging
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from . import _config, _current, _measure, _misses, _native, _trace
from ._errors import UITestFailure, is_the_rigs
from ._files import save_frame
from ._images import Pixels, bgr, from_capture, path_in_pack, three_dimensional
from ._match import MatchTimeout

if TYPE_CHECKING:
    from ._device import Device

_THUMBNAIL_WIDTH = 640
_SEVERITY = {"passed": 0, "skipped": 1, "device": 2, "test": 3, "rig": 3}
_OUTCOMES = {"device": "failed", "test": "error", "rig": "error"}


@dataclass(frozen=True)
class Policy:
    #: Whether a test that opens no device gets a folder too.
    always: bool
    #: Each is "always", "on-failure" or "never".
    screenshot: str = "on-failure"
    thumbnail: str = "never"


class Keeper(Protocol):
    def begin(self, record: Mapping[str, Any]) -> Path | None: ...
    def finish(self, record: Mapping[str, Any], evidence: Path | None) -> None: ...


def fault_of(error: BaseException) -> str:
    """What is to be mended: "device", "test" or "rig"."""
    names = {
        name
        for kind in type(error).__mro__
        for name in (kind.__name__, f"{kind.__module__}.{kind.__qualname__}")
    }
    named_by_pack = False
    # The error may be that the configuration cannot be read.
    with contextlib.suppress(Exception):
        named_by_pack = not names.isdisjoint(_config.setting("failure_exceptions"))
    if named_by_pack or isinstance(error, AssertionError | UITestFailure):
        return "device"
    return "rig" if is_the_rigs(error) else "test"


def headline(error: BaseException) -> str:
    message = str(error)
    if not message and isinstance(error, AssertionError) and error.__traceback__:
        message = traceback.extract_tb(error.__traceback__)[-1].line or ""
    return safe(f"{type(error).__name__}: {message}".removesuffix(": "))


def safe(text: str) -> str:
    """Text as it may be shown and stored."""
    return _native.mask_secrets(_trace.printable(text))


class LogFormat(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return safe(super().format(record))


class Evidence:
    """One test's evidence. Unless the policy wants it always, none is written until a device is open."""

    def __init__(self, results: Keeper, test: str, policy: Policy) -> None:
        self._results = results
        self._policy = policy
        self._test = safe(test)
        self._start_time = _native.now()
        self._devices: list[str] = []
        self._verdict = "passed"
        self._message: str | None = None
        self._details: str | None = None
        self._investigated = False
        self._log: logging.Handler = logging.NullHandler()
        self._recordings: dict[Device, _native.Recording] = {}
        self._misses: list[dict[str, Any]] = []
        self._problems: list[str] = []
        self.folder: Path | None = None

        _native.trace_clear()
        _misses.recent.clear()
        _measure.values, _measure.on_measure = {}, self._begin
        _current.on_open, _current.on_close = self._note_device, self._stop_filming
        if policy.always:
            self._begin()
        for device in _current.open_devices:
            self._note_device(device)

    def _begin(self) -> None:
        if self.folder is None and (folder := self._results.begin(self._record(has_finished=False))):
            self.folder = folder
            with self._keeping("the trace"):
                _native.trace_write_to(self.folder / "trace.jsonl")
            self._log = logging.FileHandler(self.folder / "log.txt", encoding="utf-8", delay=True)
            self._log.setFormatter(LogFormat())
            logging.root.addHandler(self._log)

    def _note_device(self, device: Device) -> None:
        if device.name in self._devices and _current.booked:
            return
        self._devices.append(device.name)
        self._begin()
        with self._keeping("the video"):
            if self.folder and _config.setting("records_video"):
                name = _numbered("video", len(self._devices), "webm")
                self._recordings[device] = device._session.record({"evidence": str(self.folder / name)})

    def _stop_filming(self, device: Device) -> None:
        if recording := self._recordings.pop(device, None):
            with self._keeping("the video"):
                recording.finish()

    @contextlib.contextmanager
    def _keeping(self, what: str) -> Iterator[None]:
        """Evidence that cannot be kept, as on a full disk, changes no verdict."""
        try:
            yield
        except Exception as error:
            self._note_problem(what, error)

    def _note_problem(self, what: str, cause: object) -> None:
        self._problems.append(problem := safe(f"{what} could not be kept: {cause}"))
        print(f"tenfoot: {self._test}: {problem}", file=sys.__stderr__)

    def keep_output(self, printed: str) -> None:
        if self.folder and printed:
            with self._keeping("the output"):
                (self.folder / "output.txt").write_text(safe(printed), encoding="utf-8")

    @property
    def has_failed(self) -> bool:
        return self._verdict in _OUTCOMES

    def conclude(self, verdict: str, message: str, details: str | None = None) -> None:
        """`verdict` is "skipped" or a fault. The first is kept, unless a worse one follows."""
        if _SEVERITY[verdict] > _SEVERITY[self._verdict]:
            self._verdict, self._message, self._details = verdict, safe(message), details and safe(details)

    def investigate(self, error: BaseException) -> str:
        """Saves the screen, and returns what the trace can add to the exception's own message."""
        self._sync()
        lines = []
        if not isinstance(error, MatchTimeout):
            device = _current.device_if_open()
            lines.append(_native.explain(device._session.changed_since_last_key() if device else None))
        if not self._investigated and not _was_concealed(error):
            saved = self._save_screens(getattr(error, "screenshot", None), ("always", "on-failure"))
            lines += [f"Screenshot: {shown(path)}" for path in saved]
            self._save_misses()
        self._investigated = True
        if self.folder:
            lines.append(f"Trace: {shown(self.folder / 'trace.jsonl')}")
        return "\n".join(filter(None, lines))

    def _save_misses(self) -> None:
        for name, (reference, frame, nearest) in reversed(_misses.recent.items()):
            if self.folder and self._policy.screenshot != "never" and not _may_show_a_secret(frame):
                image = safe(path_in_pack(name) if reference.absolute_filename else name)
                with self._keeping(f"the miss of {image}"):
                    number = len(self._misses) + 1
                    self._misses.append(
                        _native.save_miss(self.folder, number, image, reference, bgr(frame), nearest)
                    )

    def _save_screens(self, decisive: Pixels | None, occasions: tuple[str, ...]) -> list[Path]:
        """`screenshot.png` is the frame behind the failure, and other devices' screens are numbered."""
        if self.folder is None or {self._policy.screenshot, self._policy.thumbnail}.isdisjoint(occasions):
            return []
        screens = [] if decisive is None else [decisive]
        for device in _current.open_devices:
            if decisive is None or device.name != _trace.device_of(decisive):
                # A broken rig has no screen to save, and that must not hide the failure.
                with contextlib.suppress(Exception):
                    session = device._session
                    captured = session.last_seen() or session.frame(None, "newest", 0)
                    screens.append(from_capture(captured, device.name))
        saved = []
        for number, screen in enumerate(screens, 1):
            with self._keeping("a screenshot"), contextlib.suppress(TypeError, ValueError):
                if _may_show_a_secret(screen):
                    continue
                if self._policy.screenshot in occasions:
                    save_frame(screen, path := self.folder / _numbered("screenshot", number, "png"))
                    saved.append(path)
                if self._policy.thumbnail in occasions:
                    height = _THUMBNAIL_WIDTH * screen.shape[0] // screen.shape[1]
                    small = _native.resize(three_dimensional(screen), _THUMBNAIL_WIDTH, height)
                    save_frame(small, self.folder / _numbered("thumbnail", number, "jpg"))
        return saved

    def _sync(self) -> None:
        for device in _current.open_devices:
            with contextlib.suppress(Exception):
                device._session.sync()

    def finish(self) -> None:
        self._sync()
        if not self._investigated:
            self._save_screens(None, ("always",))
        for device in list(self._recordings):
            self._stop_filming(device)
        _current.on_open = _current.on_close = _measure.on_measure = None
        _misses.recent.clear()
        if problem := _native.trace_clear():
            self._note_problem("the trace", problem)
        logging.root.removeHandler(self._log)
        with self._keeping("the log"):
            self._log.close()
        with self._keeping("the result"):
            self._results.finish(self._record(has_finished=True), self.folder)

    def _record(self, has_finished: bool) -> dict[str, Any]:
        return {
            "test": self._test,
            "outcome": _OUTCOMES.get(self._verdict, self._verdict) if has_finished else "unfinished",
            "fault": self._verdict if self._verdict in _OUTCOMES else None,
            "start_time": self._start_time,
            "duration_secs": _native.now() - self._start_time,
            "devices": self._devices,
            "tags": _config.tags,
            "message": self._message if has_finished else "It is still running, or was killed.",
            "details": self._details,
            "misses": self._misses,
            "measurements": {safe(name): values for name, values in _measure.values.items()},
            "problems": self._problems,
        }


def _numbered(stem: str, number: int, ending: str) -> str:
    return f"{stem}.{ending}" if number == 1 else f"{stem}-{number}.{ending}"


def _may_show_a_secret(screen: Pixels) -> bool:
    frame = _native.CapturedFrame(bgr(screen), getattr(screen, "time", None) or _native.now())
    return _native.may_show_a_secret(frame)


def _was_concealed(error: BaseException | None) -> bool:
    for _ in range(100):
        if error is None or getattr(error, "_concealed", False):
            break
        error = error.__context__
    return error is not None


def conclude_run(results: _native.Results) -> list[str]:
    """Writes the report and applies the limit on old results. Returns what to tell the user."""
    retention = None
    # The run may have failed because the configuration cannot be read, and then nothing is deleted.
    with contextlib.suppress(Exception):
        retention = _config.setting("retention")
    folder = results.folder()
    lines = [f"Results: {shown(folder)}"] if folder and folder.exists() else []
    try:
        lines += [f"Report: {shown(report)}"] if (report := results.conclude(retention)) else []
    except Exception as error:
        lines.append(f"tenfoot: the report could not be written: {error}")
    return lines


def shown(path: Path) -> str:
    """Relative to where the user is, though the test may be somewhere else."""
    return str(path).removeprefix(os.path.join(_config.selection.get("folder") or os.getcwd(), ""))
