"""`fastmcp_proxy.py CAP COMMAND...`: FastMCP's proxy, limiting the results of a stdio server."""

import sys

from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
from fastmcp.server.middleware.response_limiting import ResponseLimitingMiddleware

cap, command, *args = sys.argv[1:]
proxy = create_proxy(StdioTransport(command, args))
proxy.add_middleware(ResponseLimitingMiddleware(max_size=int(cap)))
proxy.run(show_banner=False)
