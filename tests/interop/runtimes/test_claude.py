"""Claude Code after `weir init claude`."""

import json
import re

import pytest

from provider_seam.dialects import Turn
from runtimes import servers
from runtimes.agent import Agent
from runtimes.cases import (
    EXIT_CODE,
    REQUEST,
    REQUESTED,
    SEARCHED,
    UNREMARKABLE,
    Cases,
    assert_names_every_file,
    assert_overviews,
    overview_steps,
    read_on,
)
from runtimes.drivers import Claude
from runtimes.model import Step
from support import samples
from support.paths import ROOT

LIMIT = 10_000
RUNNING = "[weir: The command is still running"


@pytest.fixture
def driver() -> type[Agent]:
    return Claude


def output_file(result: str) -> str:
    found = re.search(r"being written to: (\S+\.output)", result)
    return found[1] if found else "/dev/null"


def show_when(agent: Agent, result: int, text: str) -> Step:
    """A step that prints a background command's output, once it has `text`."""
    script = "f={}; timeout 20 sh -c \"until grep -q '{}' $f; do sleep 0.1; done\"; cat $f"
    return lambda seen: agent.shell(script.format(output_file(seen[result]), text))


def test_large_output_arrives_as_an_overview(agent: Agent, cases: Cases) -> None:
    agent.init()
    agent.flags += ["Grep"]
    steps = [
        *overview_steps(agent, cases),
        Turn("Grep", {"pattern": SEARCHED, "output_mode": "content", "head_limit": 0}),
        agent.shell("cd src && echo out && echo err >&2"),
        agent.shell("pwd; exit 4"),
    ]
    results = agent.run(steps, REQUEST).results

    assert_overviews(results, LIMIT)
    failure, *_, grep, small, moved = results
    assert failure.startswith(f"Exit code {EXIT_CODE}\n")
    assert REQUESTED in failure
    assert_names_every_file(grep)
    assert len(grep.encode()) <= LIMIT
    assert (small, moved) == ("out\nerr", f"Exit code 4\n{agent.workspace}/src")
    assert json.loads(agent.weir("stats", "--json"))["cut"] == 4


def test_the_readmes_before_and_after(agent: Agent) -> None:
    (agent.workspace / "log").symlink_to(ROOT / "examples/cargo-test.log")
    step = agent.shell("cat log; exit 101")
    [before] = agent.run([step]).results
    agent.init()
    [after] = agent.run([step]).results

    assert "panicked" not in before
    section = (ROOT / "README.md").read_text().split("\n## ")[0]
    for result, block in zip((before, after), section.split("```text\n")[1:], strict=True):
        quoted = [line for line in block.split("```")[0].splitlines() if line != "⋮"]
        lines = re.sub(r"w1_\S+", "TOKEN", result).splitlines()
        assert [line for line in quoted if line not in lines] == []


def test_a_running_command_shows_what_it_has_printed(agent: Agent, cases: Cases) -> None:
    agent.init()
    waiting = f"{cases.failing}; timeout 60 sh -c 'until [ -e go ]; do sleep 0.1; done'"
    steps = [
        agent.shell(waiting, run_in_background=True),
        show_when(agent, 0, "still running"),
        agent.shell(waiting, timeout=3000),
        agent.shell("touch go"),
        show_when(agent, 0, "weir read"),
    ]
    _, running, timed_out, _, ended = agent.run(steps).results

    last_line = samples.log(2_000_000).splitlines()[-1]
    for result in (running, timed_out):
        assert f"{last_line}\n{RUNNING}" in result
    assert samples.FAILURE in ended
    assert RUNNING not in ended


def test_a_command_that_is_killed_at_its_timeout_shows_its_output(agent: Agent) -> None:
    agent.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    (agent.workspace / "tests.log").write_text(samples.log(200_000))
    agent.init()
    hang = "timeout 60 tail -f /dev/null"
    steps = [
        agent.shell(f"{start}; {hang}", timeout=2000) for start in ("echo up", "cat tests.log")
    ]
    small, large = agent.run(steps).results

    assert "timed out" in small
    assert small.endswith("\nup")
    assert samples.log(200_000).splitlines()[-1] in large
    assert "[weir:" in large
    assert "characters truncated" not in large


def test_the_users_rules_hold(agent: Agent, cases: Cases) -> None:
    allow = [f"Bash({cases.failing})", "Bash(touch:*)"]
    agent.configure(permissions={"allow": allow, "deny": ["Bash(touch denied)"]})
    agent.flags = ["--permission-mode", "default"]
    agent.init()
    steps = [
        agent.shell(cases.failing),
        read_on(agent, 0, "--search 'orders/12345.'"),
        *map(agent.shell, ["touch allowed", "touch denied", "mkdir unlisted"]),
    ]
    failure, found, *_ = agent.run(steps).results

    assert samples.FAILURE in failure
    assert UNREMARKABLE in found
    made = [name for name in ("allowed", "denied", "unlisted") if (agent.workspace / name).exists()]
    assert made == ["allowed"]


def test_mcp_results_are_paged_once(agent: Agent) -> None:
    with servers.remote() as url:
        local = {"command": servers.LOCAL[0], "args": servers.LOCAL[1:]}
        mcp = {"local": local, "remote": {"type": "http", "url": url}}
        (agent.home / ".claude.json").write_text(json.dumps({"mcpServers": mcp}))
        agent.flags += ["mcp__local", "mcp__remote"]
        agent.init()
        results = agent.run(servers.steps(lambda server, tool: f"mcp__{server}__{tool}")).results
    servers.assert_paged_once(agent, results, LIMIT)


def test_undo_and_an_uninstalled_weir_do_no_harm(agent: Agent, cases: Cases) -> None:
    agent.configure(env={"MINE": "1"})
    agent.assert_undone()

    agent.init()
    agent.uninstall_weir()
    small, failure = agent.run([agent.shell("echo fine"), agent.shell(cases.failing)]).results
    assert small == "fine"
    assert "characters truncated" in failure
