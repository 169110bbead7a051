"""Upstreams behind tinyproxy, which asks for a password."""

import ssl
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from servers import bulk
from support import pages, samples, web
from support.processes import await_line, spawn
from support.tls import certify
from support.valkey import free_port
from support.weir import CAP, Weir

SIZE = 200_000


@dataclass(frozen=True)
class Network:
    proxy: str
    certificate: str
    secure: str
    plain: str


@contextmanager
def tool(tls: ssl.SSLContext | None) -> Iterator[int]:
    with ThreadingHTTPServer(("127.0.0.1", 0), bulk.Handler) as server:
        # Only the proxy connects from this address, so an answer proves that it carried the call.
        server.verify_request = lambda _, client: client[0] == "127.0.0.2"  # type: ignore[method-assign,assignment]
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def network(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Network]:
    directory, port = tmp_path_factory.mktemp("network"), free_port()
    certificate, key = certify(directory, "tool")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with tool(tls) as secure, tool(None) as plain:
        settings = directory / "tinyproxy.conf"
        settings.write_text(
            f"Port {port}\nListen 127.0.0.1\nBind 127.0.0.2\nBasicAuth weir hunter2\n"
            f"ConnectPort {secure}\nTimeout 60\nLogLevel Info\n"
        )
        with spawn(["tinyproxy", "-d", "-c", str(settings)], stdout=subprocess.PIPE) as process:
            await_line(process.stdout, lambda line: "Accepting connections" in line)
            yield Network(
                f"http://weir:hunter2@127.0.0.1:{port}",
                certificate,
                f"https://127.0.0.1:{secure}",
                f"http://127.0.0.1:{plain}",
            )


@pytest.mark.parametrize("upstream", ["secure", "plain"])
def test_a_result_is_carried_cut_and_paged(weir: Weir, network: Network, upstream: str) -> None:
    route = {"upstream": getattr(network, upstream), "ca_file": network.certificate}
    routes = [
        {"name": "far", "prefix": "/far", **route},
        {"name": "direct", "prefix": "/direct", "proxy": "none", **route},
        {"name": "wrong", "prefix": "/wrong", "proxy": network.proxy.replace("2@", "3@"), **route},
    ]
    with weir.serve(config={"routes": routes, "proxy": network.proxy}) as server:
        first = web.fetch(server.url, f"/far/log/{SIZE}")
        assert (first.status, len(first.body) <= CAP) == (200, True)
        found = web.fetch(server.url, f"/_weir/continue/{pages.token(first.text)}?search=c0ffee")
        assert samples.ASIDE in found.text

        assert web.fetch(server.url, f"/direct/log/{SIZE}").status == 502
        assert web.fetch(server.url, f"/wrong/log/{SIZE}").status != 200


def test_the_environment_is_followed_with_its_exceptions(weir: Weir, network: Network) -> None:
    env = {"HTTPS_PROXY": network.proxy, "SSL_CERT_FILE": network.certificate}
    for exceptions, status in [("example.com", 200), ("example.com,127.0.0.0/8", 502)]:
        behind = replace(weir, env={**env, "NO_PROXY": exceptions})
        with behind.serve("--upstream", network.secure, "--proxy", "env") as server:
            assert web.fetch(server.url, "/rows/3").status == status


def test_an_agent_under_weir_run_reaches_its_provider(
    weir: Weir, network: Network, tmp_path: Path
) -> None:
    agent = tmp_path / "agent.py"
    agent.write_text(
        "import os, urllib.request\n"
        "url = os.environ['ANTHROPIC_BASE_URL'] + '/rows/1'\n"
        "print(urllib.request.urlopen(url).read().decode())"
    )
    command = weir.command("run", "--upstream", network.secure, "--", sys.executable, str(agent))
    env = dict.fromkeys(["HTTPS_PROXY", "HTTP_PROXY"], network.proxy)
    with spawn(
        command, {**env, "SSL_CERT_FILE": network.certificate}, stdout=subprocess.PIPE
    ) as run:
        assert run.communicate(timeout=30)[0].strip() == bulk.rows(1).decode()
