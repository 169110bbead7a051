"""A contract on an argument that the stateless revision mirrors in a header."""

import json

import pytest

from mcp_seam.routes import through
from mcp_seam.sdks import STATELESS_SDKS, Sdk
from support.weir import Weir, policy

CONTRACT = {
    "tool": "echo_limit",
    "argument": "/limit",
    "dimension": "items",
    "minimum": 1,
    "maximum": 10,
    "safe_to_reduce": True,
}


@pytest.mark.parametrize("sdk", STATELESS_SDKS, ids=str)
def test_the_header_is_lowered_with_the_argument(sdk: Sdk, weir: Weir, orders_url: str) -> None:
    with (
        through(weir, orders_url, policy(contracts=[CONTRACT])) as target,
        sdk.connect(target) as client,
    ):
        client.tools()
        within = client.call("echo_limit", limit=7)
        lowered = json.loads(client.page("echo_limit", limit=500))

    assert within["structuredContent"] == {"limit": 7, "header": "7"}
    assert (lowered["limit"], lowered["header"]) == (10, "10")
    assert "500" in lowered["_weir"]["note"]
