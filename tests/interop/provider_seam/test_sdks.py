"""The official clients of three providers, through Weir."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import openai
import pytest

from provider_seam import routes
from provider_seam.agents import AGENTS, KEY, MODEL, TOOL, Agent, Chat, Interactions, gemini_client
from provider_seam.dialects import Turn
from provider_seam.provider import Request, scripted
from support import pages, samples
from support.weir import CAP, Weir, policy

WINDOW = 100_000
LOG = samples.log(8 * CAP)
PROSE = "".join(f"Paragraph {n} says “little”, and says it at length.\n" for n in range(2000))

# Weir's mode for each run, then each turn's context and the level that it leaves.
RUNS = [
    ("enforce", [(10_000, "ok"), (20_000, "ok")]),
    (
        "enforce",
        [(45_000, "warning"), (70_000, "high"), (85_000, "critical"), (86_000, "critical")],
    ),
    ("observe", [(87_000, "critical")]),
    ("enforce", [(88_000, "critical")]),
]
TOKENS = [tokens for _, turns in RUNS for tokens, _ in turns]


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def streams(request: pytest.FixtureRequest) -> bool:
    return bool(request.param)


@pytest.fixture(params=AGENTS)
def agent(request: pytest.FixtureRequest, streams: bool) -> Agent:
    kind: type[Agent] = request.param
    return kind(streams)


def call_the_tool(request: Request) -> Turn:
    step = len(request.results)
    return Turn(TOOL, {"step": step}, TOKENS[step])


def run(step: int) -> str:
    # The later results are identical, so only their calls tell their first forms apart.
    return PROSE if step else LOG


def test_history_only_grows(weir: Weir, agent: Agent, tmp_path: Path) -> None:
    weir = replace(weir, state=tmp_path / "state")
    with scripted(call_the_tool) as provider:
        config = routes.config(provider, models=[{"match": MODEL, "window": WINDOW}])
        for mode, turns in RUNS:
            with weir.serve("--mode", mode, config=config, policy=policy(context={})) as server:
                for tokens, level in turns:
                    agent.turn(f"{server.url}/_weir/s/loop", run)
                    # A Chat stream reports usage only if asked, and `observe` changes no request.
                    if not (mode == "observe" and isinstance(agent, Chat) and agent.streams):
                        session = routes.session(server, "loop")
                        assert (session["tokens"], session["level"]) == (tokens, level)

    assert len(provider.requests) == len(TOKENS)
    for turn, (earlier, later) in enumerate(pairwise(provider.requests)):
        kept = later.history.startswith(earlier.history)
        assert kept, f"the history changed after turn {turn}"

    log, *cut, observed, last = provider.requests[-1].results
    assert samples.FAILURE in log
    assert len(log.encode()) <= CAP
    assert observed == PROSE
    for page, scale in zip([*cut, last], [1, 0.75, 0.5, 0.25, 0.25], strict=True):
        assert PROSE.startswith(pages.content(page))
        assert CAP * scale - 1024 < len(page.encode()) <= CAP * scale


def test_a_refused_request_is_not_retried(weir: Weir, agent: Agent) -> None:
    with scripted(call_the_tool) as provider:
        config = routes.config(provider, limits={"message_bytes": len(LOG) // 2})
        with weir.serve(config=config, policy=policy()) as server:
            agent.turn(server.url, run)
            with pytest.raises(agent.refusal, match="message_too_large"):
                agent.turn(server.url, run)
            assert routes.refusals(server) == 1
    assert len(provider.requests) == 1


def test_an_unknown_caller_is_told_why(weir: Weir, agent: Agent, tmp_path: Path) -> None:
    key = tmp_path / "ci.key"
    key.write_text("a-key-of-some-length")
    with scripted(call_the_tool) as provider:
        config = routes.config(provider, callers=[{"name": "ci", "key_file": str(key)}])
        with weir.serve(config=config, policy=policy()) as server:
            with pytest.raises(Exception, match="unknown_caller: This request needs a known key"):
                agent.turn(server.url, run)
            assert routes.refusals(server) == 1


def test_a_stored_interaction_names_the_tool_of_the_next_result(weir: Weir, streams: bool) -> None:
    agent, tokens = Interactions(streams), iter(TOKENS)
    with scripted(lambda _: Turn(TOOL, {"step": 1}, next(tokens))) as provider:
        rules = policy(rules=[{"tool": TOOL, "initial": {"bytes": CAP // 2}}])
        with weir.serve(config=routes.config(provider), policy=rules) as server:
            url = f"{server.url}/_weir/s/stored"
            previous, steps = agent.create(url, input=agent.history)
            # The second request is a retry of the first.
            for expected in TOKENS[1:3]:
                result = agent.answer(steps[-1], run)
                agent.create(url, input=[result], previous_interaction_id=previous)
                assert routes.session(server, "stored")["tokens"] == expected

    _, first, retry = provider.requests
    assert first.body == retry.body
    [page] = first.results
    assert PROSE.startswith(pages.content(page))
    assert CAP // 4 < len(page.encode()) <= CAP // 2


def test_a_background_interaction_is_metered_once(weir: Weir) -> None:
    with (
        scripted(call_the_tool) as provider,
        weir.serve(config=routes.config(provider), policy=policy()) as server,
        gemini_client(f"{server.url}/_weir/s/later") as client,
    ):
        steps = Interactions(streams=False).history
        queued: Any = client.interactions.create(model=MODEL, input=steps, background=True)
        for _ in range(2):
            fetched: Any = client.interactions.get(queued.id)
            assert fetched.usage.total_tokens == TOKENS[0]
        session = routes.session(server, "later")
        assert (session["tokens"], session["requests"]) == (TOKENS[0], 1)


def test_a_sub_agent_on_azure_reaches_its_own_deployment(weir: Weir) -> None:
    rules = policy(delegation={"subagent_model": "cheap"})
    with (
        scripted(call_the_tool) as provider,
        weir.serve(config=routes.config(provider), policy=rules) as server,
        openai.AzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="1") as client,
    ):
        client.chat.completions.create(model=MODEL, messages=[], extra_headers={"Weir-Agent": "a"})
    [request] = provider.requests
    assert request.path == "/openai/deployments/cheap/chat/completions?api-version=1"
