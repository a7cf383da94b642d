"""Tests that take turns on a daemon's devices."""

from __future__ import annotations

from collections.abc import Generator

import pytest

import tenfoot

from . import _config, _current, _native
from ._device import holder
from ._errors import ConfigurationError

__tracebackhide__ = True

_MOST_DEVICES = 16


def needs_of(item: pytest.Item) -> list[str]:
    """The tags of each device that a test asks for. Those of its function, class and module add up."""
    asked = [mark.args for mark in item.iter_markers("devices")]
    if any(mark.kwargs for mark in item.iter_markers("devices")) or not all(
        len(args) <= _MOST_DEVICES and all(isinstance(tags, str) for tags in args) for args in asked
    ):
        raise pytest.UsageError(
            f'{item.nodeid}: devices takes a string of tags for each device, as in devices("roku,uk")'
        )
    count = max([1, *map(len, asked)])
    return [",".join(args[index] for args in asked if index < len(args)) for index in range(count)]


def is_skipped(item: pytest.Item) -> bool:
    conditions = [condition for mark in item.iter_markers("skipif") for condition in mark.args]
    return bool(item.get_closest_marker("skip")) or any(
        one and not isinstance(one, str) for one in conditions
    )


def skip_unless_served(item: pytest.Item) -> None:
    """For a run that has only the default device."""
    needs = needs_of(item)
    if len(needs) > 1:
        pytest.skip(f"it needs {len(needs)} devices, which --devices gives it")
    if needs[0] and not _native.tags_fit(
        needs[0], (device := _current.device()).name, device.health()["tags"]
    ):
        pytest.skip(f"it needs a device with the tags {needs[0]}, which {device.name} is not")


def adopt(booked: list[dict[str, str]]) -> None:
    """The first becomes the default device, whose settings count."""
    _current.booked = booked
    if _config.selection.get("device") != booked[0]["device"]:
        _config.select({**_config.selection, "device": booked[0]["device"]})


def booked_devices() -> list[tenfoot.Device]:
    others = [lease["device"] for lease in (_current.booked or [])[1:]]
    already = {device.name: device for device in _current.open_devices}
    return [_current.device(), *(already.get(name) or tenfoot.Device(name) for name in others)]


def close_booked() -> None:
    names = [lease["device"] for lease in _current.booked or []]
    for device in [device for device in _current.open_devices if device.name in names]:
        device.close()
    _current.booked = []


class Tenant:
    """Keeps its devices from test to test while it may. Every fixture ends before it gives them back."""

    keeps_devices = False

    def following(self, nextitem: pytest.Item | None) -> pytest.Item | None:
        """The test that will have the same devices next."""
        raise NotImplementedError

    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_runtest_teardown")
    def pytest_runtest_teardown_before_leaving(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, None, None]:
        try:
            yield
        finally:
            following = self.following(nextitem)
            self.keeps_devices = following is not None
            item.session._setupstate.teardown_exact(following)


class Turns(Tenant):
    """Under plain pytest, each process queues for its own tests."""

    def __init__(self, pool: _native.Pool, tags: str) -> None:
        self._pool = pool
        self._tags = tags
        self._booked_for: list[str] | None = None
        self._refusal: BaseException | None = None
        _current.booked = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._refusal, self.keeps_devices = None, False
        try:
            if self._booked_for is None and not is_skipped(item):
                self._book(needs_of(item))
        except (Exception, pytest.skip.Exception) as refusal:
            self._refusal = refusal
        try:
            return (yield)
        finally:
            if not self.keeps_devices:
                close_booked()
                self._pool.give_back()
                self._booked_for = None

    def _book(self, asked: list[str]) -> None:
        needs = [f"{self._tags},{tags}" for tags in asked]
        if self._pool.has([self._tags]) and self._pool.has(asked) and not self._pool.has(needs):
            pytest.skip("it is for other devices than this run's")
        adopt(self._pool.book(needs, holder()))
        self._booked_for = asked

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        if self._refusal:
            raise self._refusal

    def following(self, nextitem: pytest.Item | None) -> pytest.Item | None:
        is_alike = nextitem is not None and needs_of(nextitem) == self._booked_for
        return nextitem if is_alike and self._pool.is_worth_keeping() else None


def start_taking_turns(config: pytest.Config) -> None:
    """If the run is to share a daemon's devices."""
    tags = config.option.tenfoot_devices
    if tags is None and not hasattr(config, "workerinput"):
        return
    try:
        pool = _native.Pool.find(_config.selection)
    except ConfigurationError:
        if tags is not None:
            raise
        # The tests that use a device will say so.
        return
    if pool:
        config.pluginmanager.register(Turns(pool, f"{tags or ''},{_config.selection.get('device', '')}"))
    elif tags is not None:
        raise pytest.UsageError(
            "--tenfoot-devices needs a daemon: start `tenfoot serve`, or use `tenfoot run --devices`"
        )
