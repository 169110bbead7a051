"""One HTTP request on a connection of its own, with no retry and no proxy."""

import json
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPMessage
from typing import Any
from urllib.parse import urlsplit

from support.weir import Json, Server

BROKEN = (OSError, HTTPException)
"""What a request raises if no whole answer comes."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


def connect(url: str, timeout: float = 240) -> HTTPConnection:
    return HTTPConnection(urlsplit(url).netloc, timeout=timeout)


def send(
    connection: HTTPConnection, path: str, body: Json | None = None, headers: Json | None = None
) -> None:
    if body is None:
        connection.request("GET", path, headers=headers or {})
    else:
        typed = {"Content-Type": "application/json", **(headers or {})}
        connection.request("POST", path, json.dumps(body).encode(), typed)


def fetch(url: str, path: str, body: Json | None = None, headers: Json | None = None) -> Reply:
    with closing(connect(url)) as connection:
        send(connection, path, body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def ready(server: Server) -> bool:
    return fetch(server.ops_url, "/readyz").status == 200


def metric(server: Server, name: str) -> float:
    """A metric's value, summed over all its labels."""
    lines = fetch(server.ops_url, "/metrics").text.splitlines()
    samples = [line for line in lines if line.startswith((f"{name} ", f"{name}{{"))]
    assert samples, f"no metric {name}"
    return sum(float(line.split()[-1]) for line in samples)
