"""Tools that answer at once."""

from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from servers.conformance.content import AUDIO, IMAGE, embedded

_RICH_SCHEMA: dict[str, Any] = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


def register(server: MCPServer) -> None:
    @server.tool(description="Returns text.")
    def test_simple_text() -> str:
        return "Some text."

    @server.tool(description="Returns an image.")
    def test_image_content() -> CallToolResult:
        return CallToolResult(content=[IMAGE])

    @server.tool(description="Returns a sound.")
    def test_audio_content() -> CallToolResult:
        return CallToolResult(content=[AUDIO])

    @server.tool(description="Returns a resource.")
    def test_embedded_resource() -> CallToolResult:
        return CallToolResult(content=[embedded("test://embedded-resource")])

    @server.tool(description="Returns three kinds of block.")
    def test_multiple_content_types() -> CallToolResult:
        resource = embedded("test://mixed-content-resource")
        return CallToolResult(content=[TextContent(text="Some text."), IMAGE, resource])

    @server.tool(description="Fails.")
    def test_error_handling() -> str:
        raise ToolError("It failed, as it should.")

    @server.tool(description="Has an argument that a header mirrors.")
    def mirrored(zone: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Zone"})]) -> str:
        return zone

    @server.tool(description="Has a schema that no signature can express.")
    def json_schema_2020_12_tool() -> str:
        return "Some text."

    listed = server._tool_manager.get_tool("json_schema_2020_12_tool")
    assert listed
    listed.parameters = _RICH_SCHEMA
