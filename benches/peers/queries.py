"""How long a provider's turns take beside costly searches whose callers hang up."""

import json
import multiprocessing
import random
import select
import socket
import string
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.synchronize import Event
from statistics import quantiles
from urllib.parse import quote

import peers
from measure import Figure, in_turns
from peers import Peer

from support.weir import Weir

TURNS = 1000
GAP = 0.001
SEARCHES = 70
PATTERN = "[a-m].{40}[A-Z]"
PATIENCE = 0.25
"""The seconds after which the callers hang up, and after which the next ones come."""

REQUEST = json.dumps(
    {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
).encode()
ANSWER = json.dumps(
    {"type": "message", "content": [], "usage": {"input_tokens": 8, "output_tokens": 1}}
).encode()


class Upstream(BaseHTTPRequestHandler):
    """A tool that returns 5 MB of letters to a GET, and a provider that answers a POST."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        choices = random.Random(1).choices
        lines = ("".join(choices(string.ascii_lowercase, k=999)) for _ in range(5000))
        self._answer("text/plain", "\n".join(lines).encode())

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self._answer("application/json", ANSWER)

    def _answer(self, media_type: str, body: bytes) -> None:
        self.send_response_only(200)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def beside_abandoned_searches(builds: list[Weir]) -> Iterator[Figure]:
    with ExitStack() as stack:
        url = stack.enter_context(_upstream())
        routes = [
            {"name": "tool", "prefix": "/tool", "upstream": url},
            {"name": "model", "prefix": "/model", "kind": "provider", "upstream": url},
        ]
        servers = [stack.enter_context(build.serve(config={"routes": routes})) for build in builds]
        proxies = [Peer(int(it.url.rpartition(":")[2]), it.process.pid) for it in servers]
        series = in_turns(
            *(partial(p99, proxy) for p99 in (_p99, _p99_beside_searches) for proxy in proxies)
        )
    quiet, busy = series[: len(builds)], series[len(builds) :]
    alone, beside = quiet[0].median, busy[0].median
    readings = f"alone {alone * 1e3:.2f}, beside the searches {beside * 1e3:.2f} ms"
    work = f"A provider turn's p99 beside {SEARCHES} abandoned costly searches"
    costs = {"p99 alone": quiet, "p99 beside the searches": busy}
    yield Figure(work, readings, beside / alone, "times its p99 alone", 5, costs=costs)


@contextmanager
def _upstream() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            process.terminate()
            process.join()


def _p99(proxy: Peer) -> float:
    connection, waits = proxy.connect(), []
    headers = {"content-type": "application/json", "weir-session": "bench"}
    for _ in range(TURNS):
        time.sleep(GAP)
        start = time.perf_counter()
        connection.request("POST", "/model/v1/messages", REQUEST, headers)
        body = connection.getresponse().read()
        waits.append(time.perf_counter() - start)
        assert body == ANSWER, body
    return quantiles(waits, n=100)[-1]


def _p99_beside_searches(proxy: Peer) -> float:
    headers, _ = peers.get(proxy.connect(), "/tool")
    target = f"/_weir/continue/{headers['weir-token']}?search={quote(PATTERN)}"
    began, enough = multiprocessing.Event(), multiprocessing.Event()
    callers = multiprocessing.Process(target=_abandon_until, args=(proxy, target, began, enough))
    callers.start()
    began.wait()
    try:
        p99 = _p99(proxy)
    finally:
        enough.set()
        callers.join()
    assert callers.exitcode == 0
    return p99


def _abandon_until(proxy: Peer, target: str, began: Event, enough: Event) -> None:
    while not enough.is_set():
        callers = [socket.create_connection(("127.0.0.1", proxy.port)) for _ in range(SEARCHES)]
        for caller in callers:
            caller.sendall(f"GET {target} HTTP/1.1\r\nhost: localhost\r\n\r\n".encode())
        began.set()
        answered, _, _ = select.select(callers, [], [], PATIENCE)
        assert not answered, "a search was refused, or was not costly"
        for caller in callers:
            caller.close()
        enough.wait(PATIENCE)
