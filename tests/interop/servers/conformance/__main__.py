"""A server with the fixtures that the MCP conformance suite asks for by name."""

import anyio
from mcp.server.mcpserver import MCPServer

from servers.conformance import callbacks, catalog, results, rounds
from servers.conformance.events import MemoryEventStore
from servers.hosting import host

server = MCPServer("fixtures", version="1.0.0", log_level="CRITICAL")
for module in (results, callbacks, rounds, catalog):
    module.register(server)

app = server.streamable_http_app(event_store=MemoryEventStore(), retry_interval=100)
anyio.run(host, app, "/mcp")
