"""Many sub-agents at once, on the official clients."""

import asyncio
import json
import threading
import time
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any
from urllib.error import HTTPError

import pytest

from provider_seam import routes
from provider_seam.agents import TOOL
from provider_seam.children import APIS, LIMIT, LIMIT_FIELDS, REFUSALS, SESSION, Children
from provider_seam.dialects import Turn
from provider_seam.provider import Request, scripted
from support.weir import Server, Weir, policy

CHILDREN = 24
SLOTS = 3
BUDGET = 10 * LIMIT + LIMIT // 2
# Shorter than a slot's lease, because a lease that lapsed would hide a leaked slot.
PATIENCE = 8


class Model:
    """Holds every request until `go` is set, and then writes all that the request allows."""

    def __init__(self) -> None:
        self.go = threading.Event()
        self.arrivals = threading.Semaphore(0)
        self.outputs: list[int] = []
        self.peak = 0
        self._open = 0
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Turn:
        body = json.loads(request.body)
        [limit] = (body[field] for field in LIMIT_FIELDS if field in body)
        with self._lock:
            self._open += 1
            self.peak = max(self.peak, self._open)
        self.arrivals.release()
        self.go.wait()
        with self._lock:
            self._open -= 1
            self.outputs.append(limit)
        return Turn(TOOL, {}, output=limit)


@pytest.fixture
def model() -> Model:
    return Model()


@pytest.fixture
def server(weir: Weir, model: Model) -> Iterator[Server]:
    delegation = {
        "max_concurrent": SLOTS,
        "subagent_max_tokens": LIMIT,
        "total_delegation_budget": BUDGET,
    }
    with (
        scripted(model) as provider,
        weir.serve(config=routes.config(provider), policy=policy(delegation=delegation)) as server,
    ):
        yield server
        model.go.set()


async def team_with(server: Server, live: int, queued: int) -> Any:
    """Polls, because no event says that a place in the queue has been freed."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            team = await asyncio.to_thread(routes.session, server, f"{SESSION}/agents")
        except HTTPError:
            team = {"agents": []}
        counts = [sum(agent[key] for agent in team["agents"]) for key in ("live", "queued")]
        if counts == [live, queued]:
            return team
        assert time.monotonic() < deadline, counts


async def crowd(
    server: Server, model: Model, children: Children
) -> tuple[dict[str, asyncio.Task[None]], set[str]]:
    """Every child's request, and the names of those that are at the provider."""
    requests = {
        f"child-{n}": asyncio.create_task(children.ask(f"child-{n}", APIS[n % 3], n % 2 == 1))
        for n in range(CHILDREN)
    }
    for _ in range(SLOTS):
        assert await asyncio.to_thread(model.arrivals.acquire, timeout=30)
    team = await team_with(server, live=SLOTS, queued=CHILDREN - SLOTS)
    assert team["reserved"] == SLOTS * LIMIT
    return requests, {agent["id"] for agent in team["agents"] if agent["live"]}


def test_a_crowd_keeps_to_the_slots_and_the_budget(server: Server, model: Model) -> None:
    async def run() -> None:
        async with aclosing(Children(server.url)) as children:
            requests, _ = await crowd(server, model, children)
            model.go.set()
            ends = await asyncio.gather(*requests.values(), return_exceptions=True)
        codes = [end.response.headers["Weir-Refusal"] for end in ends if isinstance(end, REFUSALS)]
        assert (ends.count(None), codes) == (11, ["delegation_budget_spent"] * 13)
        team = await team_with(server, live=0, queued=0)
        assert (team["tokens"], team["reserved"]) == (BUDGET, 0)

    asyncio.run(run())
    assert (model.peak, sum(model.outputs)) == (SLOTS, BUDGET)


def test_hang_ups_leak_no_slot_or_reservation(server: Server, model: Model) -> None:
    async def run() -> None:
        async with aclosing(Children(server.url)) as children:
            requests, live = await crowd(server, model, children)
            for name in requests.keys() - live:
                requests[name].cancel()
            await team_with(server, live=SLOTS, queued=0)
            for name in live:
                requests[name].cancel()
            assert (await team_with(server, live=0, queued=0))["reserved"] == 0
            assert model.peak == SLOTS

            later = asyncio.gather(*(children.ask(f"later-{api}", api) for api in APIS))
            await team_with(server, live=SLOTS, queued=0)
            model.go.set()
            await later

    asyncio.run(run())


@pytest.mark.parametrize("api", APIS)
def test_a_spent_budget_costs_one_attempt(server: Server, model: Model, api: str) -> None:
    async def run() -> None:
        async with aclosing(Children(server.url)) as children:
            await children.ask("child", api)
            with pytest.raises(REFUSALS, match="agent_budget_spent"):
                await children.ask("child", api)

    model.go.set()
    asyncio.run(run())
    assert (routes.refusals(server), model.outputs) == (1, [LIMIT])
