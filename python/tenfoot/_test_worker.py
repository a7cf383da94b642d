"""Loads a suite, and runs the tests that it is told to on devices that are booked for it.

Each message is a line of JSON, on the socket that is its standard input. The end of that interrupts the test.
"""

from __future__ import annotations

import json
import logging
import os
import queue
import signal
import socket
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

from . import _current, _run
from ._evidence import safe
from ._suite import Suite, run_pytest
from ._test_files import is_script
from ._turns import Tenant, adopt, booked_devices, close_booked, is_skipped, needs_of
from ._watchdog import USUAL_SECS, Watchdog

#: For the interrupted test's fixtures.
_ENDING_SECS = 12


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._received: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._process = os.getpid()
        self.is_testing = False
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            for line in self._socket.makefile("rb"):
                self._received.put(json.loads(line))
        finally:
            self._received.put(None)
            if self.is_testing:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
            # Whoever started us may have been killed.
            time.sleep(_ENDING_SECS)
            os.killpg(0, signal.SIGKILL)

    def receive(self) -> Any:
        if (message := self._received.get()) is None:
            self._received.put(None)
        return message

    def send(self, kind: str, contents: object) -> None:
        # A child that a test has forked may run on to here.
        if os.getpid() != self._process:
            os._exit(0)
        self._socket.sendall(json.dumps({kind: contents}).encode() + b"\n")


class Forwarder:
    """Stands for the results, which whoever started us keeps."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.order: dict[str, Any] = {}

    def begin(self, record: Mapping[str, Any]) -> Path | None:
        return Path(self.order["folder"]) if self.order["folder"] else None

    def finish(self, record: Mapping[str, Any], evidence: Path | None) -> None:
        self._channel.is_testing = False
        self._channel.send("finished", {**record, "test": self.order["name"]})


class Worker(Suite, Tenant):
    def __init__(self, channel: Channel, suite: Mapping[str, Any], root: Path) -> None:
        self._forwarder = Forwarder(channel)
        super().__init__(
            self._forwarder, _run.policy_of(suite), Watchdog(None, suite["watchdog_secs"], USUAL_SECS), root
        )
        self._channel = channel
        self._items: dict[str, pytest.Item] = {}
        self._unloadable: dict[str, str] = {}
        self.has_loaded = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._unloadable[safe(report.nodeid)] = safe(report.longreprtext)

    def _choose_devices(self, item: pytest.Item) -> None:
        booked_devices()

    def following(self, nextitem: pytest.Item | None) -> pytest.Item | None:
        self._channel.send("what_next", {"has_passed": not (self._evidence and self._evidence.has_failed)})
        return self._items.get((self._channel.receive() or {}).get("next", ""))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._items = {safe(item.nodeid): item for item in session.items}
        tests = [
            {"id": id, "needs": [""] if is_skipped(item) else needs_of(item)}
            for id, item in self._items.items()
        ]
        most_failures = session.config.getoption("maxfail") or 0
        listing = {
            "tests": tests,
            "unloadable": list(self._unloadable.items()),
            "most_failures": most_failures,
        }
        self._channel.send("loaded", listing)
        self.has_loaded = True
        while order := self._channel.receive():
            self._forwarder.order, self.keeps_devices = order, False
            if item := self._items.get(order["id"]):
                adopt(order["devices"])
                self._run(item)
            else:
                self._report_missing(order["id"])
            if not self.keeps_devices:
                close_booked()
        return True

    def _run(self, item: pytest.Item) -> None:
        self._channel.is_testing = True
        # With its parent as the next, only the test's own fixtures end until `following` has answered.
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        # A soak runs it again, for days.
        item._report_sections.clear()
        item.user_properties.clear()
        if isinstance(item, pytest.Function) and item.cls:
            item.__dict__.pop("_instance", None)
            item._obj = None
        getattr(item.config.pluginmanager.get_plugin("terminalreporter"), "stats", {}).clear()

    def _report_missing(self, test: str) -> None:
        evidence = self._new_evidence(test)
        evidence.conclude(
            "test",
            "this device's process has no such test: do its parameters vary from one collection to the next?",
            self._unloadable.get(test.partition("::")[0]),
        )
        evidence.finish()


def main() -> None:
    channel = Channel()
    setup = channel.receive()
    suite = setup["suite"]
    _run.mask_the_console()
    _current.booked = []
    try:
        root = _run.enter_pack(setup["selection"], suite)
        if "::" not in suite["target"] and is_script(Path(suite["target"])):
            raise ValueError(
                f"{suite['target']} is a script, and only tests can be spread, shuffled or repeated"
            )
        logging.root.setLevel(logging.DEBUG)
        worker = Worker(channel, suite, root)
        run_pytest([suite["target"], *suite["arguments"], "--quiet"], worker)
        if not worker.has_loaded:
            channel.send("refused", "pytest could not load the tests")
    except Exception as error:
        channel.send("refused", safe(str(error)))


if __name__ == "__main__":
    main()
