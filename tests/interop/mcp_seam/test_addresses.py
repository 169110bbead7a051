"""The ways to write the URL of the Python SDK's server, in a route and in a client."""

from collections.abc import Iterator

import pytest

from mcp_seam import commands
from mcp_seam.sdks import HANDSHAKE_SDKS, STATELESS_SDKS, Sdk
from support import pages
from support.processes import listening
from support.weir import Weir


@pytest.fixture(scope="module")
def url(weir: Weir, orders_url: str) -> Iterator[str]:
    with listening(commands.orders("sse")) as sse_url:
        upstreams = {"/": orders_url, "/a": orders_url, "/b/": f"{orders_url}/", "/sse": sse_url}
        routes = [
            {"name": f"r{n}", "kind": "mcp", "prefix": prefix, "upstream": upstream}
            for n, (prefix, upstream) in enumerate(upstreams.items())
        ]
        with weir.serve(config={"routes": routes}) as proxy:
            yield proxy.url


def assert_reads_on(sdk: Sdk, url: str) -> None:
    with sdk.connect(url) as client:
        token = pages.token(client.page("list_orders"))
        assert pages.items(client.page("read_more", token=token))[0][0]["id"] == 100


@pytest.mark.parametrize("sdk", [HANDSHAKE_SDKS[2], STATELESS_SDKS[1]], ids=str)
@pytest.mark.parametrize("path", ["/", "/mcp", "/a", "/a/", "/b", "/b/mcp/"])
def test_streamable_http(sdk: Sdk, url: str, path: str) -> None:
    assert_reads_on(sdk, url + path)


@pytest.mark.parametrize("path", ["/sse", "/sse/sse"])
def test_an_upstream_that_is_the_older_transports_stream(url: str, path: str) -> None:
    assert_reads_on(HANDSHAKE_SDKS[2], url + path)
