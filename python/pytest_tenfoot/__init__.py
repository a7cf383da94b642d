"""The pytest plugin's entry point.

pytest loads it in every project, so it imports Tenfoot only once that project has, or asks for a device.
"""

from __future__ import annotations

import itertools
import os
import sys
import time
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    import tenfoot

_DEVICE_HELP = "the device to test: a name from tenfoot.yaml, or demo[:OPTIONS]"
_RECORDER = "tenfoot-recorder"
_RUN_NAME = pytest.StashKey[str]()
_RUN_FOLDER = pytest.StashKey[str]()

#: The device options, read before any conftest.py can import Page Objects that depend on them.
early_selection: dict[str, str] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tenfoot")
    group.addoption("--tenfoot-device", metavar="NAME", help=_DEVICE_HELP)
    group.addoption(
        "--tenfoot-devices", metavar="TAGS", help="take turns on the daemon's devices that have these"
    )
    group.addoption("--tenfoot-config", metavar="FILE", help="in place of the nearest tenfoot.yaml")
    group.addoption(
        "--tenfoot-tag", metavar="NAME=VALUE", action="append", default=[], help="kept with the results"
    )
    group.addoption("--tenfoot-results", metavar="DIR", help="where evidence goes (default: results/DATE)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "devices(*tags): the tags of each device that a Tenfoot test needs")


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
        from tenfoot._pytest import PlainRecorder

        if not config.option.tenfoot_device:
            early_selection.pop("device", None)
        config.pluginmanager.register(PlainRecorder(config, early_selection), _RECORDER)


def pytest_sessionstart(session: pytest.Session) -> None:
    options = session.config.option
    _start_if_used(
        session.config,
        wanted=bool(options.tenfoot_device or options.tenfoot_devices or options.tenfoot_config),
    )


def pytest_collection_finish(session: pytest.Session) -> None:
    def uses_our_fixture(item: pytest.Item) -> bool:
        definitions = item._fixtureinfo.name2fixturedefs if isinstance(item, pytest.Function) else {}
        used = [found for name in ("device", "devices") for found in definitions.get(name, ())[-1:]]
        return any(found.func.__module__ == __name__ for found in used)

    _start_if_used(session.config, wanted=any(map(uses_our_fixture, session.items)))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """pytest-xdist's workers share one folder of results."""
    name = f"{time.strftime('%Y-%m-%d_%H.%M.%S')}_{os.getpid()}"
    node.workerinput["tenfoot_run"] = node.config.stash.setdefault(_RUN_NAME, name)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if folder := getattr(node, "workeroutput", {}).get("tenfoot_results"):
        node.config.stash[_RUN_FOLDER] = folder


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Only now have all the workers finished."""
    if _RUN_FOLDER in config.stash and os.path.isdir(config.stash[_RUN_FOLDER]):
        from tenfoot import _evidence, _native

        try:
            terminalreporter.write_line(
                f"Report: {_evidence.shown(_native.write_report(config.stash[_RUN_FOLDER]))}"
            )
        except Exception as error:
            terminalreporter.write_line(f"tenfoot: the report could not be written: {error}")


@pytest.fixture
def devices() -> list[tenfoot.Device]:
    """One for each argument of the test's `devices` mark. The first is the default device."""
    from tenfoot._turns import booked_devices

    return booked_devices()


@pytest.fixture
def device() -> tenfoot.Device:
    """The device under test."""
    import tenfoot

    return tenfoot.default_device()
