"""The client of PyPI's `mcp` 1."""

from typing import Any

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from clients.driver import ELICITED, SAMPLED, drive, options


async def sample(context: Any, params: Any) -> CreateMessageResult:
    answer = TextContent(type="text", text=SAMPLED)
    return CreateMessageResult(role="assistant", content=answer, model="none")


async def elicit(context: Any, params: Any) -> ElicitResult:
    return ElicitResult(action="accept", content={"answer": ELICITED})


def connect(transport: str, target: Any) -> Any:
    if transport == "stdio":
        return stdio_client(StdioServerParameters(command=target[0], args=target[1:]))
    return sse_client(target) if transport == "sse" else streamable_http_client(target)


async def main() -> None:
    given = options()
    async with (
        connect(given["transport"], given["target"]) as (reader, writer, *_),
        ClientSession(
            reader, writer, sampling_callback=sample, elicitation_callback=elicit
        ) as session,
    ):
        greeting = await session.initialize()
        await drive(
            str(greeting.protocolVersion),
            session.list_tools,
            lambda tool, arguments, progress: session.call_tool(
                tool, arguments, progress_callback=progress
            ),
        )


anyio.run(main)
