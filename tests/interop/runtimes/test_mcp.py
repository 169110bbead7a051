"""What runtimes make of an MCP result, with nothing of Weir's but the `mcp` seam."""

import json
from collections.abc import Iterator

import pytest

from mcp_seam import commands
from mcp_seam.routes import through
from mcp_seam.sdks import Target
from provider_seam.dialects import Turn
from runtimes import servers
from runtimes.agent import Agent
from runtimes.drivers import Claude, Gemini, OpenCode
from runtimes.model import Step
from servers.charts import SUMMARY
from support import pages
from support.processes import listening
from support.weir import CAP, Weir


@pytest.fixture(params=["stdio", "http", "sessionless"])
def target(request: pytest.FixtureRequest, weir: Weir) -> Iterator[Target]:
    command = commands.charts(request.param)
    if request.param == "stdio":
        with through(weir, command) as wrapped:
            yield wrapped
    else:
        with listening(command) as url, through(weir, url) as route:
            yield route


def connect(agent: Agent, target: Target) -> None:
    """Gives the runtime the server `charts`."""
    if isinstance(agent, OpenCode):
        remote = {"type": "remote", "url": target, "oauth": False}
        local = {"type": "local", "command": target}
        agent.configure(mcp={"charts": remote if isinstance(target, str) else local})
        return
    remote = {"type": "http", "url": target}
    server = remote if isinstance(target, str) else {"command": target[0], "args": target[1:]}
    if isinstance(agent, Claude):
        (agent.home / ".claude.json").write_text(json.dumps({"mcpServers": {"charts": server}}))
        agent.flags.append("mcp__charts")
    else:
        agent.configure(mcpServers={"charts": server})


@pytest.mark.parametrize("driver", [Claude, OpenCode, Gemini], ids=lambda driver: driver.name)
def test_a_block_for_the_user_is_capped_where_the_model_reads_it(
    agent: Agent, target: Target
) -> None:
    connect(agent, target)
    [chart] = agent.run([Turn(servers.tool_name(agent, "charts", "chart"), {})]).results
    assert SUMMARY in chart[:100]
    assert "[weir:" in chart
    assert len(chart.encode()) <= CAP + 512


@pytest.mark.parametrize("driver", [Gemini], ids=["gemini"])
def test_gemini_cli_takes_json_pages_that_are_no_objects(agent: Agent, target: Target) -> None:
    def read(**query: str) -> Step:
        return lambda seen: Turn("mcp_charts_read_more", {"token": pages.token(seen[0]), **query})

    connect(agent, target)
    steps = [Turn("mcp_charts_points", {}), read(), read(select="/unit")]
    first, second, unit = (result.splitlines()[1] for result in agent.run(steps).results)
    assert json.loads(first)["points"][-1]["x"] + 1 == pages.items(second)[0][0]["x"]
    assert "EUR" in unit
