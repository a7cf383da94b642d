"""What every driver has in common. An ability that a driver does not override is unsupported."""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

#: Leaves time to start Python and to disconnect within 10 s.
REQUEST_SECS = 8


class Failure(Exception):
    """Its message names the cause and the remedy, and holds no secret."""


class Unsupported(Exception):
    """The device has no such ability. Nothing was sent."""


class NoSuchKey(Exception):
    def __init__(self, known: Iterable[str]) -> None:
        self.known = list(known)


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None

    @classmethod
    def parse(cls, scheme: str, text: str) -> "Address":
        found = re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", text, re.ASCII)
        if not found or not 0 < int(found[2] or 1) < 65536:
            raise Failure(f'"{text}" is not HOST[:PORT]; give a host name or an IPv4 address')
        return cls(scheme, found[1].lower(), int(found[2]) if found[2] else None)

    def __str__(self) -> str:
        return f"{self.scheme}:{self.host}" + (f":{self.port}" if self.port else "")


class Driver(ABC):
    def __init__(self, address: Address) -> None:
        self.address = address
        #: Keys that may be down.
        self.held: set[str] = set()

    @abstractmethod
    async def probe(self) -> str:
        """Says what is there."""

    @abstractmethod
    async def disconnect(self) -> None:
        """Never fails, and never takes long. The next request connects again."""

    @abstractmethod
    def explain(self, error: Exception) -> str:
        """The cause and the remedy of an error from the library."""

    async def press(self, key: str) -> None:
        raise Unsupported

    async def down(self, key: str) -> None:
        raise Unsupported

    async def up(self, key: str) -> None:
        raise Unsupported

    async def apps(self) -> dict[str, str]:
        """Names by ID."""
        raise Unsupported

    async def launch(self, app: str) -> None:
        raise Unsupported

    async def text(self, text: str) -> None:
        raise Unsupported

    async def is_on(self) -> bool:
        raise Unsupported

    async def switch(self, *, on: bool) -> None:
        raise Unsupported


def option(name: str) -> str | None:
    """The value of `,name=value` in the URI."""
    return os.environ.get(f"TENFOOT_OPTION_{name.upper()}")


async def within(work: Coroutine[Any, Any, T], secs: float = REQUEST_SECS) -> T:
    """Unlike `asyncio.wait_for`, it does not wait for work that resists being cancelled."""
    task = asyncio.create_task(work)
    await asyncio.wait([task], timeout=secs)
    if task.cancel():
        raise TimeoutError(f"no answer in {secs:g} s")
    if task.cancelled():
        # aiowebostv cancels the requests that are under way when it loses its connection.
        raise ConnectionError("the connection was lost")
    return task.result()


def cause(error: BaseException) -> str:
    """The libraries wrap the system's errors in vaguer ones."""
    if isinstance(error, asyncio.TimeoutError | TimeoutError):
        return str(error) or "no answer"
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return cause(error.__cause__) if error.__cause__ else str(error) or type(error).__name__


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)
