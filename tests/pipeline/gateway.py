"""What the mock cluster lacks, put in front of it: TLS, SASL, and the list of aborted transactions."""

import socket
import struct
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from aiokafka.protocol.fetch import FetchResponse_v11
from crc32c import crc32c
from scramp import ScramException, ScramMechanism

USER, PASSWORD = "polar", "kafka-pass-51e0"
_FETCH, _HANDSHAKE, _VERSIONS, _AUTHENTICATE = 1, 17, 18, 36
_REFUSED = 58


class Gateway(ThreadingTCPServer):
    """A `mechanism` demands a login. `aborted` are offsets of one-record transactions."""

    daemon_threads = True

    def __init__(self, broker, tls=None, mechanism=None, aborted=()):
        super().__init__(("127.0.0.1", 0), _Connection)
        host, port = broker.split(":")
        self.broker, self.tls, self.mechanism, self.aborted = (host, int(port)), tls, mechanism, aborted
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.open = True
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Connection(BaseRequestHandler):
    def handle(self):
        gateway, self._logged_in, self._scram = self.server, not self.server.mechanism, None
        with (
            suppress(OSError, EOFError),
            socket.create_connection(gateway.broker) as self._broker,
            gateway.tls.wrap_socket(self.request, server_side=True) if gateway.tls else self.request as client,
        ):
            while (request := _receive(client)) and gateway.open:
                _send(client, request[4:8] + self._answer(request))

    def _answer(self, request):
        key, version, _, name_length = struct.unpack_from(">hhih", request)
        body = request[10 + max(0, name_length) :]
        if key == _HANDSHAKE:
            mechanism = self.server.mechanism.encode()
            return struct.pack(">hih", 0 if body[2:] == mechanism else 33, 1, len(mechanism)) + mechanism
        if key == _AUTHENTICATE:
            code, reply = self._authenticate(body[4:].decode())
            return struct.pack(">hhi", code, -1, len(reply)) + reply.encode() + bytes(8 * version)
        if key != _VERSIONS and not self._logged_in:
            raise EOFError
        _send(self._broker, request)
        answer = _receive(self._broker)[4:]
        if key == _VERSIONS and version < 3:
            (count,) = struct.unpack_from(">i", answer, 2)
            return struct.pack(">hi6h", 0, count + 2, _HANDSHAKE, 1, 1, _AUTHENTICATE, 0, 0) + answer[6:]
        if key == _FETCH:
            return self._with_aborted(answer) if body[16] else answer  # as Kafka, only for read_committed
        host, port = self.server.broker
        ours = host.encode() + struct.pack(">i", self.server.server_address[1])
        return answer.replace(host.encode() + struct.pack(">i", port), ours)

    def _authenticate(self, said):
        if self.server.mechanism == "PLAIN":
            self._logged_in = said.split("\0")[1:] == [USER, PASSWORD]
            return 0 if self._logged_in else _REFUSED, ""
        if not self._scram:
            mechanism = ScramMechanism(self.server.mechanism)
            self._scram = mechanism.make_server({USER: mechanism.make_auth_info(PASSWORD)}.get)
            self._scram.set_client_first(said)
            return 0, self._scram.get_server_first()
        try:
            self._scram.set_client_final(said)
        except ScramException:
            return _REFUSED, ""
        self._logged_in = True
        return 0, self._scram.get_server_final()

    def _with_aborted(self, answer):
        if not self.server.aborted:
            return answer
        response = FetchResponse_v11.decode(answer)
        for _, partitions in response.topics:
            for index, (*head, _, replica, records) in enumerate(partitions):
                offset, producer = struct.unpack_from(">q35xq", records) if records else (0, 0)
                aborted = [(producer, first) for first in self.server.aborted if offset <= first + 1]
                partitions[index] = (*head, aborted, replica, _checksummed(records or b""))
        return response.encode()


def _checksummed(batches):
    """The mock's markers have none."""
    mended = b""
    while batches:
        end = 12 + int.from_bytes(batches[8:12])
        mended += batches[:17] + crc32c(batches[21:end]).to_bytes(4) + batches[21:end]
        batches = batches[end:]
    return mended


def _receive(connection):
    def exactly(size):
        data = b""
        while len(data) < size:
            if not (more := connection.recv(size - len(data))):
                raise EOFError
            data += more
        return data

    if (size := int.from_bytes(exactly(4))) > 10**7:  # a TLS greeting on a plain port
        raise EOFError
    return exactly(size)


def _send(connection, data):
    connection.sendall(len(data).to_bytes(4) + data)
