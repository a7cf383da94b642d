"""What a test can do to the demo box that it could not do to a real one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import _geometry, _native
from ._geometry import Region

__tracebackhide__ = True


@dataclass(frozen=True)
class DemoState:
    """The truth about the demo box, to check what a test saw against."""

    screen: str
    title: str
    dialog: str | None
    focus: str | None
    #: In the box's own resolution, once the focus is at rest.
    focus_region: Region | None
    search_text: str
    settings: dict[str, str]
    playing: bool
    purchases: list[str]
    factory_resets: int
    signed_in: bool
    signal: bool
    held_key: str | None
    #: The `key`, the `time` and whether it was `dropped` or `doubled`, for each of the last 1000 keys.
    keys: list[dict[str, Any]]
    #: The times of the first and the last frame that the latest key changed.
    animation_start_time: float | None
    animation_end_time: float | None
    #: While it shows live TV: the channel, and when its picture begins.
    channel: int | None
    content_start_time: float | None
    #: When the test card last flashed.
    flash_time: float | None
    muted: bool


class DemoBox:
    """Reached as `device.demo`."""

    def __init__(self, session: _native.Session) -> None:
        self._session = session

    def state(self) -> DemoState:
        state = self._session.demo({})
        region = state["focus_region"] and _geometry.from_native(state["focus_region"])
        return DemoState(**{**state, "focus_region": region})

    def set(
        self,
        *,
        drop: float | None = None,
        lag: float | None = None,
        noise: float | None = None,
        signal: bool | None = None,
        card: bool | None = None,
        tuning: float | None = None,
        audio_offset: float | None = None,
    ) -> None:
        """Gives it faults, or takes them away.

        `drop` is the share of presses that it ignores, `lag` the seconds before it acts on one, and `noise`
        compression noise from 0 to 1. `signal=False` pulls the HDMI cable out, and `card=False` unplugs the
        capture card. `tuning` is the seconds that a channel takes to start, and `audio_offset` those by which
        the sound is ahead of the picture.
        """
        faults = {"drop": drop, "lag": lag, "noise": noise, "tuning": tuning, "audio_offset": audio_offset}
        self._session.demo({**faults, "signal": signal, "card": card})

    def tune(self, channel: int) -> None:
        """Goes to live TV. Channel 0 is a test card, which flashes and beeps every second."""
        self._session.demo({"channel": channel})

    def freeze(self, secs: float) -> None:
        """Holds the picture from now on for this long, and returns at once."""
        self._session.demo({"freeze_secs": secs})

    def black(self, secs: float) -> None:
        """Likewise shows black."""
        self._session.demo({"black_secs": secs})

    def silence(self, secs: float) -> None:
        """Likewise plays no sound."""
        self._session.demo({"silence_secs": secs})

    def reboot(self, secs: float = 2) -> None:
        """Restarts it, and returns at once. It sends no signal for `secs`, then shows its home screen."""
        self._session.demo({"reboot_secs": secs})
