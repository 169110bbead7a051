"""`reports stdio|http`: a server whose text is a JSON array, beside a structured copy."""

import json
import sys

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from servers.hosting import host
from support import samples

server = MCPServer("reports", log_level="WARNING")


@server.tool()
def rows() -> CallToolResult:
    found = [{"id": n, "title": f"Report number {n}"} for n in range(5000)]
    text = TextContent(type="text", text=json.dumps(found))
    return CallToolResult(content=[text], structured_content={"result": found})


@server.tool(structured_output=False)
def log() -> str:
    return samples.log(500_000)


@server.tool(structured_output=False)
def status() -> str:
    return "All is well."


if __name__ == "__main__":
    if sys.argv[1] == "http":
        anyio.run(host, server.streamable_http_app(), "/mcp")
    else:
        server.run()
