"""`orders stdio|http|sse`: an ordinary server, written with the Python SDK."""

import sys
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.types import CreateMessageResult, SamplingMessage, TextContent
from pydantic import BaseModel, Field

from servers.hosting import host

server = MCPServer("orders", log_level="WARNING")


class Order(BaseModel):
    id: int
    customer: str
    state: str
    total: float


class Receipt(BaseModel):
    limit: int
    header: str | None


class Reply(BaseModel):
    answer: str


ORDERS = [
    Order(id=n, customer=f"Zoë {n:03}", state="paid" if n % 5 else "late", total=n + 0.25)
    for n in range(500)
]


@server.tool()
def list_orders() -> list[Order]:
    return ORDERS


@server.tool()
def echo_limit(
    limit: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Page-Size"})], context: Context
) -> Receipt:
    return Receipt(limit=limit, header=(context.headers or {}).get("mcp-param-page-size"))


@server.tool()
async def read_pipe(path: str, context: Context) -> str:
    """Reports progress, and then cannot finish until someone writes to the named pipe."""
    await context.report_progress(1, 2)
    return await anyio.Path(path).read_text()


def ask_model() -> Sample:
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Which order?"))
    return Sample([question], max_tokens=20)


def ask_user() -> Elicit[Reply]:
    return Elicit("Which order?", Reply)


@server.tool()
def consult(
    model: Annotated[CreateMessageResult, Resolve(ask_model)],
    user: Annotated[Reply, Resolve(ask_user)],
) -> str:
    """Answers at length, so that the result which ends the exchange has to be cut."""
    assert isinstance(model.content, TextContent)
    return f"{model.content.text} and {user.answer}\n" * 2000


if __name__ == "__main__":
    match sys.argv[1]:
        case "http":
            anyio.run(host, server.streamable_http_app(), "/mcp")
        case "sse":
            anyio.run(host, server.sse_app(), "/sse")
        case _:
            server.run()
