"""Resources, prompts and the requests around them."""

import json
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.prompts.base import UserMessage
from mcp.types import Completion, EmptyResult, RequestParams

from servers.conformance.content import IMAGE, PNG, embedded


async def _acknowledge(_context: Any, _params: RequestParams) -> EmptyResult:
    return EmptyResult()


async def _complete(_reference: Any, _argument: Any, _context: Any) -> Completion:
    return Completion(values=["one", "two"])


def register(server: MCPServer) -> None:
    @server.resource("test://static-text", description="Text.", mime_type="text/plain")
    def text() -> str:
        return "Some text."

    @server.resource("test://static-binary", description="An image.", mime_type="image/png")
    def binary() -> bytes:
        return PNG

    @server.resource("test://template/{id}/data", description="A record.")
    def record(id: str) -> str:
        return json.dumps({"id": id})

    @server.prompt(description="Has no arguments.")
    def test_simple_prompt() -> str:
        return "Say something."

    @server.prompt(description="Has two arguments.")
    def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
        return f"Compare {arg1} with {arg2}."

    @server.prompt(description="Holds a resource.")
    def test_prompt_with_embedded_resource(resourceUri: str) -> list[UserMessage]:
        return [UserMessage(embedded(resourceUri)), UserMessage("Summarise it.")]

    @server.prompt(description="Holds an image.")
    def test_prompt_with_image() -> list[UserMessage]:
        return [UserMessage(IMAGE), UserMessage("Describe it.")]

    server.completion()(_complete)  # type: ignore[no-untyped-call]

    # The high-level server has no public way to take these requests of the handshake revisions.
    for method in ("logging/setLevel", "resources/subscribe", "resources/unsubscribe"):
        server._lowlevel_server.add_request_handler(method, RequestParams, _acknowledge)
