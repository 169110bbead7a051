"""Puts a server on a free loopback port."""

import socket

import uvicorn
from starlette.types import ASGIApp


async def host(app: ASGIApp, path: str) -> None:
    # Connections queue from here on, so the URL can be announced before the server runs.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}{path}", flush=True)
        await uvicorn.Server(uvicorn.Config(app, log_level="warning")).serve([listener])
