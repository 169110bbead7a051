"""After 50 SIGKILLs under load, every token still reads and no allowance is overspent."""

import random
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count

from resilience.claims import KIB, MIB, claim, run
from support import pages, samples, seams, web
from support.valkey import valkey
from support.waiting import until
from support.weir import Json, Server, Weir, policy

KILLS = 50
CAP = 4 * KIB
ALLOWANCE = {"pages": 10, "bytes": 30_000, "items": 200}
POLICY = policy(
    default={"initial": {"bytes": CAP, "items": 50}, "continuation": ALLOWANCE},
    rules=[{"tool": tool, "view": "head"} for tool in ("text", "log")],
)
SIZE = 64 * KIB
SOURCE = samples.log(SIZE)
# Each entry exhausts a different part of the allowance: pages, bytes or items.
DRAINS = [
    (f"/http/log/{SIZE}", "lines", 1),
    (f"/http/log/{SIZE}", "lines", 100),
    ("/http/rows/1000", "items", 40),
]


@dataclass
class Drained:
    """A result that readers race to exhaust. No query is sent twice, so none is free."""

    first: str
    query: str
    span: int
    starts: Iterator[int] = field(default_factory=lambda: count(1))
    received: list[web.Reply] = field(default_factory=list)
    spent: bool = False

    def draw(self, server: Server) -> None:
        start = next(self.starts)
        query = f"?{self.query}={start}-{start + self.span}"
        self.spent |= not self.record(seams.read_on(server, self.first, query))

    def record(self, reply: web.Reply) -> bool:
        if reply.status == 403 and reply.json()["code"] == "budget_spent":
            return False
        self.received.append(seams.accepted(reply))
        return True

    def total(self) -> dict[str, int]:
        arrays = self.received if self.query == "items" else []
        return {
            "pages": len(self.received),
            "bytes": sum(len(reply.body) for reply in self.received),
            "items": sum(len(pages.items(reply.text)[0]) for reply in arrays),
        }


class Load:
    def __init__(self) -> None:
        self.server: Server | None = None
        self.up = threading.Event()
        self.over = False
        self.answered: list[None] = []
        self.broken_by: list[int] = []
        self.tokens: list[tuple[str, int]] = []
        """Each page that has allowance left, and the position in `SOURCE` that its token names."""
        self.drained: list[Drained] = []

    def repeat(self, step: Callable[[Server], None]) -> None:
        while self.up.wait() and not self.over:
            server = self.server
            assert server
            try:
                step(server)
                self.answered.append(None)
            except ConnectionRefusedError:
                pass
            except web.BROKEN:
                self.broken_by.append(server.process.pid)

    def page(self, server: Server) -> None:
        seam = random.choice([seams.http, seams.mcp, seams.provider])
        large = seam is not seams.provider and random.random() < 0.05
        page, offset = seam(server, 2 * MIB if large else SIZE), 0
        for _ in range(2):
            offset += len(pages.content(page))
            self.tokens.append((page, offset))
            page = seams.accepted(seams.read_on(server, page)).text
        self.tokens.append((page, offset + len(pages.content(page))))

    def drain(self, server: Server) -> None:
        if unspent := [result for result in self.drained[-8:] if not result.spent]:
            random.choice(unspent).draw(server)
        else:
            path, query, span = random.choice(DRAINS)
            self.drained.append(
                Drained(seams.accepted(web.fetch(server.url, path)).text, query, span)
            )

    def await_answers(self, wanted: int) -> None:
        total = len(self.answered) + wanted
        until(lambda: len(self.answered) >= total, "answers under load")


def batter(weir: Weir, config: Json) -> Load:
    load = Load()
    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(load.repeat, step) for step in [load.page, load.drain] * 4]
        try:
            for _ in range(KILLS):
                with weir.serve(config=config, policy=POLICY) as load.server:
                    load.up.set()
                    load.await_answers(random.randint(10, 60))
                    load.server.process.kill()
                    load.up.clear()
        finally:
            load.over = True
            load.up.set()
            for client in clients:
                client.result()
    return load


def goes_on(server: Server, page: str, offset: int) -> bool:
    reply = seams.read_on(server, page)
    text = pages.content(reply.text) if reply.status == 200 else ""
    return bool(text) and SOURCE.startswith(text, offset)


def audit(name: str, weir: Weir, config: Json) -> None:
    weir = replace(weir, state=weir.root / name)
    load = batter(weir, config)
    hits = len(set(load.broken_by))
    claim(
        hits > KILLS / 2,
        f"{name}: {hits} of {KILLS} kills broke requests, {len(load.broken_by)} in all",
    )
    with weir.serve(config=config, policy=POLICY) as server:
        good = sum(goes_on(server, *token) for token in load.tokens)
        claim(
            0 < good == len(load.tokens),
            f"{name}: {good} of {len(load.tokens)} tokens give the source's next bytes",
        )
        known = 0
        for result in load.drained:
            held = [result.first, *(reply.text for reply in result.received)]
            # Whatever a kill gave back to the allowance is drawn now.
            result.spent = False
            while not result.spent and len(result.received) <= ALLOWANCE["pages"]:
                result.draw(server)
            for token in set(map(pages.token, held)):
                result.record(seams.read_on(server, token, f"?{result.query}=500-501"))
                known += 1
    print(f"     {name}: {known} tokens of exhausted results give a page or budget_spent")
    totals = [result.total() for result in load.drained]
    for part, allowed in ALLOWANCE.items():
        most = max(total[part] for total in totals)
        claim(
            allowed * 0.8 < most <= allowed,
            f"{name}: of {len(totals)} spent results, none gave over {most} of {allowed} {part}",
        )


def main(weir: Weir) -> None:
    with seams.routes() as routes, valkey(weir.root) as store:
        text = {"tools": [{"name": "text", "path": "/log/*"}]}
        routes = [{**route, **text} if route["kind"] == "http" else route for route in routes]
        audit("embedded", weir, {"routes": routes})
        audit("valkey", weir, {"routes": routes, **store.settings()})


if __name__ == "__main__":
    run(main)
