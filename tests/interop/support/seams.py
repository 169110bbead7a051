"""A route of each kind, and a call through each that returns what the model would read."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from provider_seam.dialects import Turn
from provider_seam.provider import Request, Script, scripted
from support import pages, samples
from support.processes import listening
from support.web import Reply, fetch
from support.weir import Json, Server

MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


class RefusedError(Exception):
    def __init__(self, reply: Reply) -> None:
        super().__init__(f"{reply.status} {reply.text[:300]}")
        self.reply = reply


def echo(request: Request) -> Turn:
    """A model that repeats the results that reached it."""
    return Turn("echo", {"results": request.results})


@contextmanager
def routes(model: Script = echo) -> Iterator[list[Json]]:
    with listening([sys.executable, "-m", "servers.bulk"]) as tool, scripted(model) as provider:
        upstreams = {"http": tool, "mcp": tool, "provider": provider.url}
        yield [
            {"name": kind, "kind": kind, "prefix": f"/{kind}", "upstream": url}
            for kind, url in upstreams.items()
        ]


def accepted(reply: Reply) -> Reply:
    if reply.status != 200:
        raise RefusedError(reply)
    return reply


def http(server: Server, size: int, headers: Json | None = None) -> str:
    return accepted(fetch(server.url, f"/http/log/{size}", headers=headers)).text


def mcp_call(size: int, sse: bool) -> Json:
    params = {"name": "log", "arguments": {"size": size, "sse": sse}}
    return {"jsonrpc": "2.0", "id": uuid4().hex, "method": "tools/call", "params": params}


def mcp(server: Server, size: int, headers: Json | None = None, sse: bool = False) -> str:
    call = mcp_call(size, sse)
    reply = accepted(fetch(server.url, "/mcp", call, {**MCP_HEADERS, **(headers or {})}))
    text = reply.text
    if reply.headers.get_content_type() == "text/event-stream":
        [text] = (line[5:] for line in text.split("\n") if line.startswith("data:"))
    message = json.loads(text)
    if "error" in message:
        raise RefusedError(reply)
    return "".join(block["text"] for block in message["result"]["content"])


def mcp_sse(server: Server, size: int, headers: Json | None = None) -> str:
    return mcp(server, size, headers, sse=True)


def provider(
    server: Server, size: int, headers: Json | None = None, call: str = "", tool: str = "log"
) -> str:
    """The result is new to Weir, unless `call` repeats an id."""
    call = call or uuid4().hex
    function = {"name": tool, "arguments": "{}"}
    messages = [
        {"role": "user", "content": "Why did the job fail?"},
        {
            "role": "assistant",
            "tool_calls": [{"id": call, "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": call, "content": samples.log(size)},
    ]
    turn = {"model": "mock", "messages": messages}
    reply = accepted(fetch(server.url, "/provider/v1/chat/completions", turn, headers))
    [echoed] = reply.json()["choices"][0]["message"]["tool_calls"]
    [result] = json.loads(echoed["function"]["arguments"])["results"]
    return str(result)


def read_on(server: Server, page: str, query: str = "") -> Reply:
    return fetch(server.url, f"/_weir/continue/{pages.token(page)}{query}")


Seam = Callable[[Server, int], str]
ALL: list[Seam] = [http, mcp, mcp_sse, provider]
