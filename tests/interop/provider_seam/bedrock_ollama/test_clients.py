"""The official clients of Bedrock and Ollama, through Weir."""

import json
import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anthropic
import botocore
import pytest
from botocore.config import Config

from provider_seam import routes
from provider_seam.agents import KEY, TOOL
from provider_seam.bedrock_ollama.agents import AGENTS, MODEL, REGION, Client, Converse
from provider_seam.bedrock_ollama.provider import scripted
from provider_seam.dialects import CACHED_TOKENS, Turn
from provider_seam.provider import Provider, Request
from support import pages, samples
from support.weir import CAP, Json, Weir, policy

BEARER = f"Bearer {KEY}"
LOG = samples.log(8 * CAP)
PROSE = "".join(f"Paragraph {n} says “little”, and says it at length.\n" for n in range(2000))

# Weir's mode for each run, then each turn's context and the level that it leaves.
RUNS = [
    ("enforce", [(10_000, "ok"), (45_000, "warning"), (70_000, "high")]),
    ("observe", [(85_000, "critical")]),
    ("enforce", [(86_000, "critical")]),
]
TOKENS = [tokens for _, turns in RUNS for tokens, _ in turns]


@pytest.fixture(autouse=True)
def _dummy_account(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """Leaves the clients no real credentials to find, and no reason to look for any."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "OLLAMA_", "ANTHROPIC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def streams(request: pytest.FixtureRequest) -> bool:
    return bool(request.param)


@pytest.fixture(params=AGENTS)
def agent(request: pytest.FixtureRequest, streams: bool) -> Client:
    kind: type[Client] = request.param
    return kind(streams)


def with_key(provider: Provider, **settings: Any) -> Json:
    """The route has the key, since boto3 sends a bearer token only over HTTPS."""
    config = routes.config(provider, **settings)
    config["routes"][0]["headers"] = {"Authorization": BEARER}
    return config


def call_the_tool(request: Request) -> Turn:
    step = len(request.results)
    return Turn(TOOL, {"step": step}, TOKENS[step])


def run(step: int) -> str:
    # The later results are identical, so only their places tell their first forms apart.
    return PROSE if step else LOG


def test_history_only_grows_and_usage_is_right(weir: Weir, agent: Client, tmp_path: Path) -> None:
    weir, receipts = replace(weir, state=tmp_path / "state"), tmp_path / "receipts.jsonl"
    with scripted(call_the_tool) as provider:
        config = with_key(provider, models=[{"match": "scripted-*", "window": 100_000}])
        for mode, turns in RUNS:
            flags = ["--mode", mode, "--receipts", str(receipts)]
            with weir.serve(*flags, config=config, policy=policy(context={})) as server:
                for tokens, level in turns:
                    agent.turn(f"{server.url}/_weir/s/loop", run)
                    session = routes.session(server, "loop")
                    assert (session["tokens"], session["level"]) == (tokens, level)
                # Only an orderly stop is sure to write the last receipts.
                server.process.terminate()
                server.process.wait()

    for earlier, later in pairwise(provider.requests):
        kept = later.history.startswith(earlier.history)
        assert kept, "the history changed"

    log, cut, observed, last = provider.requests[-1].results
    assert samples.FAILURE in log
    assert len(log.encode()) <= CAP
    assert observed == PROSE
    for page, scale in [(cut, 0.75), (last, 0.25)]:
        assert PROSE.startswith(pages.content(page))
        assert CAP * scale - 1024 < len(page.encode()) <= CAP * scale

    events = map(json.loads, receipts.read_text().splitlines())
    usage = [event for event in events if event["event"] == "usage"]
    assert [sum(turn["tokens"].values()) for turn in usage] == TOKENS
    for turn in usage:
        assert (turn["tokens"]["cache_read"], turn["tokens"]["output"]) == (CACHED_TOKENS, 10)
        assert not turn.get("estimated")


def test_a_sub_agent_is_held_to_its_budget(weir: Weir, agent: Client) -> None:
    limit, model = 500, "us.vendor.small-v1:0"
    rules = policy(delegation={"subagent_max_tokens": limit, "subagent_model": model})
    with scripted(lambda _: Turn(TOOL, {"step": 0}, output=limit)) as provider:
        with weir.serve(config=with_key(provider), policy=rules) as server:
            url = f"{server.url}/_weir/s/{type(agent).__name__}-{agent.streams}"
            agent.headers["Weir-Agent"] = "child"
            agent.turn(url, run)
            with pytest.raises(agent.refusal, match="agent_budget_spent"):
                agent.turn(url, run)
            assert routes.refusals(server) == 1
        [request] = provider.requests

    body = json.loads(request.body)
    assert body.get("model") == model or f"/model/{quote(model)}/" in request.path
    fields = {**body, **body.get("inferenceConfig", {}), **body.get("options", {})}
    names = ["maxTokens", "max_tokens", "max_completion_tokens", "num_predict"]
    assert [fields[name] for name in names if name in fields] == [limit]


def test_a_count_of_tokens_sees_the_cut(weir: Weir) -> None:
    converse: Any = {"toolResult": {"toolUseId": "a", "content": [{"text": PROSE}]}}
    messages: Any = {"type": "tool_result", "tool_use_id": "a", "content": PROSE}
    with (
        scripted(call_the_tool) as provider,
        weir.serve(config=with_key(provider), policy=policy()) as server,
        anthropic.AnthropicBedrock(base_url=server.url, api_key=KEY, aws_region=REGION) as client,
    ):
        boto = Converse(streams=False).bedrock(server.url)
        request: Any = {"converse": {"messages": [{"role": "user", "content": [converse]}]}}
        history: Any = [{"role": "user", "content": [messages]}]
        for tokens in [
            boto.count_tokens(modelId=MODEL, input=request)["inputTokens"],
            client.messages.count_tokens(model=MODEL, messages=history).input_tokens,
        ]:
            assert CAP / 2 < tokens < 2 * CAP


def test_a_signed_request_is_refused_once_and_either_way_round_works(weir: Weir) -> None:
    agent = Converse(streams=False)
    with scripted(call_the_tool) as provider:
        with weir.serve(config=routes.config(provider), policy=policy()) as server:
            client = agent.bedrock(server.url)
            with pytest.raises(client.exceptions.ValidationException, match="signed_request"):
                client.converse(modelId=MODEL, messages=agent.history)
            assert routes.refusals(server) == 1

            unsigned = Converse(streams=False)
            unsigned.config = Config(signature_version=botocore.UNSIGNED)
            unsigned.turn(server.url, run)
        with weir.serve(config=with_key(provider), policy=policy()) as server:
            agent.turn(server.url, run)

    keys = [request.headers["Authorization"] for request in provider.requests]
    assert keys == [None, BEARER]
