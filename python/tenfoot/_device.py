from __future__ import annotations

import contextlib
import functools
import getpass
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import (
    _agent,
    _apps,
    _audio,
    _config,
    _content,
    _current,
    _keys,
    _match,
    _motion,
    _native,
    _navigation,
    _ocr,
    _playback,
    _power,
    _sync,
    _trace,
    _transition,
    _video,
    _wait_until,
)
from ._demo import DemoBox
from ._errors import UITestError

__tracebackhide__ = True

_P = ParamSpec("_P")
_T = TypeVar("_T")


def _method(function: Callable[_P, _T]) -> Callable[Concatenate[Device, _P], _T]:
    """One of the module's functions, acting on this device."""

    @functools.wraps(function)
    def method(self: Device, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        with self.as_default():
            return function(*args, **kwargs)

    return method


class Device:
    """A box. Its methods are the module's functions, so one test can drive several.

    `name` is a device from `tenfoot.yaml` or a running daemon, or `"demo"` with any options. It is
    reached through a daemon if one has it, and otherwise opened in this process. `source_pipeline` and
    `control` replace its video and its remote.

    The device is leased until it is closed or the process ends, so that nobody else can press its keys.
    With `lease=False` it can be watched while someone else holds it.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        config: str | os.PathLike[str] | None = None,
        source_pipeline: str | None = None,
        control: str | None = None,
        lease: bool = True,
    ) -> None:
        if _current.booked and not (name or config or source_pipeline or control):
            name = _current.booked[0]["device"]
        selection: dict[str, Any] = {
            **_config.selection,
            "device": name,
            "source_pipeline": source_pipeline,
            "control": control,
        }
        selection["booked"] = next(
            (lease for lease in _current.booked or [] if lease["device"] == name), None
        )
        if config is not None:
            selection["config"] = os.path.abspath(config)
        if _current.stand_in:
            raise UITestError("a Page Object that is only being looked at cannot use the device")
        self._session = _native.Session(selection, holder() if lease else None)
        self._selection = {**selection, "booked": None, "folder": selection.get("folder") or os.getcwd()}
        self._last_keypress: _keys.Keypress | None = None
        _current.open_devices.append(self)
        if _current.on_open:
            _current.on_open(self)

    @property
    def name(self) -> str:
        return self._session.name

    @functools.cached_property
    def _mind(self) -> _native.Mind:
        return _native.Mind(self._selection)

    @property
    def demo(self) -> DemoBox:
        """The true state and the faults of the demo box. Other devices have none."""
        return DemoBox(self._session)

    def health(self) -> dict[str, Any]:
        """The state of its video and audio, its tags, and who holds it."""
        return self._session.health()

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Device]:
        """Makes the module's functions, and so Page Objects, act on this device inside the block."""
        token = _current.chosen.set(self)
        try:
            yield self
        finally:
            _current.chosen.reset(token)

    def close(self) -> None:
        """Releases any held key and gives the device back."""
        if _current.on_close:
            _current.on_close(self)
        with contextlib.suppress(ValueError):
            _current.open_devices.remove(self)
        self._session.close()

    def __enter__(self) -> Device:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Device {self.name!r}>"

    press = _method(_keys.press)
    pressing = _method(_keys.pressing)
    last_keypress = _method(_keys.last_keypress)
    launch_app = _method(_apps.launch_app)
    list_apps = _method(_apps.list_apps)
    pdu = _method(_power.pdu)
    get_frame = _method(_video.get_frame)
    frames = _method(_video.frames)
    match = _method(_match.match)
    match_all = _method(_match.match_all)
    press_until_match = _method(_match.press_until_match)
    match_text = _method(_ocr.match_text)
    detect_motion = _method(_motion.detect_motion)
    wait_for_motion = _method(_motion.wait_for_motion)
    is_screen_black = _method(_motion.is_screen_black)
    audio_chunks = _method(_audio.audio_chunks)
    get_rms_volume = _method(_audio.get_rms_volume)
    wait_for_volume_change = _method(_audio.wait_for_volume_change)
    wait_for_content_start = _method(_content.wait_for_content_start)
    measure_av_sync = _method(_sync.measure_av_sync)
    watch_playback = _method(_playback.watch_playback)
    wait_for_match = _method(_match.wait_for_match)
    ocr = _method(_ocr.ocr)
    press_and_wait = _method(_transition.press_and_wait)
    wait_for_transition_to_end = _method(_transition.wait_for_transition_to_end)
    wait_until = _method(_wait_until.wait_until)
    describe = _method(_navigation.describe)
    settle = _method(_navigation.settle)
    goto = _method(_navigation.goto)
    goto_screen = _method(_navigation.goto_screen)
    select = _method(_navigation.select)
    type_text = _method(_navigation.type_text)
    press_and_settle = _method(_navigation.press_and_settle)
    set_value = _method(_navigation.set_value)
    enter_pin = _method(_navigation.enter_pin)
    click = _method(_navigation.click)
    agent = _method(_agent.agent)
    learn_focus = _method(_navigation.learn_focus)
    teach_focus = _method(_navigation.teach_focus)
    save_profile = _method(_navigation.save_profile)


def default_device() -> Device:
    """The device that the module's functions act on: `--device`, or the only one that is configured."""
    return _current.device()


def holder() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = str(os.getuid())
    program = os.path.basename(sys.argv[0]) if sys.argv else ""
    return _trace.printable(f"{user}@{os.uname().nodename} ({program or 'python'}, process {os.getpid()})")
