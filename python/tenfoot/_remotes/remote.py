"""What the remotes have in common: pairing, key names, and a connection that is renewed between requests."""

import contextlib
import socket
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping
from typing import Generic, TypeVar

from .driver import Address, Driver, Failure, NoSuchKey, cause, within
from .link import Link
from .pairings import Pairing

Client = TypeVar("Client")
Code = TypeVar("Code")

#: What the device lists us as.
CLIENT_NAME = "Tenfoot"
#: How long a person has to accept a pairing on the TV.
CONSENT_SECS = 60


class Remote(Driver, Generic[Client, Code]):
    #: The library's code for each key, by its name in capitals.
    keys: Mapping[str, Code]

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.pairing = Pairing(address)
        #: `connect` and `pair` leave here whatever must be closed.
        self.cleanup = contextlib.AsyncExitStack()
        self._connection: tuple[Client, Link] | None = None
        self._sending = False

    @abstractmethod
    async def pair(self) -> str:
        """Talks to the person at the terminal, and returns the secret to keep."""

    @abstractmethod
    async def connect(self, secret: str) -> tuple[Client, socket.socket]:
        """The library's client, and the socket that carries its keys."""

    @abstractmethod
    def is_open(self, client: Client) -> bool:
        """Whether the library would still send."""

    def code(self, key: str) -> Code:
        if key.upper() not in self.keys:
            raise NoSuchKey(self.keys)
        return self.keys[key.upper()]

    def unpaired(self, reason: str = "no longer accepts its pairing") -> Failure:
        return Failure(f"the device {reason}; run: tenfoot pair {self.address}")

    async def connected(self) -> tuple[Client, Link]:
        self._sending = False
        if self._connection and self.is_open(self._connection[0]) and self._connection[1].is_alive():
            return self._connection
        await self.disconnect()
        # Connecting with no secret would put a prompt on the TV.
        if (secret := self.pairing.read()) is None:
            raise self.unpaired("is not paired")
        client, keys_socket = await self.connect(secret)
        link = Link(keys_socket)
        self.cleanup.callback(link.close)
        self._connection = client, link
        return self._connection

    @contextlib.asynccontextmanager
    async def asking(self) -> AsyncIterator[Client]:
        """For a request that the device answers. It is never tried twice."""
        client, _ = await self.connected()
        self._sending = True
        yield client

    @contextlib.asynccontextmanager
    async def telling(self) -> AsyncIterator[Client]:
        """For a request that gets no answer. The block ends when the device's TCP has acknowledged it."""
        client, link = await self.connected()
        self._sending = True
        before = link.written()
        yield client
        await link.delivered(before)

    async def disconnect(self) -> None:
        self._connection = None
        with contextlib.suppress(Exception):
            await within(self.cleanup.pop_all().aclose(), 0.5)

    def explain(self, error: Exception) -> str:
        if self._sending:
            return (
                f"the device did not confirm the request ({cause(error)}). It may have acted on it, "
                "so it was not sent again; check the screen and the network"
            )
        return (
            f"cannot connect ({cause(error)}); check that the device is on and at that address, "
            f"and if it has forgotten its pairing, run: tenfoot pair {self.address}"
        )


class HoldingRemote(Remote[Client, Code]):
    """A remote whose protocol has a key going down and coming up."""

    @abstractmethod
    async def move(self, client: Client, code: Code, *, down: bool) -> None: ...

    def holdable(self, key: str) -> Code:
        return self.code(key)

    async def down(self, key: str) -> None:
        code = self.holdable(key)
        async with self.telling() as client:
            self.held.add(key.upper())
            await self.move(client, code, down=True)

    async def up(self, key: str) -> None:
        code = self.code(key)
        # Some devices act on a release, so none is sent for a key that did not go down.
        if same := {name for name in self.held if self.code(name) == code}:
            async with self.telling() as client:
                self.held -= same
                await self.move(client, code, down=False)


def ask_for_pin() -> str:
    try:
        return input("Enter the code that the TV shows: ").strip()
    except EOFError:
        raise Failure("no code was entered; type the one that the TV shows") from None


def ask_for_consent() -> None:
    print(f"Accept the request on the TV, with its own remote, within {CONSENT_SECS} s.", flush=True)
