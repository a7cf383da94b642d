"""Two families: the device failed the test, or the test could not be carried out."""

from collections.abc import Mapping
from typing import Any


class UITestFailure(Exception):
    """The device did not behave as the test expects. `tenfoot run` exits with 1, as for a failed assert."""


class UITestError(Exception):
    """The test could not be carried out. `tenfoot run` exits with 2, as for any unexpected exception."""


class NavigationFailed(AssertionError):
    """What was asked for is not on the screen, or the focus could not be brought to it."""


class NoVideo(Exception):
    """The capture card or its pipeline has failed. A box that sends no signal gives black frames instead."""


class NoAudio(UITestError):
    """The device has no audio, or its capture has failed. That is never taken for silence."""


class CaptureGap(UITestError):
    """Part of the playback was not captured, so it cannot be called clean."""


class ConfigurationError(Exception):
    """A setting is missing or wrong."""


class RemoteError(UITestError, RuntimeError):
    """A key could not be sent."""


class UnknownKey(RemoteError, ValueError):
    """The remote has no key of that name."""


class UnknownApp(UITestError, ValueError):
    """The device has no app of that name."""


class PowerError(UITestError, RuntimeError):
    """A power switch could not be reached, or did not switch."""


class DeviceBusy(UITestError):
    """Someone else holds the device's lease."""


class DaemonError(UITestError):
    """The daemon could not be reached, or has ended the lease."""


_BY_KIND: dict[str, type[Exception]] = {
    "invalid": ValueError,
    "unknown": ConfigurationError,
    "config": ConfigurationError,
    "unsupported": ConfigurationError,
    "no_device": ConfigurationError,
    "unauthorized": ConfigurationError,
    "file": OSError,
    "no_video": NoVideo,
    "no_audio": NoAudio,
    "remote": RemoteError,
    "navigation": NavigationFailed,
    "power": PowerError,
    "busy": DeviceBusy,
    "daemon": DaemonError,
    "lease_ended": DaemonError,
}


def is_the_rigs(error: BaseException) -> bool:
    """Whether it is the card, a remote, a switch, the daemon or the configuration that needs mending."""
    kinds = (
        NoVideo
        | NoAudio
        | CaptureGap
        | RemoteError
        | PowerError
        | DeviceBusy
        | ConfigurationError
        | DaemonError
    )
    return isinstance(error, kinds) and not isinstance(error, UnknownKey)


def from_native(error: Mapping[str, Any], message: str) -> Exception:
    """Called by the native module, to turn one of its errors into an exception."""
    if error.get("what") == "key":
        return UnknownKey(message)
    if error.get("what") == "app":
        return UnknownApp(message)
    return _BY_KIND.get(error["kind"], UITestError)(message)
