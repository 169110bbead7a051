"""A server written with the Python SDK, over every transport."""

import json
import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pytest

from clients.driver import ELICITED, SAMPLED
from mcp_seam import commands
from mcp_seam.routes import through
from mcp_seam.sdks import HANDSHAKE_SDKS, SDKS, Client
from servers.orders import ORDERS
from support import pages
from support.processes import listening
from support.weir import Weir


@pytest.fixture(scope="module")
def prefixed_sse_url(weir: Weir) -> Iterator[str]:
    """The server names its endpoint from the root, so it works only if Weir adds the prefix."""
    with listening(commands.orders("sse")) as url:
        upstream = url.removesuffix("/sse")
        route = {"name": "old", "kind": "mcp", "prefix": "/old", "upstream": upstream}
        with weir.serve(config={"routes": [route]}) as proxy:
            yield f"{proxy.url}/old/sse"


@pytest.fixture(
    scope="module",
    params=[*product(SDKS, ["stdio", "http"]), *product(HANDSHAKE_SDKS, ["sse"])],
    ids=lambda case: "{}-{}".format(*case),
)
def client(request: pytest.FixtureRequest, weir: Weir, orders_url: str) -> Iterator[Client]:
    sdk, transport = request.param
    if transport == "sse":
        with sdk.connect(request.getfixturevalue("prefixed_sse_url")) as client:
            yield client
        return
    server = orders_url if transport == "http" else commands.orders("stdio")
    with through(weir, server) as target, sdk.connect(target) as client:
        yield client


def test_the_list_gains_read_more_and_loses_output_schemas(client: Client) -> None:
    tools = client.tools()
    assert tools["read_more"]["annotations"]["readOnlyHint"]
    assert "outputSchema" not in tools["list_orders"]


def test_typed_rows_page_back_to_the_whole(client: Client) -> None:
    rows, notice = pages.items(client.page("list_orders"))
    assert (len(rows), notice["total"]) == (100, 500)
    while notice["more"]:
        more, notice = pages.items(client.page("read_more", token=notice["token"]))
        rows += more
    assert rows == [order.model_dump() for order in ORDERS]


def test_typed_rows_answer_queries(client: Client) -> None:
    token = pages.token(client.page("list_orders"))

    found = client.page("read_more", token=token, search="Zoë 417", fields="id,total")
    assert pages.items(found)[0] == [{"id": 417, "total": 417.25}]

    counts = json.loads(client.page("read_more", token=token, count_by="state"))
    assert (counts["paid"], counts["late"]) == (400, 100)


def test_a_bad_token_is_a_result_that_the_model_sees(client: Client) -> None:
    result = client.call("read_more", token="w1_unknown")
    assert result["isError"]
    assert "invalid_token" in result["content"][0]["text"]


def test_progress_arrives_while_the_tool_runs(client: Client, tmp_path: Path) -> None:
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    result = client.call("read_pipe", lambda: pipe.write_text("progress seen"), path=str(pipe))
    assert result["content"][0]["text"] == "progress seen"


def test_sampling_and_elicitation_pass(client: Client) -> None:
    assert client.page("consult").startswith(f"{SAMPLED} and {ELICITED}\n")
