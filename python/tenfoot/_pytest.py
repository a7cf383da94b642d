"""The working half of the pytest plugin: evidence for each test, and failures that explain themselves."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

import pytest

import tenfoot

from . import _config, _current, _native, _trace
from ._evidence import Evidence, Policy, conclude_run, fault_of, headline, safe


class Recorder:
    def __init__(self, results: _native.Results, policy: Policy) -> None:
        self._results = results
        self._policy = policy
        self._evidence: Evidence | None = None
        self._summary: list[str] = []

    @classmethod
    def for_plain_pytest(cls, config: pytest.Config, selection: Mapping[str, str]) -> Recorder:
        """Applies pytest's command line. Only tests that use a device leave evidence."""
        if selection:
            _config.select(dict(selection))
        tenfoot.TEST_PACK_ROOT = (
            tenfoot.TEST_PACK_ROOT or _native.pack_root(selection) or str(config.rootpath)
        )
        _config.tags.update(tag.partition("=")[::2] for tag in config.option.tenfoot_tag)
        config.add_cleanup(_current.close_all)
        folder = config.option.tenfoot_results and Path(config.option.tenfoot_results).absolute()
        return cls(_native.Results(folder, config.invocation_params.dir), Policy(always=False))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        evidence = self._evidence = Evidence(self._results, item.nodeid, self._policy)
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
            evidence = Evidence(self._results, report.nodeid, self._policy)
            evidence.conclude("test", "the tests could not be loaded", report.longreprtext)
            evidence.finish()

    def pytest_sessionfinish(self) -> None:
        if not self._policy.always:
            self._summary = conclude_run(self._results)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._summary:
            terminalreporter.write_line(line)
