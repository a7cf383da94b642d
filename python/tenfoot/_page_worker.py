"""Runs a pack's Page Objects for another process, which replaces this one if it hangs."""

from __future__ import annotations

import contextlib
import functools
import inspect
import json
import os
import re
import runpy
import socket
import traceback
from pathlib import Path
from typing import Any

import tenfoot

from . import _config, _current, _imports, _native, _pages, _source, _trace
from ._frame_object import FrameObject
from ._images import path_in_pack


class Worker:
    """Each method answers the request of the same name."""

    root: Path

    def start(self, selection: dict[str, Any]) -> None:
        _config.select(selection)
        self.root = Path(_config.pack_root())
        tenfoot.TEST_PACK_ROOT = str(self.root)
        _current.only_looking.set(True)
        # Page Objects that ask for a frame of their own get the one that is being looked at.
        _current.stand_in = _no_screen

    def files(self) -> list[str]:
        return [str(path.relative_to(self.root)) for path in _source.page_files(self.root, self.root)]

    def load(self, file: str) -> list[dict[str, Any]]:
        if _native.UNREAD.encode() in (self.root / file).read_bytes():
            raise tenfoot.UITestError("a model wrote it; read it, and then delete its first line")
        return [_describe(name, file, page) for name, page in self._classes(file).items()]

    def look(self, file: str, page: str, screenshot: str) -> dict[str, Any] | None:
        _current.stand_in = functools.partial(_frame, screenshot)
        try:
            seen = self._classes(file)[page](frame=_frame(screenshot))
            if not seen:
                return None
        except NotImplementedError:
            return None
        values, errors = {}, {}
        for name in seen._fields[1:]:
            try:
                values[name] = _plain(getattr(seen, name))
            except Exception as error:
                errors[name] = _cause(error)
        return {"values": values, "errors": errors}

    def call(self, file: str, page: str, method: str, arguments: list[object]) -> object:
        _current.stand_in = None
        _current.only_looking.set(False)
        try:
            visible = self._classes(file)[page]()
            assert visible, f"{page} is no longer visible"
            return _plain(getattr(visible, method)(*arguments))
        finally:
            _current.stand_in = _no_screen
            _current.only_looking.set(True)

    def check(self, file: str, screenshot: str) -> tuple[str, str] | None:
        _current.stand_in = functools.partial(_frame, screenshot)
        for name, check in _checks(file).items():
            try:
                assert check(_frame(screenshot)) is not False, "it returned False"
            except (AssertionError, tenfoot.UITestFailure) as failure:
                return name, _cause(failure)
        return None

    @functools.cache  # noqa: B019
    def _classes(self, file: str) -> dict[str, type[FrameObject]]:
        module = _imports.module_name(self.root / file, self.root)
        return {f"{module}.{page.__name__}": page for page in _pages.classes_in(self.root / file, self.root)}


@functools.cache
def _checks(file: str) -> dict[str, Any]:
    defined = runpy.run_path(str(_START / file))
    checks = {name: check for name, check in defined.items() if name.startswith("check_") and callable(check)}
    if not checks:
        raise tenfoot.UITestError("it has no function whose name begins with check_")
    return checks


def _no_screen() -> tenfoot.Frame:
    raise tenfoot.UITestError("there is no screen to look at while a file is being imported")


@functools.lru_cache(maxsize=1)
def _frame(path: str) -> tenfoot.Frame:
    return tenfoot.Frame(tenfoot.load_image(os.path.abspath(_START / path), color_channels=3))


def _describe(name: str, file: str, page: type[FrameObject]) -> dict[str, Any]:
    methods = []
    for member, function in inspect.getmembers(page, inspect.isroutine):
        if member[0] != "_" and not hasattr(FrameObject, member):
            parameters = [
                str(parameter).replace("'", "")
                for parameter in inspect.signature(function).parameters.values()
            ]
            own = [parameter for parameter in parameters if parameter.partition(":")[0] != "self"]
            methods.append(f"{member}({', '.join(own)})")
    line = 0
    with contextlib.suppress(OSError, TypeError):
        line = inspect.getsourcelines(page)[1]
    return {"name": name, "file": file, "line": line, "properties": page._fields[1:], "methods": methods}


def _plain(value: object) -> object:
    """A value as JSON that is the same in every run."""
    if value is None or isinstance(value, bool) or (type(value) in (int, float) and abs(value) < 2**53):  # type: ignore[arg-type]
        return value
    if type(value) is list:
        return [_plain(item) for item in value]
    return _trace.printable(value if type(value) is str else re.sub(r" at 0x[0-9a-f]+", "", repr(value)))


def _cause(error: BaseException) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not _trace.is_library(frame.filename)
    ]
    place = f" ({path_in_pack(frames[-1].filename)}:{frames[-1].lineno})" if frames else ""
    return _trace.printable(f"{type(error).__name__}: {error}{place}")


_START = Path.cwd()


def main() -> None:
    # Users' code must be able neither to read our requests nor to write into our replies.
    channel = socket.socket(fileno=os.dup(0)).makefile("rw", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    worker = Worker()
    for line in channel:
        request = json.loads(line)
        try:
            reply = {"Ok": getattr(worker, request.pop("do"))(**request)}
        except BaseException as error:
            reply = {"Err": _cause(error)}
        print(json.dumps(reply), file=channel, flush=True)


if __name__ == "__main__":
    main()
