"""A tool, and an agent's work that touches every metric."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

from support import pages, samples
from support.weir import CAP, Json, Server


def request(url: str, body: Json | None = None, **headers: str) -> tuple[int, str]:
    data = None if body is None else json.dumps(body).encode()
    sent = Request(url, data, {"Content-Type": "application/json", **headers})
    try:
        response = build_opener(ProxyHandler({})).open(sent)
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


@contextmanager
def log_tool() -> Iterator[str]:
    """Answers every GET with a log that is over the cap."""
    log = samples.log(4 * CAP).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Length", str(len(log)))
            self.end_headers()
            self.wfile.write(log)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def task(server: Server, *, turns: int, success: bool) -> None:
    """Takes turns, reads a log and any next page, makes two mistakes, and reports an outcome."""
    session = uuid4().hex
    url = f"{server.url}/_weir/s/{session}"
    turn = {"model": "mock", "messages": [{"role": "user", "content": "Why did the job fail?"}]}
    for _ in range(turns):
        assert request(f"{url}/model/v1/chat/completions", turn)[0] == 200

    status, log = request(f"{url}/logs/job")
    assert status == 200
    if "[weir:" in log:
        later = f"{server.url}/_weir/continue/{pages.token(log)}"
        assert request(later)[0] == 200
        assert request(f"{later}?lines=some")[0] == 400
    assert request(f"{server.url}/logs/job", Origin="https://foreign.example")[0] == 403

    status, body = request(f"{server.url}/_weir/sessions/{session}/outcome", {"success": success})
    assert status < 300, body
