"""The working half of the pytest plugin: evidence for each test, and failures that explain themselves."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

import pytest

import tenfoot

from . import _config, _current, _measure, _native, _trace
from ._evidence import Evidence, Keeper, Policy, conclude_run, fault_of, headline, safe
from ._turns import skip_unless_served, start_taking_turns
from ._watchdog import USUAL_SECS, Watchdog

__tracebackhide__ = True


class Recorder:
    def __init__(self, results: Keeper, policy: Policy, watchdog: Watchdog) -> None:
        self._results = results
        self._policy = policy
        self._watchdog = watchdog
        self._evidence: Evidence | None = None

    def _new_evidence(self, test: str) -> Evidence:
        return Evidence(self._results, test, self._policy)

    def _choose_devices(self, item: pytest.Item) -> None:
        if _current.booked is None:
            skip_unless_served(item)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_in_time(self, item: pytest.Item) -> Generator[None, None, None]:
        self._watchdog.begin()
        with self._watchdog.watching():
            yield

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_of_devices(self, item: pytest.Item) -> None:
        self._choose_devices(item)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with self._watchdog.watching():
            yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        self._watchdog.allow_teardown()
        try:
            with self._watchdog.watching():
                yield
        finally:
            # These are for pytest's own JUnit file.
            measured = _measure.values.items()
            item.user_properties += [
                (f"measurement.{safe(name)}", one) for name, values in measured for one in values
            ]

    def pytest_enter_pdb(self) -> None:
        self._watchdog.dismiss()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        evidence = self._evidence = self._new_evidence(item.nodeid)
        try:
            return (yield)
        except BaseException as interruption:
            evidence.conclude("test", headline(interruption))
            raise
        finally:
            evidence.finish()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (evidence := self._evidence) is None:
            return report
        if report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
            evidence.conclude("skipped", reason)
        elif report.failed:
            # With no exception, it is a test that was strictly expected to fail, and passed.
            error = call.excinfo.value if call.excinfo else AssertionError(report.longreprtext)
            findings = evidence.investigate(error) if evidence.folder else ""
            if findings and hasattr(report.longrepr, "addsection"):
                report.longrepr.addsection("what Tenfoot saw", findings)  # type: ignore[union-attr]
            fault = "device" if isinstance(error, pytest.fail.Exception) else fault_of(error)
            evidence.conclude(fault, headline(error), report.longreprtext)
            if (masked := safe(report.longreprtext)) != _trace.printable(report.longreprtext):
                report.longrepr = masked
        report.sections = [(title, safe(text)) for title, text in report.sections]
        if report.when == "teardown":
            evidence.keep_output(report.capstdout + report.capstderr)
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            evidence = self._new_evidence(report.nodeid)
            evidence.conclude("test", "the tests could not be loaded", report.longreprtext)
            evidence.finish()


class PlainRecorder(Recorder):
    """Applies pytest's command line. Only tests that use a device leave evidence."""

    def __init__(self, config: pytest.Config, selection: Mapping[str, str]) -> None:
        if selection:
            _config.select(dict(selection))
        tenfoot.TEST_PACK_ROOT = (
            tenfoot.TEST_PACK_ROOT or _native.pack_root(selection) or str(config.rootpath)
        )
        _config.tags.update(tag.partition("=")[::2] for tag in config.option.tenfoot_tag)
        config.add_cleanup(_current.close_all)
        folder = config.option.tenfoot_results and Path(config.option.tenfoot_results).absolute()
        shared = None if folder else getattr(config, "workerinput", {}).get("tenfoot_run")
        self._run = _native.Results(folder, config.invocation_params.dir, run=shared)
        self._summary: list[str] = []
        super().__init__(self._run, Policy(always=False), Watchdog(self._run, None, USUAL_SECS))
        start_taking_turns(config)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._summary = conclude_run(self._run)
        if self._summary:
            getattr(session.config, "workeroutput", {})["tenfoot_results"] = str(self._run.folder())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._summary:
            terminalreporter.write_line(line)
