"""A server fails while both replicas of Weir are under load."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from uuid import uuid4

from replicas.checks import switch
from replicas.pair import CAP, Pair, pair
from support import seams, web
from support.topologies import Topology
from support.valkey import Valkey
from support.waiting import until
from support.weir import Server, Weir

SIZE = 2 * CAP
PAUSE = 0.05


@dataclass
class Load:
    histories: dict[str, str] = field(default_factory=dict)
    """The page that the provider got for each call."""
    sizes: list[int] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    refusals: list[int] = field(default_factory=list)

    def call(self, server: Server, n: int) -> None:
        start, call = time.monotonic(), uuid4().hex
        try:
            if n % 3:
                page = (seams.http, seams.mcp)[n % 3 - 1](server, SIZE)
            else:
                page = self.histories[call] = seams.provider(server, SIZE, call=call)
            self.sizes.append(len(page.encode()))
        except seams.RefusedError as error:
            self.refusals.append(error.reply.status)
            self.sizes.append(len(error.reply.body))
        self.waits.append(time.monotonic() - start)

    def await_turns(self, more: int) -> None:
        wanted = len(self.histories) + more
        until(lambda: len(self.histories) >= wanted, f"{more} turns", 120)


@contextmanager
def load(replicas: Pair, clients: int) -> Iterator[Load]:
    seen, done = Load(), threading.Event()

    def client(first: int) -> None:
        turns = count(first)
        while not done.wait(PAUSE):
            seen.call(replicas[first], next(turns))

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, n) for n in range(clients)]
        try:
            yield seen
        finally:
            done.set()
        for future in running:
            future.result()


def survive(
    weir: Weir, store: Topology, fail: Callable[[Valkey], None], clients: int = 4, turns: int = 12
) -> str:
    """Fails the first primary for good. Returns what it measured, or raises."""
    with pair(weir, store.settings()) as replicas:
        with load(replicas, clients) as seen:
            seen.await_turns(turns)
            replicated = dict(seen.histories)
            store.replicate()
            fail(store.primaries[0])
            promoted = until(lambda: store.replicas[0].info()["role"] == "master", "a primary", 90)
            ready = until(lambda: all(map(web.ready, replicas.servers)), "both to be ready", 40)
            seen.await_turns(turns)
        assert max(seen.sizes) <= CAP
        assert set(seen.refusals) <= {503}, seen.refusals

        # Without its form a result would now pass whole. Equal cuts would prove nothing.
        switch(replicas, "observe")
        changed = {
            call
            for n, (call, page) in enumerate(seen.histories.items())
            if seams.provider(replicas[n], SIZE, call=call) != page
        }
        assert not changed & replicated.keys()
        for n, page in enumerate(replicated.values()):
            seams.accepted(seams.read_on(replicas[n], page))
        assert [web.metric(it, "weir_store_resets_total") for it in replicas.servers] == [0, 0]
    return (
        f"a replica took over in {promoted:.1f} s, and Weir was ready {ready:.1f} s later; "
        f"of {len(seen.sizes)} calls none was over its cap, {len(seen.refusals)} got 503, and the "
        f"slowest took {max(seen.waits):.1f} s; {len(changed)} of {len(seen.histories)} histories "
        f"changed, none of the {len(replicated)} known to be replicated"
    )
