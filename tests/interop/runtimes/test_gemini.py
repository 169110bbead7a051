"""Gemini CLI after `weir init gemini`."""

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
    assert_overviews,
    overview_steps,
    read_on,
)
from runtimes.drivers import Gemini
from runtimes.model import Step
from support import samples
from support.weir import CAP

LIMIT = CAP + 512


@pytest.fixture
def driver() -> type[Agent]:
    return Gemini


def is_error(result: str) -> bool:
    return result.startswith('{"error"')


def test_large_output_arrives_as_an_overview(agent: Agent, cases: Cases) -> None:
    agent.init()
    steps = [
        *overview_steps(agent, cases),
        Turn("grep_search", {"pattern": SEARCHED, "total_max_matches": 6000}),
        agent.shell("pwd; echo aside >&2; exit 4", dir_path="src"),
        Turn("read_file", {"file_path": "tests.log", "start_line": 1, "end_line": 500}),
    ]
    results = agent.run(steps, REQUEST).results

    assert_overviews(results, LIMIT)
    assert not any(map(is_error, results))
    failure, *_, search, small, file = results
    assert failure.startswith("<untrusted_context>\nOutput: ")
    assert f"]\nExit Code: {EXIT_CODE}\n" in failure
    assert REQUESTED in failure
    assert "[weir:" in search
    assert len(search.encode()) <= LIMIT
    assert small.startswith(
        f"<untrusted_context>\nOutput: {agent.workspace}/src\naside\nExit Code: 4\n"
    )
    assert file.endswith("\n".join(samples.log(2_000_000).splitlines()[:500]))


def test_an_unfinished_command_shows_what_it_printed(agent: Agent, cases: Cases) -> None:
    agent.configure(tools={"shell": {"inactivityTimeout": 3}})
    agent.init()
    waits = "exec tail -f /dev/null"
    steps: list[Step] = [
        agent.shell(f"{cases.failing}; {waits}"),
        agent.shell("echo started; exec tail -f /dev/null --pid=$PPID", is_background=True),
        lambda seen: Turn("read_background_output", {"pid": int(re.findall(r"\d+", seen[1])[0])}),
    ]
    stopped, _, background = agent.run(steps).results

    assert "cancelled because it exceeded the timeout" in stopped
    assert samples.FAILURE in stopped
    assert "started" in background


@pytest.mark.parametrize("allowed_in", ["policy", "settings"])
def test_the_users_rules_hold(agent: Agent, cases: Cases, allowed_in: str) -> None:
    rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{}"\ndecision = "{}"\n'
    rules = [rule.format("touch denied", "deny") + "priority = 900\n"]
    allowed = [cases.failing, "touch denied", "touch allowed"]
    if allowed_in == "policy":
        rules += [rule.format(command, "allow") + "priority = 100\n" for command in allowed]
    else:
        agent.configure(tools={"allowed": [f"run_shell_command({one})" for one in allowed]})
    policies = agent.settings.with_name("policies")
    policies.mkdir()
    (policies / "mine.toml").write_text("".join(rules))
    agent.flags = []
    agent.init()
    touches = [agent.shell(f"touch {name}") for name in ("allowed", "denied", "unlisted")]
    steps = [agent.shell(cases.failing), read_on(agent, 0, "--search 'orders/12345.'"), *touches]
    results = agent.run(steps).results

    assert samples.FAILURE in results[0]
    assert UNREMARKABLE in results[1]
    assert [is_error(result) for result in results] == [False, False, False, True, True]
    made = [name for name in ("allowed", "denied", "unlisted") if (agent.workspace / name).exists()]
    assert made == ["allowed"]


def test_mcp_results_are_paged_once(agent: Agent) -> None:
    with servers.remote() as url:
        local = {"command": servers.LOCAL[0], "args": servers.LOCAL[1:]}
        agent.configure(mcpServers={"local": local, "remote": {"httpUrl": url}})
        agent.init()
        results = agent.run(servers.steps(lambda server, tool: f"mcp_{server}_{tool}")).results
    servers.assert_paged_once(agent, results, LIMIT)


def test_a_page_is_an_error_if_read_file_is_off(agent: Agent, cases: Cases) -> None:
    agent.configure(tools={"exclude": ["read_file"]})
    assert "as an error" in agent.init()
    [failure] = agent.run([agent.shell(cases.failing)]).results
    assert samples.FAILURE in json.loads(failure)["error"]


def test_a_projects_wiring_overrides_the_users(agent: Agent, cases: Cases) -> None:
    elsewhere = agent.home / "gemini home"
    elsewhere.mkdir()
    agent.settings.parent.rename(elsewhere / ".gemini")
    agent.env["GEMINI_CLI_HOME"] = str(elsewhere)
    agent.init()
    agent.init("--project", "--policy", "builtin:claude")
    [failure] = agent.run([agent.shell(cases.failing)]).results

    assert samples.FAILURE in failure
    assert json.loads(agent.weir("stats", "--json"))["results"] == 1
    assert "hook gemini" in (elsewhere / ".gemini/settings.json").read_text()


def test_undo_and_an_uninstalled_weir_do_no_harm(agent: Agent, cases: Cases) -> None:
    agent.settings.write_text(f"// Mine.\n{agent.settings.read_text()}")
    agent.assert_undone()

    agent.init()
    agent.uninstall_weir()
    [failure] = agent.run([agent.shell(cases.failing)]).results
    assert failure.startswith("Output too large.")
    assert f"Exit Code: {EXIT_CODE}\n" in failure
