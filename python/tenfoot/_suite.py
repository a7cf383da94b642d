"""Runs tests through pytest, for `tenfoot run`."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from . import _config, _imports, _native
from ._evidence import Keeper, Policy
from ._pytest import Recorder
from ._test_files import has_tests
from ._watchdog import Watchdog


class Suite(Recorder):
    # The entry point looks for this name, and then does not start a recorder of its own.
    __name__ = "tenfoot-recorder"

    def __init__(self, results: Keeper, policy: Policy, watchdog: Watchdog, root: Path) -> None:
        super().__init__(results, policy, watchdog)
        self._root = root
        self.interrupted = False
        sys.path.insert(0, str(root))

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        if getattr(config.option, "numprocesses", None):
            print("tenfoot: -n is for plain pytest; here, --devices spreads the tests", file=sys.stderr)
            config.option.numprocesses = 0
        return (yield)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            _imports.make_importable(collector.path, self._root)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """Each test works in the folder that its evidence is kept in."""
        _imports.make_importable(item.path, self._root)
        if self._evidence and self._evidence.folder:
            os.chdir(self._evidence.folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown":
            os.chdir(_config.selection["folder"])

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Earlier tests may have left Python files in their folders."""
        return (collection_path / "trace.jsonl").exists() or None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Module | None:
        """Tests count in a file of any name. pytest itself takes those that are named as it expects."""
        patterns = parent.config.getini("python_files")
        taken = parent.session.isinitpath(file_path) or any(map(file_path.match, patterns))
        if file_path.suffix == ".py" and not taken and has_tests(file_path):
            return pytest.Module.from_parent(parent, path=file_path)
        return None

    def pytest_pycollect_makeitem(self, collector: pytest.Collector, name: str, obj: object) -> object:
        """A function that is asked for by name is a test, whatever it is called."""
        asked = any(argument.endswith(f"::{name}") for argument in collector.config.args)
        if asked and isinstance(collector, pytest.Module) and not collector.funcnamefilter(name):
            return None if isinstance(obj, type) else list(collector._genfunctions(name, obj))
        return None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt


def run_pytest(arguments: list[str], suite: Suite) -> int:
    # One file that cannot be loaded must not keep the others from running, and files may share a name.
    usual = [
        "--tb=short",
        "--continue-on-collection-errors",
        "--import-mode=importlib",
        "-p",
        "no:cacheprovider",
    ]
    return pytest.main([*usual, *arguments], plugins=[suite])


def run_suite(arguments: list[str], suite: Suite, results: _native.Results) -> int:
    status = run_pytest(arguments, suite)
    os.chdir(_config.selection["folder"])
    if suite.interrupted:
        raise KeyboardInterrupt
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise LookupError(f"no tests found in {arguments[0]}")
    if status == pytest.ExitCode.OK:
        return 0
    if results.exit_code() == 0 or status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        raise RuntimeError("pytest could not run the tests; see above")
    return results.exit_code()
