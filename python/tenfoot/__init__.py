"""Test set-top boxes and TVs as a viewer uses them: watch the picture, press keys on the remote.

import tenfoot

tenfoot.press("KEY_EPG")
tenfoot.wait_for_match("guide-logo.png")

PYTEST_DONT_REWRITE, since `tenfoot run` has imported this before it starts pytest.
"""

import typing as _typing

from . import _images, _native, android, audio
from ._agent import AgentFailed, AgentGaveUp, AgentResult, agent
from ._apps import AppleTV, Roku, launch_app, list_apps
from ._audio import (
    AudioChunk,
    RmsVolumeResult,
    VolumeChangeDirection,
    VolumeChangeTimeout,
    audio_chunks,
    get_rms_volume,
    wait_for_volume_change,
)
from ._color import Color
from ._config import get_config
from ._content import wait_for_content_start
from ._demo import DemoBox, DemoState
from ._device import Device, default_device
from ._diff import BGRDiff, Differ, GrayscaleDiff, MotionResult
from ._errors import (
    CaptureGap,
    ConfigurationError,
    DaemonError,
    DeviceBusy,
    NavigationFailed,
    NoAudio,
    NoVideo,
    PowerError,
    RemoteError,
    UITestError,
    UITestFailure,
    UnknownApp,
    UnknownKey,
)
from ._files import find_file, load_image, save_frame
from ._frame_object import FrameObject, for_object_repository
from ._geometry import Direction, Position, Region, Size
from ._grid import Grid
from ._images import Frame, Image, crop
from ._keyboard import Keyboard
from ._keys import Keypress, last_keypress, press, pressing
from ._mask import Mask, MaskTypes, load_mask
from ._match import (
    ConfirmMethod,
    MatchMethod,
    MatchParameters,
    MatchResult,
    MatchTimeout,
    match,
    match_all,
    press_until_match,
    wait_for_match,
)
from ._measure import measure
from ._menus import Learning, NavigationState, navigate_1d, navigate_grid
from ._motion import MotionTimeout, detect_motion, is_screen_black, wait_for_motion
from ._multipress import MultiPress
from ._navigation import (
    click,
    describe,
    enter_pin,
    expect,
    goto,
    goto_screen,
    learn_focus,
    press_and_settle,
    save_profile,
    select,
    set_value,
    settle,
    teach_focus,
    type_text,
)
from ._notes import PreconditionError, as_precondition, debug, draw_text
from ._ocr import OcrEngine, OcrMode, TextMatchResult, match_text, ocr
from ._ocr_text import apply_ocr_corrections, ocr_eq, set_global_ocr_corrections
from ._pages import detect_pages
from ._playback import PlaybackFault, PlaybackReport, Spell, watch_playback
from ._power import PDU, pdu
from ._regions import (
    FindSelectionFromBackgroundResult,
    color_diff,
    find_regions_by_color,
    find_selection_from_background,
    segment,
)
from ._screen import Dialog, Focus, Group, Item, Screen
from ._secrets import concealed
from ._sync import AVSyncResult, BadSyncPattern, measure_av_sync
from ._transition import Transition, TransitionStatus, press_and_wait, wait_for_transition_to_end
from ._video import frames, get_frame
from ._wait_until import wait_until
from ._watchdog import WatchdogTimeout, extend_watchdog

__version__ = _native.VERSION

# stb-tester's names, which packs use in annotations.
ImageT: _typing.TypeAlias = _typing.Union["_images.Pixels", str]
KeyT: _typing.TypeAlias = str
RegionT: _typing.TypeAlias = Region | None

#: The folder that images' names are shown relative to.
TEST_PACK_ROOT: str | None = None

__all__ = [
    "PDU",
    "TEST_PACK_ROOT",
    "AVSyncResult",
    "AgentFailed",
    "AgentGaveUp",
    "AgentResult",
    "AppleTV",
    "AudioChunk",
    "BGRDiff",
    "BadSyncPattern",
    "CaptureGap",
    "Color",
    "ConfigurationError",
    "ConfirmMethod",
    "DaemonError",
    "DemoBox",
    "DemoState",
    "Device",
    "DeviceBusy",
    "Dialog",
    "Differ",
    "Direction",
    "FindSelectionFromBackgroundResult",
    "Focus",
    "Frame",
    "FrameObject",
    "GrayscaleDiff",
    "Grid",
    "Group",
    "Image",
    "Item",
    "Keyboard",
    "Keypress",
    "Learning",
    "Mask",
    "MaskTypes",
    "MatchMethod",
    "MatchParameters",
    "MatchResult",
    "MatchTimeout",
    "MotionResult",
    "MotionTimeout",
    "MultiPress",
    "NavigationFailed",
    "NavigationState",
    "NoAudio",
    "NoVideo",
    "OcrEngine",
    "OcrMode",
    "PlaybackFault",
    "PlaybackReport",
    "Position",
    "PowerError",
    "PreconditionError",
    "Region",
    "RemoteError",
    "RmsVolumeResult",
    "Roku",
    "Screen",
    "Size",
    "Spell",
    "TextMatchResult",
    "Transition",
    "TransitionStatus",
    "UITestError",
    "UITestFailure",
    "UnknownApp",
    "UnknownKey",
    "VolumeChangeDirection",
    "VolumeChangeTimeout",
    "WatchdogTimeout",
    "agent",
    "android",
    "apply_ocr_corrections",
    "as_precondition",
    "audio",
    "audio_chunks",
    "click",
    "color_diff",
    "concealed",
    "crop",
    "debug",
    "default_device",
    "describe",
    "detect_motion",
    "detect_pages",
    "draw_text",
    "enter_pin",
    "expect",
    "extend_watchdog",
    "find_file",
    "find_regions_by_color",
    "find_selection_from_background",
    "for_object_repository",
    "frames",
    "get_config",
    "get_frame",
    "get_rms_volume",
    "goto",
    "goto_screen",
    "is_screen_black",
    "last_keypress",
    "launch_app",
    "learn_focus",
    "list_apps",
    "load_image",
    "load_mask",
    "match",
    "match_all",
    "match_text",
    "measure",
    "measure_av_sync",
    "navigate_1d",
    "navigate_grid",
    "ocr",
    "ocr_eq",
    "pdu",
    "press",
    "press_and_settle",
    "press_and_wait",
    "press_until_match",
    "pressing",
    "save_frame",
    "save_profile",
    "segment",
    "select",
    "set_global_ocr_corrections",
    "set_value",
    "settle",
    "teach_focus",
    "type_text",
    "wait_for_content_start",
    "wait_for_match",
    "wait_for_motion",
    "wait_for_transition_to_end",
    "wait_for_volume_change",
    "wait_until",
    "watch_playback",
]

# Tracebacks should say tenfoot.NoVideo, whichever private module defines it.
for _name in __all__:
    if isinstance(_public := globals()[_name], type) and issubclass(_public, BaseException):
        _public.__module__ = __name__
