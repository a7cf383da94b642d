"""Finding, loading and saving images."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import stat
import sys
import warnings
from collections.abc import Iterator
from types import FrameType

import numpy

import tenfoot

from . import _config, _native
from ._images import Image, ImageLike, Pixels, three_dimensional
from ._trace import is_library

__tracebackhide__ = True

_NAMES = (str, os.PathLike)
# OpenCV's IMREAD_UNCHANGED, IMREAD_GRAYSCALE and IMREAD_COLOR.
_CHANNELS_BY_FLAG = {-1: (1, 3, 4), 0: (1,), 1: (3,)}
# What to convert to when an image's own number of channels is not wanted, best first.
_PREFERENCE = {1: (1, 3, 4), 3: (3, 4, 1), 4: (4, 3, 1)}


def find_file(filename: str | os.PathLike[str]) -> str:
    """The absolute path of a file.

    A relative name is looked for beside the calling Python file, then beside its callers, and last in the
    working folder and the pack's root. So a helper finds its own images, and those of its callers.
    """
    return _locate(os.fspath(filename))[0]


def _locate(name: str) -> tuple[str, os.stat_result]:
    searched = {}
    for folder in ["/"] if name.startswith("/") else _search_path():
        if folder not in searched:
            path = searched[folder] = _joined(folder, name)
            try:
                if stat.S_ISREG((status := os.stat(path)).st_mode):
                    return path, status
            except (OSError, ValueError):
                pass
    raise _NotFound(
        name, [folder for folder in searched if folder != "/" and not is_library(os.path.join(folder, ""))]
    )


def _for_the_firmware(path: str, status: os.stat_result) -> tuple[str, os.stat_result]:
    """With the tag `firmware=2`, `title@2.png` stands in for `title.png`."""
    if firmware := _config.tags.get("firmware"):
        with contextlib.suppress(OSError):
            return (variant := _native.image_for_firmware(path, firmware)), os.stat(variant)
    return path, status


@functools.lru_cache(maxsize=4096)
def _joined(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, name))


class _NotFound(FileNotFoundError):
    __module__, __qualname__ = "builtins", "FileNotFoundError"

    def __init__(self, name: str, searched: list[str]) -> None:
        super().__init__(errno.ENOENT, "No such file", name)
        self._searched = searched

    def __str__(self) -> str:
        return super().__str__() + (f" (searched {', '.join(self._searched)})" if self._searched else "")


_NotFound.__name__ = "FileNotFoundError"


def _search_path() -> Iterator[str]:
    caller: FrameType | None = sys._getframe()
    while caller:
        path = caller.f_code.co_filename
        if not path.startswith("<") and not caller.f_globals.get("__name__", "").startswith("tenfoot."):
            yield _joined(path if path.startswith("/") else os.path.abspath(path), "..")
        caller = caller.f_back
    yield os.getcwd()
    # Under `tenfoot run`, the working folder is the test's own.
    yield from map(os.path.abspath, filter(None, [_config.selection.get("folder"), tenfoot.TEST_PACK_ROOT]))


def load_image(
    filename: ImageLike, flags: int | None = None, color_channels: int | tuple[int, ...] | None = None
) -> Image:
    """Loads a PNG, JPEG, WebP or BMP file, found as `find_file` does, or converts an array.

    `color_channels` is the number of channels to convert to, or the numbers that are acceptable. By
    default the result is BGR, or BGRA if the image has transparency. A pixel that is partly transparent
    counts as wholly so. `flags` is the older way to say the same, with OpenCV's `IMREAD_` constants.
    """
    if flags is not None:
        if color_channels is not None or flags not in _CHANNELS_BY_FLAG:
            raise ValueError("flags must be IMREAD_COLOR, _GRAYSCALE or _UNCHANGED, without color_channels")
        color_channels = _CHANNELS_BY_FLAG[flags]
        message = f"load_image: flags is deprecated; use color_channels={color_channels}"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    wanted = (color_channels,) if isinstance(color_channels, int) else tuple(color_channels or (3, 4))

    if isinstance(filename, _NAMES):
        path, status = _for_the_firmware(*_locate(name := os.fspath(filename)))
        return _load(name, path, (status.st_mtime_ns, status.st_size), wanted)
    if not isinstance(filename, numpy.ndarray):
        raise TypeError(f"expected an image or its file's name, not {filename!r}")
    pixels = _convert(filename, wanted)
    if not isinstance(filename, Image):
        return Image(pixels)
    if pixels is filename:
        return filename
    return Image(pixels, filename=filename.filename, absolute_filename=filename.absolute_filename)


@functools.lru_cache(maxsize=256)
def _load(name: str, path: str, _version: object, wanted: tuple[int, ...]) -> Image:
    image = Image(_convert(_native.load_image(path), wanted), filename=name, absolute_filename=path)
    image.flags.writeable = False
    if image.shape[2] > 1:
        image._reference = _native.Reference(image)
    return image


def _convert(image: Pixels, wanted: tuple[int, ...]) -> Pixels:
    if image.dtype.type is numpy.uint16:
        image = (image >> 8).astype(numpy.uint8)
    elif image.dtype != numpy.uint8:
        raise ValueError(f"an image must have 8 or 16 bits a channel, not {image.dtype}")
    image = three_dimensional(image)
    channels = next((count for count in _PREFERENCE[image.shape[2]] if count in wanted), None)
    if channels is None:
        raise ValueError(f"color_channels must be 1, 3 or 4, not {wanted}")
    if channels == 4 == image.shape[2]:
        if image[:, :, 3].min() == 255 and 3 in wanted:
            return _native.with_channels(image, 3).copy()
        partial = (image[:, :, 3] - numpy.uint8(1)) < 254
        if partial.any():
            image = image.copy()
            image[partial, 3] = 0
    return image if channels == image.shape[2] else _native.with_channels(image, channels).copy()


def save_frame(image: Pixels, filename: str | os.PathLike[str]) -> None:
    """Saves a frame or an image, in the format that the name's ending asks for."""
    _native.save_image(three_dimensional(image), filename)
