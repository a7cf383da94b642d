"""What the peers of the network remotes share. Each listens on loopback alone, and announces nothing."""

import asyncio
import contextlib
import fcntl
import functools
import socket
import ssl
import subprocess
import tempfile
import termios
import threading

from androidtvremote2.certificate_generator import generate_selfsigned_cert

from helpers import TENFOOT

from .processes import eventually, running

#: Linux drops packets whose time to live is under this option's value.
IP_MINTTL = 21


class NetworkTV:
    scheme: str
    #: What `events` calls some of Linux's keys.
    names: dict[str, str]
    #: Whether pairing shows a code. Otherwise it asks for consent.
    has_pin = False
    tls = None

    def __init__(self):
        #: ("press", "down" or "up", the vendor's name for the key)
        self.events = []
        self.launched = []
        self.text = ""
        self.apps = {"com.example.films": "Films", "com.example.news": "Télé News"}
        self.pin = None
        self.consents = True
        #: How often a request to pair has come up on the screen.
        self.prompts = 0
        self.connections = []
        self._listeners = []
        self._loop = asyncio.new_event_loop()

    @property
    def uri(self):
        return f"{self.scheme}:127.0.0.1:{self.port}"

    def pressed(self):
        """A name for each time that a key went down."""
        return [name for action, name in self.events if action != "up"]

    def pair(self, *arguments, pin=None, expect=0):
        """Runs `tenfoot pair`, types the code on the screen unless given another, and returns the output."""
        self.pin = None
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with running([TENFOOT, "pair", *(arguments or [self.uri])], text=True, **pipes) as process:
            eventually(lambda: not self.has_pin or self.pin or process.poll() is not None)
            output, _ = process.communicate(f"{pin or self.pin}\n", timeout=60)
        assert process.returncode == expect, output
        return output

    def restart(self):
        """Closes every connection, as an orderly restart does."""
        self.call(self._close_connections())

    def cut_power(self):
        """The connections that are open go silent, without a goodbye. New ones work."""
        for connection in self.connections:
            with contextlib.suppress(OSError, ValueError):
                # Or it would go on repeating its last reply.
                eventually(functools.partial(all_acknowledged, connection))
                connection.setsockopt(socket.IPPROTO_IP, IP_MINTTL, 255)

    def switch_off(self):
        self.call(self._stop_listening())
        self.restart()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    @contextlib.contextmanager
    def running(self, paired=True, port=0):
        thread = threading.Thread(target=self._loop.run_forever)
        thread.start()
        try:
            self.call(self.start(port))
            if paired:
                self.pair()
            yield self
        finally:
            self.switch_off()
            self.call(self._cancel_tasks())
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join()
            self._loop.close()

    async def start(self, port):
        raise NotImplementedError

    def listen(self, protocol, port):
        listener = socket.create_server(("127.0.0.1", port))
        listener.setblocking(False)
        self._listeners.append(listener)

        async def serve(connection):
            with contextlib.suppress(OSError):
                await self._loop.connect_accepted_socket(protocol, connection, ssl=self.tls)

        def accept():
            connection, _ = listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.connections.append(connection)
            self._loop.create_task(serve(connection))

        self._loop.add_reader(listener, accept)
        return listener.getsockname()[1]

    async def _stop_listening(self):
        while self._listeners:
            with self._listeners.pop() as listener:
                self._loop.remove_reader(listener)

    async def _close_connections(self):
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        while any(connection.fileno() >= 0 for connection in self.connections):
            await asyncio.sleep(0.005)

    async def _cancel_tasks(self):
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


def all_acknowledged(connection):
    return not any(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))


def self_signed():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"".join(generate_selfsigned_cert("tv")))
        file.flush()
        context.load_cert_chain(file.name)
    return context
