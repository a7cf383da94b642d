"""Power switches: Net-SNMP's real agent, and our fakes of the rest. `relays` holds what each outlet does."""

import base64
import contextlib
import hashlib
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import tty
from dataclasses import dataclass
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

from .processes import eventually, running
from .servers import WebServer, free_port

APC, ATEN, RITTAL = (
    f".1.3.6.1.4.1.{oid}" for oid in ["318.1.1.12.3.3.1.1.4", "21317.1.3.2.2.2.2", "2606.7.4.2.2.1.11.1"]
)
AGENT = f"""
rwcommunity private 127.0.0.1
rwcommunity administrator 127.0.0.1
rwcommunity s3cret:word 127.0.0.1
rocommunity s3cret-reader 127.0.0.1
createUser plain
createUser signed MD5 s3cret-auth
createUser old MD5 s3cret-auth DES s3cret-priv
createUser usual SHA s3cret-auth AES s3cret-priv
createUser new SHA-256 s3cret-auth AES s3cret-priv
rwuser plain noauth
rwuser signed auth
rwuser old priv
rwuser usual priv
rwuser new priv
override -rw {APC}.3 integer 1
override -rw {ATEN}.9.0 integer 2
override -rw {ATEN}.11.0 integer 2
override -rw {RITTAL}.59 integer 1
pass {APC}.7 /bin/sh stuck.sh
"""
#: An outlet that takes orders, and stays on.
STUCK = '[ "$1" != -g ] || printf "%s\\ninteger\\n1\\n" "$2"'


@dataclass
class Agent:
    address: str
    environment: dict

    def _run(self, program, *arguments):
        command = [program, "-v2c", "-c", "private", "-Oqv", self.address, *arguments]
        return int(subprocess.check_output(command, env=self.environment, stderr=subprocess.DEVNULL))

    def __getitem__(self, oid):
        return self._run("snmpget", oid)

    def __setitem__(self, oid, value):
        self._run("snmpset", oid, "i", str(value))


@contextlib.contextmanager
def snmpd():
    address = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        Path(folder, "agent.conf").write_text(AGENT.replace("stuck.sh", f"{folder}/stuck.sh"))
        Path(folder, "stuck.sh").write_text(STUCK)
        own = {"SNMP_PERSISTENT_DIR": folder, "SNMPCONFPATH": folder, "MIBS": "", "PATH": os.environ["PATH"]}
        program = shutil.which("snmpd") or "/usr/sbin/snmpd"
        command = [program, "-f", "-r", "-C", "-c", f"{folder}/agent.conf", "-I", "-smux", "-Lf", log]
        with running([*command, f"udp:{address}"], env=own):
            eventually(lambda: log.exists() and "NET-SNMP version" in log.read_text())
            yield Agent(address, own)


class Plug(WebServer):
    def __init__(self, outlets=2, password=None):
        self.relays, self.password = [True] * outlets, password


class ShellyGen1(Plug):
    def answer(self, request, path, fields):
        if path == "/shelly":
            return 200, {"type": "SHSW-25", "auth": bool(self.password)}
        login = "Basic " + base64.b64encode(f"admin:{self.password}".encode()).decode()
        if self.password and request.headers["Authorization"] != login:
            return 401, None, ("WWW-Authenticate", 'Basic realm="shelly"')
        if (index := int(path.removeprefix("/relay/"))) >= len(self.relays):
            return 404, None
        if "turn" in fields:
            self.relays[index] = {"on": True, "off": False}[fields["turn"]]
        return 200, {"ison": self.relays[index]}


class ShellyGen2(Plug):
    nonce = None

    def answer(self, request, path, fields):
        if path == "/shelly":
            return 200, {"gen": 2, "auth_en": bool(self.password)}
        if self.password and not self._admits(request):
            self.nonce = secrets.token_hex(4)
            challenge = f'Digest qop="auth", realm="shellypro2-1", nonce="{self.nonce}", algorithm=SHA-256'
            return 401, None, ("WWW-Authenticate", challenge)
        if (index := int(fields["id"])) >= len(self.relays):
            return 500, {"code": -105, "message": "Argument 'id', value not found!"}
        was_on = self.relays[index]
        if path == "/rpc/Switch.Set":
            self.relays[index] = {"true": True, "false": False}[fields["on"]]
        return 200, {{"/rpc/Switch.Set": "was_on", "/rpc/Switch.GetStatus": "output"}[path]: was_on}

    def _admits(self, request):
        """RFC 7616."""

        def digest(*parts):
            return hashlib.sha256(":".join(parts).encode()).hexdigest()

        given = parse_keqv_list(
            parse_http_list(request.headers.get("Authorization", "").removeprefix("Digest"))
        )
        login, target = digest("admin", "shellypro2-1", self.password), digest("GET", request.path)
        return given and given["response"] == digest(
            login, self.nonce, given["nc"], given["cnonce"], "auth", target
        )


class Tasmota(Plug):
    def answer(self, request, path, fields):
        assert path == "/cm"
        if self.password and (fields.get("user"), fields.get("password")) != ("admin", self.password):
            return 401, {"WARNING": "Need user=<username>&password=<password>"}
        number, state = re.fullmatch(r"power(\d+)(?: (on|off))?", fields["cmnd"].lower()).groups()
        if (index := int(number) - 1) >= len(self.relays):
            return 200, {"Command": "Error"}
        if state:
            self.relays[index] = state == "on"
        name = "POWER" if len(self.relays) == 1 else f"POWER{number}"
        return 200, {name: "ON" if self.relays[index] else "OFF"}


@contextlib.contextmanager
def aviosys():
    """Yields the path of its serial port, and its relays."""
    (master, slave), relays = os.openpty(), [True]
    tty.setraw(slave)

    def prompt():
        with open(master, "r+b", buffering=0) as line, contextlib.suppress(OSError):
            for command in line:
                if command.startswith(b"p1="):
                    relays[0] = command == b"p1=1\n"
                state = b"IO:%d\r\n" % (5 * relays[0]) if command == b"readio\n" else b""
                line.write(command.replace(b"\n", b"\r\n") + state + b"z>")

    threading.Thread(target=prompt, daemon=True).start()
    try:
        yield os.ttyname(slave), relays
    finally:
        os.close(slave)
