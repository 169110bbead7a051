"""What the Python SDK's server means for the user reaches a client whole."""

from typing import Literal

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import TextContent, TextResourceContents

from mcp_seam import commands
from servers import charts
from support.weir import CAP, Weir


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_apps_page_and_a_users_block_pass(weir: Weir, mode: Literal["legacy", "auto"]) -> None:
    assert min(len(charts.HTML), len(charts.DRAWING)) > CAP
    program, *args = weir.command("mcp", "--", *commands.charts("stdio"))

    async def use() -> None:
        async with Client(StdioServerParameters(command=program, args=args), mode=mode) as client:
            [page] = (await client.read_resource(charts.APP)).contents
            assert isinstance(page, TextResourceContents)
            assert (page.text, page.mime_type) == (charts.HTML, "text/html;profile=mcp-app")
            blocks = (await client.call_tool("chart", {})).content
            texts = [block.text for block in blocks if isinstance(block, TextContent)]
            assert texts == [charts.DRAWING, charts.SUMMARY]

    anyio.run(use)
