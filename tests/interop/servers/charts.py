"""`charts stdio|http|sessionless`: a server with content for the user, and an MCP App."""

import json
import sys

import anyio
from mcp.server.apps import Apps
from mcp.server.mcpserver import MCPServer
from mcp.types import Annotations, CallToolResult, TextContent

from servers.hosting import host

APP = "ui://charts/app.html"
HTML = "<!doctype html>\n" + "".join(f"<p>Point {n}</p>\n" for n in range(3000))
DRAWING = "".join(f"{n:5} {'#' * (n % 40)}\n" for n in range(1000))
SUMMARY = "Sales rose by a tenth."

apps = Apps()
apps.add_html_resource(APP, HTML)


@apps.tool(resource_uri=APP)
def chart() -> CallToolResult:
    drawing = TextContent(type="text", text=DRAWING, annotations=Annotations(audience=["user"]))
    return CallToolResult(content=[drawing, TextContent(type="text", text=SUMMARY)])


server = MCPServer("charts", log_level="WARNING", extensions=[apps])


@server.tool(structured_output=False)
def points() -> str:
    return json.dumps({"unit": "EUR", "points": [{"x": n, "y": n * n} for n in range(5000)]})


if __name__ == "__main__":
    if sys.argv[1] == "stdio":
        server.run()
    else:
        app = server.streamable_http_app(stateless_http=sys.argv[1] == "sessionless")
        anyio.run(host, app, "/mcp")
