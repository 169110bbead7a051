"""The client of PyPI's `mcp` 2."""

from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.types import CreateMessageResult, ElicitResult, TextContent

from clients.driver import ELICITED, SAMPLED, drive, options


async def sample(context: Any, params: Any) -> CreateMessageResult:
    answer = TextContent(type="text", text=SAMPLED)
    return CreateMessageResult(role="assistant", content=answer, model="none")


async def elicit(context: Any, params: Any) -> ElicitResult:
    return ElicitResult(action="accept", content={"answer": ELICITED})


def server(transport: str, target: Any) -> Any:
    if transport == "stdio":
        return StdioServerParameters(command=target[0], args=target[1:])
    return sse_client(target) if transport == "sse" else target


async def main() -> None:
    given = options()
    async with Client(
        server(given["transport"], given["target"]),
        mode="auto" if given["stateless"] else "legacy",
        sampling_callback=sample,
        elicitation_callback=elicit,
    ) as client:
        await drive(
            client.protocol_version,
            client.list_tools,
            lambda tool, arguments, progress: client.call_tool(
                tool, arguments, progress_callback=progress
            ),
        )


anyio.run(main)
