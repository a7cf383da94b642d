"""Our fake of Android TV's remote service. Its TLS is pyOpenSSL's, since `ssl` cannot take an unknown client."""

import asyncio
import contextlib
import hashlib
import secrets
from typing import ClassVar

from androidtvremote2.base import ProtobufProtocol
from androidtvremote2.certificate_generator import generate_selfsigned_cert
from androidtvremote2.polo_pb2 import OuterMessage
from androidtvremote2.remote import Feature
from androidtvremote2.remotemessage_pb2 import RemoteDirection, RemoteKeyCode, RemoteMessage
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from google.protobuf.internal.encoder import _VarintBytes
from OpenSSL import SSL

from .network_tv import NetworkTV

ACTIONS = {
    RemoteDirection.SHORT: "press",
    RemoteDirection.START_LONG: "down",
    RemoteDirection.END_LONG: "up",
}


class Service(ProtobufProtocol):
    """Messages with a length before each, inside TLS."""

    def __init__(self, tv):
        super().__init__(asyncio.Future())
        self.tv = tv
        context = SSL.Context(SSL.TLS_SERVER_METHOD)
        context.use_certificate(tv.certificate)
        context.use_privatekey(tv.key)
        context.set_verify(
            SSL.VERIFY_PEER | SSL.VERIFY_FAIL_IF_NO_PEER_CERT,
            lambda _, certificate, *__: self.admits(certificate.to_cryptography()),
        )
        self.tls = SSL.Connection(context)
        self.tls.set_accept_state()
        self.client = None

    def admits(self, certificate):
        return True

    def greet(self):
        pass

    def data_received(self, data):
        self.tls.bio_write(data)
        try:
            if not self.client:
                self.tls.do_handshake()
                self.client = self.tls.get_peer_certificate(as_cryptography=True)
                self.greet()
            while True:
                super().data_received(self.tls.recv(65536))
        except SSL.WantReadError:
            self.flush()
        except SSL.Error:
            self.flush()
            self.transport.close()

    def send(self, message):
        self.tls.sendall(_VarintBytes(message.ByteSize()) + message.SerializeToString())

    def flush(self):
        with contextlib.suppress(SSL.WantReadError):
            self.transport.write(self.tls.bio_read(65536))


class Pairing(Service):
    def _handle_message(self, raw):
        request = OuterMessage.FromString(raw)
        reply = OuterMessage(protocol_version=2, status=OuterMessage.STATUS_OK)
        if request.HasField("pairing_request"):
            reply.pairing_request_ack.SetInParent()
        elif request.HasField("options"):
            reply.options.CopyFrom(request.options)
        elif request.HasField("configuration"):
            reply.configuration_ack.SetInParent()
            keys = [each.public_key().public_numbers() for each in [self.client, self.tv.certificate]]
            numbers = [n.to_bytes((n.bit_length() + 7) // 8, "big") for key in keys for n in [key.n, key.e]]
            nonce = secrets.token_bytes(2)
            self.secret = hashlib.sha256(b"".join([*numbers, nonce])).digest()
            self.tv.prompts += 1
            self.tv.pin = (self.secret[:1] + nonce).hex().upper()
        elif request.secret.secret == self.secret:
            reply.secret_ack.secret = self.secret
            self.tv.trusted.append(self.client)
        else:
            reply.status = OuterMessage.STATUS_BAD_SECRET
        self.send(reply)


class Control(Service):
    def admits(self, certificate):
        return certificate in self.tv.trusted

    def greet(self):
        device = {"vendor": "Example", "model": "Stick"}
        self.send(RemoteMessage(remote_configure={"code1": sum(Feature), "device_info": device}))

    def _handle_message(self, raw):
        request = RemoteMessage.FromString(raw)
        if request.HasField("remote_configure"):
            self.tv.is_keyboard = Feature.IME in Feature(request.remote_configure.code1)
            self.send(RemoteMessage(remote_set_active={}))
        elif request.HasField("remote_set_active"):
            self.send(RemoteMessage(remote_start={"started": True}))
        elif request.HasField("remote_key_inject"):
            key = request.remote_key_inject
            self.tv.events.append((ACTIONS[key.direction], RemoteKeyCode.Name(key.key_code)))
        elif request.HasField("remote_app_link_launch_request"):
            link = request.remote_app_link_launch_request.app_link
            self.tv.launched.append(link.removeprefix("market://launch?id="))


class AndroidTV(NetworkTV):
    scheme = "androidtv"
    has_pin = True
    names: ClassVar = {
        "KEY_UP": "KEYCODE_DPAD_UP",
        "KEY_DOWN": "KEYCODE_DPAD_DOWN",
        "KEY_OK": "KEYCODE_DPAD_CENTER",
        "KEY_BACK": "KEYCODE_BACK",
    }

    async def start(self, port):
        certificate, key = generate_selfsigned_cert("atvremote")
        self.certificate = x509.load_pem_x509_certificate(certificate)
        self.key = load_pem_private_key(key, None)
        self.trusted = []
        while True:
            self.port = self.listen(lambda: Control(self), port)
            # Pairing is on the next port, which something else may have.
            with contextlib.suppress(OSError):
                return self.listen(lambda: Pairing(self), self.port + 1)


def androidtv(**options):
    return AndroidTV().running(**options)
