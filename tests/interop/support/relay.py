"""A TCP relay that counts round trips."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from socketserver import BaseRequestHandler, ThreadingTCPServer

LATENCY = 0.02
"""A reply waits until the client has been quiet for this long, so a pipeline counts once."""


@dataclass
class Relay:
    port: int = 0
    round_trips: int = 0


@contextmanager
def relay(port: int) -> Iterator[Relay]:
    counted = Relay()

    def carry(client: socket.socket, server: socket.socket) -> None:
        is_answered = True
        while True:
            select.select([client, server], [], [])
            is_request = bool(select.select([client], [], [], 0 if is_answered else LATENCY)[0])
            source, sink = (client, server) if is_request else (server, client)
            if not (data := source.recv(1 << 20)):
                return
            counted.round_trips += is_request and is_answered
            is_answered = not is_request
            sink.sendall(data)

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                carry(self.request, server)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        listener.daemon_threads = True
        counted.port = listener.server_address[1]
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield counted
        finally:
            listener.shutdown()
