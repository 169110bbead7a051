"""Tools that send the client something before their result."""

from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import SamplingMessage, TextContent

from servers.conformance.forms import CHOICES, DEFAULTS, form


async def _elicit(context: Context, message: str, schema: dict[str, Any]) -> str:
    reply = await context.session.elicit_form(message, schema, context.request_id)
    return f"{reply.action}: {reply.content}"


def register(server: MCPServer) -> None:
    @server.tool(name="test_logging_tool", description="Logs three lines.")
    @server.tool(description="Logs three lines.")
    async def test_tool_with_logging(context: Context) -> str:
        for line in ("one", "two", "three"):
            await context.info(line)
        return "Logged."

    @server.tool(description="Reports its progress.")
    async def test_tool_with_progress(context: Context) -> str:
        for done in (0, 50, 100):
            await context.report_progress(done, 100)
        return "Done."

    @server.tool(description="Asks the model.")
    async def test_sampling(prompt: str, context: Context) -> str:
        reply = await context.session.create_message(
            [SamplingMessage(role="user", content=TextContent(text=prompt))],
            max_tokens=100,
            related_request_id=context.request_id,
        )
        return str(reply.content)

    @server.tool(description="Asks the user.")
    async def test_elicitation(message: str, context: Context) -> str:
        return await _elicit(context, message, form(username="string", email="string"))

    @server.tool(description="Asks the user, with defaults.")
    async def test_elicitation_sep1034_defaults(context: Context) -> str:
        return await _elicit(context, "Are these right?", DEFAULTS)

    @server.tool(description="Asks the user to choose.")
    async def test_elicitation_sep1330_enums(context: Context) -> str:
        return await _elicit(context, "Which ones?", CHOICES)

    @server.tool(description="Answers on a resumed stream.")
    async def test_reconnection(context: Context) -> str:
        await context.close_sse_stream()
        return "Resumed."

    @server.tool(description="Announces a change of tools.")
    async def test_trigger_tool_change(context: Context) -> str:
        await context.notify_tools_changed()
        return "Announced."

    @server.tool(description="Announces a change of prompts.")
    async def test_trigger_prompt_change(context: Context) -> str:
        await context.notify_prompts_changed()
        return "Announced."
