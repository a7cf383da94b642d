"""The pytest plugin's entry point.

pytest loads it in every project, so it imports Tenfoot only once that project has, or asks for a device.
"""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    import tenfoot

_DEVICE_HELP = "the device to test: a name from tenfoot.yaml, or demo[:OPTIONS]"
_RECORDER = "tenfoot-recorder"

#: The device options, read before any conftest.py can import Page Objects that depend on them.
early_selection: dict[str, str] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tenfoot")
    group.addoption("--tenfoot-device", metavar="NAME", help=_DEVICE_HELP)
    group.addoption("--tenfoot-config", metavar="FILE", help="in place of the nearest tenfoot.yaml")
    group.addoption(
        "--tenfoot-tag", metavar="NAME=VALUE", action="append", default=[], help="kept with the results"
    )
    group.addoption("--tenfoot-results", metavar="DIR", help="where evidence goes (default: results/DATE)")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> Generator[None, None, None]:
    words = [part for word in args for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, value in itertools.pairwise(words):
        if option in ("--device", "--tenfoot-device"):
            early_selection["device"] = value
        elif option == "--tenfoot-config":
            early_selection["config"] = os.path.abspath(value)
    yield
    # Many projects have a --device of their own, so ours is added last, and only if it is wanted.
    if any(argument.partition("=")[0] in ("--device", "--help", "-h") for argument in args):
        groups = [parser._anonymous, *parser._groups]
        if not any("--device" in option.names() for group in groups for option in group.options):
            parser.getgroup("tenfoot").addoption(
                "--device", dest="tenfoot_device", metavar="NAME", help=_DEVICE_HELP
            )


def _start_if_used(config: pytest.Config, wanted: bool = False) -> None:
    if (wanted or "tenfoot" in sys.modules) and not config.pluginmanager.has_plugin(_RECORDER):
        from tenfoot._pytest import Recorder

        if not config.option.tenfoot_device:
            early_selection.pop("device", None)
        config.pluginmanager.register(Recorder.for_plain_pytest(config, early_selection), _RECORDER)


def pytest_sessionstart(session: pytest.Session) -> None:
    options = session.config.option
    _start_if_used(session.config, wanted=bool(options.tenfoot_device or options.tenfoot_config))


def pytest_collection_finish(session: pytest.Session) -> None:
    def uses_our_fixture(item: pytest.Item) -> bool:
        definitions = item._fixtureinfo.name2fixturedefs if isinstance(item, pytest.Function) else {}
        return any(found.func.__module__ == __name__ for found in definitions.get("device", ())[-1:])

    _start_if_used(session.config, wanted=any(map(uses_our_fixture, session.items)))


@pytest.fixture
def device() -> tenfoot.Device:
    """The device under test. It is opened once, and held until the run ends."""
    import tenfoot

    return tenfoot.default_device()
