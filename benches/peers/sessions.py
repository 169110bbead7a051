"""What crowds cost: sub-agents in a queue, sessions in a listing, and streams at the meter."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from threading import Barrier, Semaphore, Thread
from typing import Any
from urllib.parse import urlsplit

from measure import Figure, cpu_per_call, in_turns

from support.valkey import valkey
from support.weir import Json, Server, Weir, policy

SLOTS = 3
FEW, MANY = 10, 250
WAIT_SECONDS = 5
LEDGERS = 1500
STREAMS, STREAM_MIB, IN_FLIGHT_MIB = 8, 16, 8

TURN = json.dumps(
    {
        "model": "claude-sonnet-4-5",
        "max_tokens": 100,
        "messages": [{"role": "user", "content": "Find the callers of parse()."}],
    }
)
ANSWER = json.dumps(
    {
        "content": [{"type": "text", "text": "There are none."}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 20, "output_tokens": 5},
    }
).encode()


def queue(builds: list[Weir]) -> Iterator[Figure]:
    yield _drain_figure(builds[0], "the embedded store", {})
    with valkey(builds[0].root) as store:
        yield _drain_figure(builds[0], "Valkey", store.settings())


def listing(builds: list[Weir]) -> Iterator[Figure]:
    yield _listing_figure(builds[0], "the embedded store", {})
    with valkey(builds[0].root) as store:
        yield _listing_figure(builds[0], "Valkey", store.settings())


def streams(builds: list[Weir]) -> Iterator[Figure]:
    yield _streams_figure(builds[0], "JSON arrays", "application/json", b"[", b"]")
    yield _streams_figure(builds[0], "single events", "text/event-stream", b"data: ", b"\n\n")


def _drain_figure(weir: Weir, store: str, settings: Json) -> Figure:
    answers = Semaphore(0)

    def answer(handler: BaseHTTPRequestHandler) -> None:
        answers.acquire()
        _begin(handler, "application/json", len(ANSWER))
        handler.wfile.write(ANSWER)

    rules = policy(delegation={"max_concurrent": SLOTS, "timeout": 600})
    with (
        _provider(answer) as routes,
        weir.serve(config={**routes, **settings}, policy=rules) as server,
    ):

        def drain(queued: int) -> float:
            # Short queues are repeated, so that every reading covers as many sub-agents.
            return sum(once(queued) for _ in range(MANY // queued)) / (MANY // queued)

        def once(queued: int) -> float:
            clients = _enqueue(server, queued)
            return cpu_per_call(server.process.pid, partial(_finish, clients, answers))

        def idle() -> float:
            return cpu_per_call(server.process.pid, _wait)

        few, many = in_turns(partial(drain, FEW), partial(drain, MANY))
        alone = idle()
        clients = _enqueue(server, MANY)
        waiting = idle()
        _finish(clients, answers)
    ratio = median(long / short for short, long in zip(few.rounds, many.rounds, strict=True))
    readings = (
        f"{many.median * 1e3:.2f} ms of CPU for each, and {few.median * 1e3:.2f} ms in a queue of"
        f" {FEW}; {waiting:.2%} of a core while they wait, and {alone:.2%} with no request"
    )
    return Figure(f"Draining {MANY} queued sub-agents, on {store}", readings, ratio, "times", 2)


def _enqueue(server: Server, queued: int) -> list[HTTPConnection]:
    """Fills a new session's slots and its queue."""
    session = uuid.uuid4().hex
    clients = [_connect(server) for _ in range(SLOTS + queued)]
    for client in clients:
        headers = {"weir-session": session, "weir-agent": uuid.uuid4().hex[:16]}
        client.request("POST", "/v1/messages", TURN, headers)
    while True:
        team = _ask(server, "GET", f"/_weir/sessions/{session}/agents")
        if sum(agent["queued"] for agent in team.get("agents", [])) == queued:
            return clients
        time.sleep(0.01)


def _finish(clients: list[HTTPConnection], answers: Semaphore) -> int:
    answers.release(len(clients))
    for client in clients:
        response = client.getresponse()
        assert (response.status, response.read()) == (200, ANSWER)
        client.close()
    return len(clients)


def _wait() -> int:
    time.sleep(WAIT_SECONDS)
    return WAIT_SECONDS


def _listing_figure(weir: Weir, store: str, settings: Json) -> Figure:
    ledger = json.dumps({"state": "x" * 60_000})
    with _provider(print) as routes, weir.serve(config={**routes, **settings}) as server:
        for number in range(LEDGERS):
            _ask(server, "PUT", f"/_weir/sessions/{number}/ledger", ledger)
        before = _mebibytes(server, "VmHWM")
        assert len(_ask(server, "GET", "/_weir/sessions")) == LEDGERS
        after = _mebibytes(server, "VmHWM")
    work = f"Listing {LEDGERS} sessions with ledgers of 60 kB, on {store}"
    readings = f"peak memory {before:.1f} MiB before, {after:.1f} MiB after"
    return Figure(work, readings, after - before, "MiB more", 8)


def _streams_figure(weir: Weir, name: str, media_type: str, start: bytes, end: bytes) -> Figure:
    start += b'{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"'
    end = b'"}]}}]}' + end
    text, relayed, measured = b"x" * (STREAM_MIB << 20), Barrier(STREAMS + 1), Barrier(STREAMS + 1)

    def answer(handler: BaseHTTPRequestHandler) -> None:
        _begin(handler, media_type, len(start) + len(text) + len(end))
        handler.wfile.writelines([start, text])
        measured.wait(120)
        handler.wfile.write(end)

    def read(server: Server) -> bytes:
        client = _connect(server)
        client.request("POST", "/v1beta/models/gemini:streamGenerateContent", "{}")
        response = client.getresponse()
        response.read(len(start) + len(text))
        relayed.wait(120)
        return response.read()

    limits = {"limits": {"in_flight_bytes": f"{IN_FLIGHT_MIB}MiB"}}
    with (
        _provider(answer) as routes,
        weir.serve(config={**routes, **limits}) as server,
        ThreadPoolExecutor(STREAMS) as pool,
    ):
        before = _mebibytes(server, "RssAnon")
        ends = pool.map(read, [server] * STREAMS)
        relayed.wait(120)
        during = _mebibytes(server, "RssAnon")
        measured.wait(120)
        assert list(ends) == [end] * STREAMS
    work = f"{STREAMS} open streams, as {name} of {STREAM_MIB} MiB, in {IN_FLIGHT_MIB} MiB"
    readings = f"anonymous memory {before:.1f} MiB before, {during:.1f} MiB with all open"
    return Figure(work, readings, during - before, "MiB more", STREAMS * STREAM_MIB / 3)


@contextmanager
def _provider(answer: Callable[[BaseHTTPRequestHandler], None]) -> Iterator[Json]:
    """Serves a mock provider, and yields the config of a route to it."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            answer(self)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {"routes": [{"name": "model", "prefix": "/", "kind": "provider", "upstream": url}]}
        server.shutdown()


def _begin(handler: BaseHTTPRequestHandler, media_type: str, length: int) -> None:
    handler.send_response_only(200)
    handler.send_header("content-type", media_type)
    handler.send_header("content-length", str(length))
    handler.end_headers()


def _connect(server: Server) -> HTTPConnection:
    return HTTPConnection(urlsplit(server.url).netloc, timeout=120)


def _ask(server: Server, method: str, path: str, body: str | None = None) -> Any:
    client = _connect(server)
    client.request(method, path, body)
    answer = json.load(client.getresponse())
    client.close()
    return answer


def _mebibytes(server: Server, field: str) -> float:
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024
