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

PRODUCTS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
    "gemini": "Gemini CLI",
}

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
    steps = [agent.unhurried(cases.failing), read_on(agent, 0, "--search worker-1")]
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


def test_a_result_that_a_hook_has_cut_is_neither_cut_nor_counted_again(
    agent: Agent, cases: Cases
) -> None:
    agent.init()
    steps = [agent.shell(cases.failing), read_on(agent, 0), agent.shell("echo hello")]
    page, read, _ = agent.run(steps, prefix=through_weir(agent)).results

    assert samples.FAILURE in page
    assert (page.count("weir read w1_"), read.count("weir read w1_")) == (1, 1)
    results = receipts(agent, "result")
    assert {it["session"] for it in results} == {only_session(agent)["id"]}
    at_the_route = [it["reason"] for it in results if it["seam"] == "provider"]
    assert at_the_route == ["issued_page", "issued_page", "within_budget"]
    stats = json.loads(agent.weir("stats", "--json"))
    assert (stats["results"], stats["cut"], stats["continuation_calls"]) == (2, 1, 1)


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
def test_each_of_gemini_clis_sub_agents_has_a_context_of_its_own(agent: Agent) -> None:
    def delegate(prompt: str, tokens: int) -> list[Turn]:
        return [
            Turn("invoke_agent", {"agent_name": "generalist", "prompt": prompt}),
            Turn("list_directory", {"dir_path": "."}),
            Turn("complete_task", {"result": {"response": "Nothing."}}, tokens=tokens),
        ]

    steps = delegate("Look around.", 800_000) + delegate("Look again.", 900_000)
    agent.run(steps, prefix=through_weir(agent))

    children = {(child["turns"], child["tokens"]) for child in only_session(agent)["agents"]}
    assert children == {(2, 800_000), (2, 900_000)}
    assert {it["to"] for it in receipts(agent, "level") if it["agent"] == "main"} <= {"ok"}


@pytest.mark.parametrize("driver", [OpenCode])
def test_a_hook_and_the_route_name_opencodes_sub_agent_alike(agent: Agent) -> None:
    agent.init()
    task = {"description": "Look", "prompt": "Look around.", "subagent_type": "general"}
    agent.run([Turn("task", task), agent.shell("echo hello")], prefix=through_weir(agent))

    session = only_session(agent)
    [child] = session["agents"]
    results = [it for it in receipts(agent, "result") if it["tool"] == "bash"]
    assert [(it["seam"], it["session"], it["agent"]) for it in results] == [
        (seam, session["id"], child["id"]) for seam in ("hook", "provider")
    ]


@pytest.mark.parametrize("driver", [Codex])
def test_codex_reads_on_under_a_permission_profile(agent: Agent, cases: Cases) -> None:
    own = agent.home / "my notes"
    own.mkdir()
    profile = f"""default_permissions = "mine"
permissions.mine.extends = ":workspace"
permissions.mine.filesystem."{own}" = "write"
"""
    settings = agent.settings.read_text().replace('sandbox_mode = "workspace-write"', profile)
    agent.settings.write_text(settings)

    steps = [agent.shell(cases.failing), read_on(agent, 0), agent.shell(f"touch '{own}/note'")]
    run = agent.run(steps, prefix=through_weir(agent))

    assert "[weir: Showing lines 1-" in run.results[1]
    assert (own / "note").exists()
