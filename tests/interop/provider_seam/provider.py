"""A loopback provider that follows a script, and keeps the requests that reach it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit

from provider_seam.dialects import BY_PATH_END, Dialect, Json, Turn
from support.mock_server import serving


@dataclass(frozen=True)
class Request:
    dialect: Dialect
    body: str
    path: str
    headers: Message

    @property
    def history(self) -> str:
        """The conversation as it was on the wire, less the bracket that closes it."""
        key = re.search(rf'"{self.dialect.history}":\s*(?=\[)', self.body)
        assert key
        _, end = json.JSONDecoder().raw_decode(self.body, key.end())
        return self.body[key.end() : end - 1]

    @property
    def results(self) -> list[Any]:
        return self.dialect.results(json.loads(self.body)[self.dialect.history])


Script = Callable[[Request], Turn]


@dataclass
class Provider:
    url: str = ""
    requests: list[Request] = field(default_factory=list)


def _event(data: Json | str) -> str:
    if isinstance(data, str):
        return f"data: {data}\n\n"
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


@contextmanager
def scripted(script: Script) -> Iterator[Provider]:
    provider = Provider()
    in_background: dict[str, Json] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            path = urlsplit(self.path).path
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            dialect = next((one for end, one in BY_PATH_END.items() if path.endswith(end)), None)
            if not dialect:
                self.send_error(404)
                return
            request = Request(dialect, sent, self.path, self.headers)
            provider.requests.append(request)
            turn, key = script(request), str(len(provider.requests))

            body = json.loads(request.body)
            if body.get("background"):
                answer = dialect.plain(turn, key)
                in_background[answer["id"]] = answer
                self.reply("application/json", json.dumps({"id": answer["id"], "status": "queued"}))
            elif body.get("stream") or ":stream" in path:
                self.reply("text/event-stream", *map(_event, dialect.stream(turn, key, body)))
            else:
                self.reply("application/json", json.dumps(dialect.plain(turn, key)))

        def do_GET(self) -> None:
            if answer := in_background.get(urlsplit(self.path).path.rpartition("/")[2]):
                self.reply("application/json", json.dumps(answer))
            else:
                self.send_error(501)

        def reply(self, content_type: str, *pieces: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece.encode())

    with listening(provider, Handler):
        yield provider


@contextmanager
def listening(provider: Provider, handler: type[BaseHTTPRequestHandler]) -> Iterator[None]:
    """Serves `handler` on a free port, which becomes the URL of `provider`."""
    with serving(handler) as port:
        provider.url = f"http://127.0.0.1:{port}"
        yield
