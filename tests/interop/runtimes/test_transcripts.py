"""`weir replay --transcripts` on what the real Claude Code and Codex write."""

import json
from pathlib import Path
from typing import Any

import pytest

from provider_seam.dialects import Turn
from runtimes.agent import Agent
from runtimes.drivers import Claude, Codex

POLICY = {
    "kind": "fak/tool-result-budget",
    "version": "1.0.0",
    "name": "small",
    "mode": "enforce",
    "default": {"initial": {"bytes": 2048, "items": 1000}},
}

# About 6 KB, which is over the policy's cap and under each runtime's own.
LIST = "seq -f 'part_%g is in stock' 300"
FLOOD = "seq 30000"


def replay(agent: Agent, path: Path) -> Any:
    (agent.workspace / "policy.json").write_text(json.dumps(POLICY))
    flags = ["--policy", "policy.json", "--out", "report", "--json"]
    summary = json.loads(agent.weir("replay", "--transcripts", str(path), *flags))
    assert summary["transcripts"]["unknown_files"] == []
    assert summary["transcripts"]["broken_lines"] == 0
    return summary


def counts(summary: Any) -> list[int]:
    names = ("conversations", "turns", "results", "labelled", "cut_by_runtime")
    return [summary["transcripts"][name] for name in names]


def assert_the_list_is_cut_and_its_part_is_reached(summary: Any) -> None:
    totals = summary["totals"]
    assert (totals["cut"], totals["evidence_expected"], totals["evidence_reached"]) == (1, 1, 1)


@pytest.mark.parametrize("driver", [Claude])
def test_claude_codes_session_and_stream_replay_with_their_sub_agent(agent: Agent) -> None:
    agent.flags += ["Agent", "--output-format", "stream-json", "--verbose"]
    task = {"description": "Look", "prompt": "Look around.", "subagent_type": "general-purpose"}
    delegated = [agent.shell("echo inner"), Turn(text="Nothing here.")]
    steps = [
        Turn("Agent", task | {"run_in_background": False}),
        *delegated,
        agent.shell(FLOOD),
        agent.shell(LIST),
        agent.shell("echo part_207"),
    ]
    stream = agent.workspace / "stream.jsonl"
    stream.write_text(agent.run(steps).process.stdout)

    # A stream leaves out a sub-agent's last turn.
    for path, turns in [(agent.home / ".claude/projects", 7), (stream, 6)]:
        summary = replay(agent, path)
        assert counts(summary) == [2, turns, 5, 1, 1]
        assert_the_list_is_cut_and_its_part_is_reached(summary)
        assert summary["context"]["without_policy"]["input_tokens"] == turns * 990
        assert summary["tools"].keys() == {"Agent", "Bash"}


@pytest.mark.parametrize("driver", [Claude])
def test_a_result_leaves_claude_codes_context_at_a_compaction(agent: Agent) -> None:
    agent.run([agent.shell(LIST)])
    sessions = agent.home / ".claude/projects"
    before = replay(agent, sessions)["context"]["tool_result_tokens"]
    agent.flags += ["--continue"]
    assert agent.execute("claude", *agent.arguments("/compact")).returncode == 0
    agent.run([], "Go on.")

    summary = replay(agent, sessions)
    assert counts(summary) == [1, 3, 1, 0, 0]
    assert summary["context"]["tool_result_tokens"] == before > 0


@pytest.mark.parametrize("driver", [Codex])
def test_codexs_rollout_replays_across_a_compaction(agent: Agent) -> None:
    agent.flags += ["-c", "model_auto_compact_token_limit=5000"]
    calls = [agent.shell(command) for command in (LIST, "echo part_207", FLOOD)]
    # The flood fills the window, so Codex asks for a summary.
    agent.run([*calls, Turn(text="A summary.")])

    summary = replay(agent, agent.home / ".codex/sessions")
    assert counts(summary) == [1, 5, 3, 1, 1]
    assert_the_list_is_cut_and_its_part_is_reached(summary)
    context = summary["context"]
    assert context["without_policy"]["input_tokens"] == 5 * 990
    # Results fill each of three requests, and are not in the one after the compaction.
    assert context["tool_result_tokens"] == 3 * 990
