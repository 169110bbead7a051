"""Puts Weir in front of an MCP server, as a user would for its transport."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp_seam.sdks import Target
from support.weir import Json, Weir


@contextmanager
def through(weir: Weir, server: Target, policy: Json | None = None) -> Iterator[Target]:
    if isinstance(server, list):
        yield weir.command("mcp", "--", *server, policy=policy)
        return
    route = {"name": "tools", "kind": "mcp", "prefix": "/tools", "upstream": server}
    with weir.serve(config={"routes": [route]}, policy=policy) as proxy:
        yield f"{proxy.url}/tools"
