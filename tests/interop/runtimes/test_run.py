"""`weir run` in front of each real runtime, with no config of Weir's."""

import json
from pathlib import Path
from typing import Any

import pytest

from provider_seam.dialects import Turn
from runtimes.agent import Agent
from runtimes.cases import Cases, read_on
from runtimes.drivers import Claude, Codex, Gemini, OpenCode
from support import samples

PRODUCTS = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode", "gemini": "Gemini CLI"}

only_claude = pytest.mark.parametrize("driver", [Claude])
only_gemini = pytest.mark.parametrize("driver", [Gemini])


def through_weir(agent: Agent) -> list[str]:
    return ["weir", "run", "--upstream", agent.model.url, "--"]


def receipts(agent: Agent, event: str) -> list[dict[str, Any]]:
    lines = (agent.home / ".local/state/weir/receipts.jsonl").read_text().splitlines()
    return [receipt for receipt in map(json.loads, lines) if receipt["event"] == event]


def only_session(agent: Agent) -> Any:
    [session] = json.loads(agent.weir("session", "list", "--json"))
    return session


def test_a_run_is_metered_and_its_notice_admits_the_runtimes_cut(
    agent: Agent, cases: Cases
) -> None:
    steps = [agent.shell(cases.failing), read_on(agent, 0, "--search worker-1")]
    run = agent.run(steps, prefix=through_weir(agent))
    page, found = run.results

    assert run.process.returncode == 0
    assert f"{PRODUCTS[agent.name]} had already cut this output" in page
    assert "intact" not in page + found
    assert "INFO worker-1 served" in found
    if agent.name in ("opencode", "gemini"):
        saved = page.rsplit("Full output: `", 1)[1].split("`")[0]
        assert samples.FAILURE in Path(saved).read_text()

    session = only_session(agent)
    assert session["requests"] == len(run.requests) + len(run.side_calls)
    assert session["tokens"] == Turn().tokens
    assert agent.weir("agents", session["id"]).startswith("main")
    usage = receipts(agent, "usage")
    assert {receipt["policy"]["name"] for receipt in usage} == {agent.name}
    assert sum(receipt["side_call"] for receipt in usage) == len(run.side_calls)
    assert bool(run.side_calls) == (agent.name in ("opencode", "gemini"))


@pytest.mark.parametrize("driver", [Codex, OpenCode])
def test_a_provider_in_the_runtimes_config_stays_the_upstream(agent: Agent) -> None:
    run = agent.run([], prefix=["weir", "run", "--"])
    assert only_session(agent)["requests"] == len(run.requests) + len(run.side_calls)


@only_claude
def test_claude_codes_own_settings_name_the_upstream(agent: Agent) -> None:
    agent.configure(env={"ANTHROPIC_BASE_URL": agent.model.url})
    agent.env["ANTHROPIC_BASE_URL"] = f"{agent.model.url}/outranked"
    agent.flags += ["--settings", json.dumps({"env": {"MINE": "kept"}})]
    before = agent.settings.read_bytes()

    run = agent.run([agent.shell("echo $MINE $ANTHROPIC_BASE_URL")], prefix=["weir", "run", "--"])

    assert run.results[0].startswith("kept http://127.0.0.1:")
    assert "outranked" not in run.results[0]
    assert only_session(agent)["requests"] == 2
    assert "ToolSearch" in [tool["name"] for tool in json.loads(run.requests[0].body)["tools"]]
    assert agent.settings.read_bytes() == before


@only_claude
def test_claude_code_may_read_on_under_a_narrow_allow_rule(agent: Agent, cases: Cases) -> None:
    agent.flags = ["--allowedTools", f"Bash({cases.failing})"]
    run = agent.run([agent.shell(cases.failing), read_on(agent, 0)], prefix=through_weir(agent))
    assert "[weir: Showing lines 1-" in run.results[1]


@only_claude
def test_claude_codes_sub_agent_is_shown_with_its_type(agent: Agent) -> None:
    task = {"description": "Look", "prompt": "Look around.", "subagent_type": "Explore"}
    agent.flags += ["Agent"]
    agent.run([Turn("Agent", task | {"run_in_background": False})], prefix=through_weir(agent))

    session = only_session(agent)
    [child] = session["agents"]
    assert "Explore" in child.values()
    assert child["id"] in agent.weir("agents", session["id"])


@only_gemini
def test_gemini_clis_sub_agent_has_a_context_of_its_own(agent: Agent) -> None:
    task = {"agent_name": "generalist", "prompt": "Look around."}
    steps = [
        Turn("invoke_agent", task),
        Turn("list_directory", {"dir_path": "."}, tokens=800_000),
        Turn("complete_task", {"result": {"response": "Nothing."}}, tokens=900_000),
    ]
    agent.run(steps, prefix=through_weir(agent))

    [child] = only_session(agent)["agents"]
    assert (child["turns"], child["tokens"]) == (2, 900_000)
    assert {it["to"] for it in receipts(agent, "level") if it["agent"] == "main"} == {"ok"}


