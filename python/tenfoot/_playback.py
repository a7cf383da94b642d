"""Freezes, black spells and silences, noted while the test does other things."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _config, _current, _native
from ._diff import BGRDiff, native_comparer
from ._errors import CaptureGap, NoAudio, UITestFailure
from ._geometry import Region
from ._images import from_capture
from ._mask import MaskTypes

__tracebackhide__ = True

_MOST_LISTED = 20


class PlaybackFault(UITestFailure):
    """The picture froze or went black, or the sound fell silent."""


class Spell(NamedTuple):
    #: `freeze`, `black`, `silence`, `video_gap` or `audio_gap`.
    kind: str
    start_time: float
    end_time: float

    @property
    def duration_secs(self) -> float:
        return self.end_time - self.start_time


class PlaybackReport:
    """What `watch_playback` has noted so far. It is whole once the block has ended."""

    def __init__(self, watch: _native.Watch, wants_sound: bool) -> None:
        self._watch = watch
        self._wants_sound = wants_sound
        self._final: dict[str, Any] | None = None

    def _state(self) -> dict[str, Any]:
        return self._final or self._watch.so_far()

    def _spells(self, *kinds: str) -> list[Spell]:
        return [Spell(**spell) for spell in self._state()["spells"] if spell["kind"] in kinds]

    @property
    def start_time(self) -> float:
        return float(self._state()["start_time"])

    @property
    def duration_secs(self) -> float:
        return float(self._state()["end_time"]) - self.start_time

    @property
    def has_audio(self) -> bool:
        return self._state()["no_audio"] is None

    @property
    def freezes(self) -> list[Spell]:
        return self._spells("freeze")

    @property
    def black_spells(self) -> list[Spell]:
        return self._spells("black")

    @property
    def silences(self) -> list[Spell]:
        """Raises `NoAudio` if nothing was heard, since an empty list would say that there was sound."""
        if cause := self._state()["no_audio"]:
            raise NoAudio(cause)
        return self._spells("silence")

    @property
    def faults(self) -> list[Spell]:
        """All three kinds, in order."""
        return self._spells("freeze", "black", "silence")

    @property
    def gaps(self) -> list[Spell]:
        """What the rig failed to capture. It says nothing of the box."""
        return self._spells("video_gap", "audio_gap")

    def check(self) -> None:
        """Raises `PlaybackFault` if there was one, or `NoAudio` or `CaptureGap` if there might have been."""
        if self.faults:
            raise PlaybackFault(str(self))
        if self._wants_sound and not self.has_audio:
            raise NoAudio(
                f"{self._state()['no_audio']}; watch_playback(sound=False) checks the picture alone"
            )
        if self.gaps:
            raise CaptureGap(str(self))

    def __repr__(self) -> str:
        spells, start = sorted(self.faults + self.gaps, key=lambda spell: spell.start_time), self.start_time
        words = [
            f"{kind.replace('_', ' ')} for {ended - began:.2f} s at {began - start:.2f} s"
            for kind, began, ended in spells[:_MOST_LISTED]
        ]
        words += [f"{len(spells) - _MOST_LISTED} more"] if len(spells) > _MOST_LISTED else []
        heard = "" if self.has_audio else ", with no audio"
        return f"In {self.duration_secs:.1f} s of playback{heard}: {'; '.join(words) or 'no fault'}."


@contextlib.contextmanager
def _watching(report: PlaybackReport) -> Iterator[PlaybackReport]:
    try:
        yield report
    finally:
        report._final = report._watch.finish()


def watch_playback(
    mask: MaskTypes = Region.ALL,
    *,
    sound: bool = True,
    freeze_secs: float = 0.15,
    black_secs: float = 0.1,
    silence_secs: float = 0.15,
    threshold: float = 12,
    silence_db: float = -60,
) -> contextlib.AbstractContextManager[PlaybackReport]:
    """Notes each freeze, black spell and silence that lasts at least so long, until the `with` block ends.

    The picture has moved if small patches of `mask` change in brightness by over `threshold`, of 255.
    """
    session = _current.device()._session
    comparer = native_comparer(
        BGRDiff(), mask, from_capture(session.frame(None, "newest", None), session.name)
    )
    assert comparer
    limits = {
        "freeze_secs": freeze_secs,
        "black_secs": black_secs,
        "silence_secs": silence_secs,
        "silence_db": silence_db,
    }
    limits |= {"motion_threshold": threshold, "black_threshold": _config.setting("black_threshold")}
    return _watching(PlaybackReport(_native.Watch(session, limits, comparer, sound), sound))
