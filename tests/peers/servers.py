"""What our fakes of networked devices are built on. Each listens on loopback alone."""

import contextlib
import http.server
import json
import re
import select
import socket
import threading
from urllib.parse import parse_qsl, urlsplit


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def receive(connection, count):
    data = b""
    while len(data) < count:
        if not (more := connection.recv(count - len(data))):
            raise ConnectionResetError
        data += more
    return data


class Server:
    """Calls `serve` on a thread for each connection. It keeps its port when it is switched off and on."""

    host = "127.0.0.1"
    port = 0
    _listener = None

    def serve(self, connection):
        raise NotImplementedError

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    def switch_on(self):
        self._listener = socket.create_server((self.host, self.port))
        self.port = self._listener.getsockname()[1]
        self._connections = []
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def switch_off(self):
        if self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._accepting.join()
            self._listener.close()
            self._listener = None
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._connections.append(connection)
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        with connection, contextlib.suppress(OSError):
            self.serve(connection)

    def __enter__(self):
        self.switch_on()
        return self

    def __exit__(self, *exception):
        self.switch_off()


class WebServer(Server):
    def answer(self, request, path, fields):
        """Returns a status, a body for JSON, and any headers. `fields` are the query's and the form's."""
        raise NotImplementedError

    def serve(self, connection):
        _Request(connection, (self.host, 0), self)


class _Request(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        url, form = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fields = dict(parse_qsl(url.query) + parse_qsl(form.decode()))
        status, body, *headers = self.server.answer(self, url.path, fields)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Relay(Server):
    """The network in front of a peer, which is at a port or at the path of a socket."""

    def __init__(self, peer):
        self.peer = peer
        self._doomed = None

    def lose_the_answer_to(self, request):
        """The next request that has this pattern arrives, and the connection breaks in place of its answer."""
        self._doomed = re.compile(request)

    def serve(self, client):
        on_a_port = isinstance(self.peer, int)
        with socket.socket(socket.AF_INET if on_a_port else socket.AF_UNIX) as peer:
            peer.connect((self.host, self.peer) if on_a_port else str(self.peer))
            losing = False
            while True:
                [source, *_] = select.select([client, peer], [], [])[0]
                if not (data := source.recv(65536)) or (losing and source is peer):
                    return
                if source is client and self._doomed and self._doomed.search(data):
                    self._doomed, losing = None, True
                (peer if source is client else client).sendall(data)
