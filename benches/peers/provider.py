"""The CPU time of a model's turn that resends a long conversation."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler

import bodies
import peers
from measure import Figure, cpu_per_call, in_turns
from peers import Peer

from support.mock_server import serving
from support.weir import Weir

REQUESTS = 200


def known_results(builds: list[Weir]) -> Iterator[Figure]:
    with (
        _provider() as provider,
        peers.weirs(builds, {"/": provider}, kind="provider") as proxies,
        peers.haproxy(builds[0].root, provider) as haproxy,
    ):
        for oversized in [0, 10]:
            body = bodies.conversation(1 << 20, results=100, oversized=oversized).encode()
            *weirs, relay = in_turns(
                *(partial(_resend, proxy, body, oversized) for proxy in proxies),
                partial(_resend, haproxy, body, 0),
                rounds=10,
            )
            work = f"A 1 MiB provider request, 100 results seen before, {oversized} of them cut"
            readings = f"Weir {weirs[0].median * 1e3:.2f}, HAProxy {relay.median * 1e3:.2f} ms"
            ratio = weirs[0].times(relay)
            yield Figure(work, readings, ratio, "times HAProxy", 4, costs={"CPU": weirs})


def _resend(proxy: Peer, body: bytes, pages: int) -> float:
    connection = proxy.connect()
    headers = {"weir-session": "bench", "content-type": "application/json"}

    def send() -> int:
        for _ in range(REQUESTS):
            connection.request("POST", "/v1/messages", body, headers)
            reply = json.load(connection.getresponse())
            assert reply["pages"] == pages, reply
        return REQUESTS

    return cpu_per_call(proxy.pid, send)


class _PageCounter(BaseHTTPRequestHandler):
    """Answers each request with the number of pages in it."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        pages = self.rfile.read(int(self.headers["content-length"])).count(b"[weir:")
        usage = {"input_tokens": 1000, "output_tokens": 10}
        body = json.dumps({"type": "message", "usage": usage, "pages": pages}).encode()
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def _provider() -> Iterator[Peer]:
    with serving(_PageCounter) as port:
        yield Peer(port, threading.get_native_id())
