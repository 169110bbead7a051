"""nginx as a tool, and each proxy in front of it with one worker, on loopback."""

import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from tempfile import mkdtemp

from support.processes import spawn
from support.weir import Json, Weir


@dataclass(frozen=True)
class Peer:
    port: int
    pid: int

    def url(self, path: str = "") -> str:
        return f"http://127.0.0.1:{self.port}{path}"

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port)


def get(connection: HTTPConnection, path: str) -> tuple[HTTPMessage, bytes]:
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, body
    return response.headers, body


@contextmanager
def tool(root: Path, files: Mapping[str, str]) -> Iterator[Peer]:
    folder = Path(mkdtemp(dir=root))
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    serving = (
        f"root {folder}; sendfile on; open_file_cache max=16;"
        " types { application/json json; text/plain log; }"
    )
    with _nginx(root, "", serving) as peer:
        yield peer


@contextmanager
def nginx(root: Path, upstream: Peer) -> Iterator[Peer]:
    pool = f"upstream tool {{ server 127.0.0.1:{upstream.port}; keepalive 64; }}"
    passing = (
        "location / { proxy_pass http://tool; proxy_http_version 1.1;"
        ' proxy_set_header Connection ""; proxy_max_temp_file_size 0; }'
    )
    with _nginx(root, pool, passing) as peer:
        yield peer


@contextmanager
def haproxy(root: Path, upstream: Peer) -> Iterator[Peer]:
    port, config = _free_port(), Path(mkdtemp(dir=root)) / "haproxy.cfg"
    config.write_text(f"""
global
  nbthread 1
  maxconn 256
listen proxy
  mode http
  http-reuse always
  timeout connect 10s
  timeout client 300s
  timeout server 300s
  bind 127.0.0.1:{port}
  server tool 127.0.0.1:{upstream.port}
""")
    with _listening(["haproxy", "-db", "-f", str(config)], port) as peer:
        yield peer


@contextmanager
def weirs(
    builds: Sequence[Weir],
    upstreams: Mapping[str, Peer],
    policy: Json | None = None,
    kind: str = "http",
) -> Iterator[list[Peer]]:
    """Serves each build in `enforce`. The store is small, so the cost includes eviction."""
    routes = [
        {"name": f"tool{at}", "kind": kind, "prefix": prefix, "upstream": upstream.url()}
        for at, (prefix, upstream) in enumerate(upstreams.items())
    ]
    config = {"routes": routes, "limits": {"store_bytes": "512MiB"}}
    with ExitStack() as stack:
        servers = [
            stack.enter_context(build.serve("--workers", "1", config=config, policy=policy))
            for build in builds
        ]
        yield [Peer(int(server.url.rpartition(":")[2]), server.process.pid) for server in servers]


@contextmanager
def _nginx(root: Path, shared: str, server: str) -> Iterator[Peer]:
    port, folder = _free_port(), Path(mkdtemp(dir=root))
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    (folder / "nginx.conf").write_text(f"""
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off; keepalive_requests 1000000; {shared}
  {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
  server {{ listen 127.0.0.1:{port}; {server} }}
}}
""")
    with _listening(["nginx", "-e", "stderr", "-p", str(folder), "-c", "nginx.conf"], port) as peer:
        yield peer


@contextmanager
def _listening(command: list[str], port: int) -> Iterator[Peer]:
    with spawn(command) as process:
        while not _accepts(port):
            assert process.poll() is None, f"{command[0]} ended before it listened"
            time.sleep(0.01)
        yield Peer(port, process.pid)


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return int(holder.getsockname()[1])
