"""Lets a test steer an SDK's client, one JSON line each way. `driver.mts` is its twin."""

import json
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import anyio.to_thread
from pydantic import BaseModel

SAMPLED = "a sampled answer"
ELICITED = "an elicited answer"


def options() -> dict[str, Any]:
    return dict(json.loads(sys.argv[1]))


async def drive(
    protocol: str,
    list_tools: Callable[[], Awaitable[BaseModel]],
    call_tool: Callable[[str, dict[str, Any], Any], Awaitable[BaseModel]],
) -> None:
    _say({"result": protocol})
    while line := await anyio.to_thread.run_sync(sys.stdin.readline):
        order = json.loads(line)
        try:
            if "tool" in order:
                result = await call_tool(order["tool"], order["arguments"], _report)
            else:
                result = await list_tools()
        except Exception as error:
            _say({"error": repr(error)})
        else:
            fields = result.model_dump(mode="json", by_alias=True, exclude_none=True)
            _say({"result": fields})


async def _report(done: float, _total: float | None, _message: str | None) -> None:
    _say({"progress": done})


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)
