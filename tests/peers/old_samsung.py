"""Our fake of a Samsung TV's port 55000."""

import base64
import io

from .servers import Server, receive

ALLOWED, REFUSED, ASKING = b"\x64\0\1\0", b"\x64\0\0\0", b"\x0a\0\2\0\0\0"


def field(read):
    return read(int.from_bytes(read(2), "little"))


class OldSamsung(Server):
    greetings = (ASKING, ALLOWED)

    def __init__(self):
        self.keys = []

    def serve(self, connection):
        def read(count):
            return receive(connection, count)

        def message():
            read(1), field(read)
            return io.BytesIO(field(read)).read

        def answer(payload):
            connection.sendall(b"\0\x0c\0iapp.samsung" + len(payload).to_bytes(2, "little") + payload)

        hello = message()
        assert hello(2) == b"\x64\0"
        self.introduced_as = [base64.b64decode(field(hello)).decode() for _ in range(3)]
        for greeting in self.greetings:
            answer(greeting)
        while True:
            key = message()
            assert key(3) == bytes(3)
            self.keys.append(base64.b64decode(field(key)).decode())
            answer(bytes(4))
