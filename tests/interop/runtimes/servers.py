"""A local and a remote MCP server for a runtime, and what the model must see of their results."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager

from provider_seam.dialects import Turn
from runtimes.agent import Agent
from runtimes.model import Step
from support import pages, samples
from support.paths import PYTHON, SUITE
from support.processes import listening

LOCAL = ["env", f"PYTHONPATH={SUITE}", PYTHON, "-m", "servers.reports", "stdio"]


def remote() -> AbstractContextManager[str]:
    return listening([PYTHON, "-m", "servers.reports", "http"])


def tool_name(agent: Agent, server: str, tool: str) -> str:
    """The name under which the runtime offers a server's tool to its model."""
    forms = {"claude": "mcp__{}__{}", "gemini": "mcp_{}_{}", "opencode": "{}_{}"}
    return forms[agent.name].format(server, tool)


def steps(name: Callable[[str, str], str]) -> list[Step]:
    """`name` gives the runtime's name for a tool of the server `local` or `remote`."""
    return [
        Turn(name("local", "rows"), {}),
        lambda seen: Turn(name("local", "read_more"), {"token": pages.token(seen[0])}),
        Turn(name("local", "status"), {}),
        Turn(name("remote", "log"), {}),
        Turn(name("remote", "rows"), {}),
    ]


def assert_paged_once(agent: Agent, results: list[str], limit: int) -> None:
    rows, more, status, log, remote_rows = results
    for result in (rows, more, remote_rows):
        [line] = (line for line in result.splitlines() if line.startswith(("[", "{")))
        # Claude Code shows a server's structured copy, which is an object around the rows.
        page = json.loads(line)
        shown, notice = (page["result"], page["_weir"]) if line[0] == "{" else pages.items(line)
        assert shown[0]["id"] < 5000 == notice["total"]
    assert "All is well." in status
    assert samples.FAILURE in log
    assert max(len(it.encode()) for it in results) <= limit
    stats = json.loads(agent.weir("stats", "--json"))
    assert (stats["results"], stats["cut"], stats["continuation_calls"]) == (4, 3, 1)
