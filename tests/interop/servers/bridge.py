"""`bridge stdio|http COMMAND...`: offers a stdio server's tools in both protocol generations."""

import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult

from servers.hosting import host


async def main(transport: str, command: list[str]) -> None:
    child = StdioServerParameters(command=command[0], args=command[1:])
    async with Client(child, mode="legacy", validate_tool_results=False) as client:

        async def list_tools(_context: Any, _params: Any) -> ListToolsResult:
            return ListToolsResult(tools=(await client.list_tools()).tools)

        async def call_tool(_context: Any, params: CallToolRequestParams) -> CallToolResult:
            return await client.call_tool(params.name, params.arguments)

        server = Server("bridge", on_list_tools=list_tools, on_call_tool=call_tool)
        if transport == "http":
            await host(server.streamable_http_app(), "/mcp")
        else:
            async with stdio_server() as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main, sys.argv[1], sys.argv[2:])
