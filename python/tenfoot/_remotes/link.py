"""Asks the kernel whether a connection is alive, since most TVs acknowledge no key."""

import asyncio
import fcntl
import socket
import struct
import termios

#: How long a device may ignore data, or the probes of an idle connection, before it is taken for dead.
_SILENCE_MS = 3000
#: `tcpi_state` and `tcpi_bytes_acked` of Linux's `struct tcp_info`.
_TCP_INFO = struct.Struct("B119xQ")
_ESTABLISHED = 1


class Link:
    """Watches a socket that a library owns."""

    def __init__(self, theirs: socket.socket) -> None:
        self._theirs = theirs
        # A copy still answers after the library has closed its own, as when KEY_POWER ends the connection.
        self._socket = theirs.dup()
        # A box that loses power says no goodbye. With these, that is known before it has started again.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _SILENCE_MS)

    def is_alive(self) -> bool:
        return self._theirs.fileno() >= 0 and self._info()[0] == _ESTABLISHED

    def written(self) -> int:
        """How many bytes have been given to the kernel so far."""
        acknowledged = self._info()[1]
        waiting: int = struct.unpack("i", fcntl.ioctl(self._socket, termios.TIOCOUTQ, bytes(4)))[0]
        return acknowledged + waiting

    async def delivered(self, since: int) -> None:
        """Returns once the device has acknowledged all that was written after `written()` gave `since`."""
        # If a library swallowed the failure of its write, the byte after `since` never arrives.
        target = max(self.written(), since + 1)
        while True:
            state, acknowledged = self._info()
            if acknowledged >= target:
                return
            if state != _ESTABLISHED:
                raise ConnectionError("the connection was lost")
            await asyncio.sleep(0.002)

    def close(self) -> None:
        self._socket.close()

    def _info(self) -> tuple[int, int]:
        return _TCP_INFO.unpack(self._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size))
