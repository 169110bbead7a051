"""`/_weir/mcp` continues a result that was cut on an `http` route."""

from collections.abc import Iterator
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from mcp_seam.sdks import SDKS, Sdk
from support import pages, samples
from support.weir import Server, Weir

LOG = samples.log(256 * 1024)


@pytest.fixture(scope="module")
def proxy(weir: Weir, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    root = tmp_path_factory.mktemp("site")
    (root / "log.txt").write_text(LOG, encoding="utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=str(root))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        with weir.serve("--upstream", f"http://127.0.0.1:{site.server_port}") as proxy:
            yield proxy
        site.shutdown()


@pytest.mark.parametrize("sdk", SDKS, ids=str)
def test_read_more_takes_a_token_from_another_seam(sdk: Sdk, proxy: Server) -> None:
    connection = HTTPConnection(proxy.url.removeprefix("http://"))
    connection.request("GET", "/log.txt")
    token = pages.token(connection.getresponse().read().decode())
    connection.close()

    with sdk.connect(f"{proxy.url}/_weir/mcp") as client:
        assert "read_more" in client.tools()
        assert samples.ASIDE in client.page("read_more", token=token, search="cache key")
        read = pages.content(client.page("read_more", token=token))

    assert len(read) > 10_000
    assert read == LOG[: len(read)]
