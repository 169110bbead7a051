"""Claude Code's wiring among the user's own settings."""

import json

import pytest

from provider_seam.dialects import Turn
from runtimes import servers
from runtimes.agent import Agent
from runtimes.cases import SEARCHED, Cases
from runtimes.drivers import Claude
from support import samples


@pytest.fixture
def driver() -> type[Agent]:
    return Claude


def test_with_both_scopes_wired_each_result_is_seen_once(agent: Agent, cases: Cases) -> None:
    agent.init()
    agent.init("--project")
    agent.flags = ["--allowedTools", "Bash,Grep"]
    search = Turn("Grep", {"pattern": SEARCHED, "output_mode": "content", "head_limit": 0})

    failure, matches = agent.run([agent.shell(cases.failing), search]).results

    assert samples.FAILURE in failure
    assert (failure.count("weir read w1_"), matches.count("weir read w1_")) == (1, 1)
    stats = json.loads(agent.weir("stats", "--json"))
    assert (stats["results"], stats["cut"]) == (2, 2)
    assert "wired for the project" in agent.weir("doctor")


def test_the_users_prefix_still_runs_and_undoing_brings_it_back(agent: Agent, cases: Cases) -> None:
    prefix = agent.home / "own prefix"
    prefix.write_text('#!/bin/sh\nFLAG=$1 exec "$SHELL" -c "$2"\n')
    prefix.chmod(0o755)
    agent.configure(env={"CLAUDE_CODE_SHELL_PREFIX": f"{prefix} -own"})
    before = agent.settings.read_bytes()
    agent.init()

    flag, failure = agent.run([agent.shell("printenv FLAG"), agent.shell(cases.failing)]).results

    assert flag.strip() == "-own"
    assert samples.FAILURE in failure
    agent.init("--undo")
    assert agent.settings.read_bytes() == before


def test_a_server_is_unwrapped_after_claude_code_has_rewritten_its_file(agent: Agent) -> None:
    def server() -> object:
        return json.loads((agent.home / ".claude.json").read_text())["mcpServers"]["local"]

    add = ["claude", "mcp", "add", "--scope", "user", "local", "--", *map(str, servers.LOCAL)]
    assert agent.execute(*add).returncode == 0
    before = server()
    agent.init()
    agent.flags = ["--allowedTools", "mcp__local"]

    [rows] = agent.run([Turn("mcp__local__rows", {})]).results

    assert "read_more" in rows
    agent.init("--undo")
    assert server() == before
