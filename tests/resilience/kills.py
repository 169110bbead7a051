"""SIGKILLs under load lose no token, change no history and leave no cut without its receipt."""

import base64
import json
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from resilience.claims import KIB, MIB, claim, run
from resilience.conversations import Conversations
from support import pages, samples, seams, web
from support.valkey import valkey
from support.weir import Json, Server, Weir, policy

KILLS = int(os.environ.get("KILLS", "1000"))
SEED = int(os.environ.get("SEED", "1"))
MOST_STEPS = 16
"""A process is killed after up to this many of the clients' steps, and a few milliseconds more."""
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
        self.random = random.Random(SEED)
        self.server: Server | None = None
        self.up = threading.Event()
        self.over = False
        self.answered = threading.Semaphore(0)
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
                self.answered.release()
            except ConnectionRefusedError:
                pass
            except web.BROKEN:
                self.broken_by.append(server.process.pid)

    def page(self, server: Server) -> None:
        seam = self.random.choice([seams.http, seams.mcp])
        large = self.random.random() < 0.03
        page, offset = seam(server, 2 * MIB if large else SIZE), 0
        for _ in range(2):
            offset += len(pages.content(page))
            self.tokens.append((page, offset))
            page = seams.accepted(seams.read_on(server, page)).text
        self.tokens.append((page, offset + len(pages.content(page))))

    def drain(self, server: Server) -> None:
        if unspent := [result for result in self.drained[-8:] if not result.spent]:
            self.random.choice(unspent).draw(server)
        else:
            path, query, span = self.random.choice(DRAINS)
            self.drained.append(
                Drained(seams.accepted(web.fetch(server.url, path)).text, query, span)
            )


def batter(weir: Weir, config: Json, talks: Conversations) -> Load:
    load, lives = Load(), random.Random(SEED)
    steps: list[Callable[[Server], None]] = [load.page, load.drain, talks.talk] * 2
    steps += [load.page, partial(talks.talk, delay=0)]
    with ThreadPoolExecutor(len(steps)) as pool:
        clients = [pool.submit(load.repeat, step) for step in steps]
        try:
            for _ in range(KILLS):
                with weir.serve(config=config, policy=POLICY) as load.server:
                    load.answered = threading.Semaphore(0)
                    load.up.set()
                    for _ in range(lives.randint(1, MOST_STEPS)):
                        assert load.answered.acquire(timeout=60), "no answer under load"
                    time.sleep(lives.uniform(0, 0.01))
                    load.up.clear()
                    load.server.process.kill()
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


def check_tokens(name: str, server: Server, tokens: list[tuple[str, int]]) -> None:
    good = sum(goes_on(server, *token) for token in tokens)
    claim(0 < good == len(tokens), f"{name}: {good} of {len(tokens)} tokens give the next bytes")


def check_allowances(name: str, server: Server, drained: list[Drained]) -> None:
    known = 0
    for result in drained:
        held = [result.first, *(reply.text for reply in result.received)]
        # Whatever a kill gave back to the allowance is drawn now.
        result.spent = False
        while not result.spent and len(result.received) <= ALLOWANCE["pages"]:
            result.draw(server)
        for token in set(map(pages.token, held)):
            result.record(seams.read_on(server, token, f"?{result.query}=500-501"))
            known += 1
    print(f"     {name}: {known} tokens of exhausted results give a page or budget_spent")
    totals = [result.total() for result in drained]
    for part, allowed in ALLOWANCE.items():
        most = max(total[part] for total in totals)
        claim(
            allowed * 0.8 < most <= allowed,
            f"{name}: of {len(totals)} spent results, none gave over {most} of {allowed} {part}",
        )


def check_histories(name: str, observer: Server, talks: Conversations) -> None:
    """`enforce` would make a lost form again alike, but `observe` lets its result through."""
    compared = len(talks.seen)
    for conversation in talks.all:
        talks.send(observer, conversation)
    changed = talks.changed()
    claim(
        compared and not changed,
        f"{name}: {len(changed)} of {compared} histories changed, after {talks.retries} retries",
    )


def check_receipts(name: str, receipts: Path, cuts: list[str]) -> None:
    recorded = set()
    for line in receipts.read_bytes().splitlines():
        # A kill may tear the line that is being written.
        with suppress(ValueError):
            receipt = json.loads(line)
            if receipt["event"] == "result" and receipt["decision"] == "cut":
                recorded.add(receipt["continuation"].get("result"))
    ids = {base64.urlsafe_b64decode(pages.token(page)[3:])[:12].hex() for page in cuts}
    claim(
        ids and ids <= recorded, f"{name}: {len(ids & recorded)} of {len(ids)} cuts have a receipt"
    )


def audit(name: str, weir: Weir, settings: Json) -> None:
    weir, receipts = replace(weir, state=weir.root / name), weir.root / f"{name}.jsonl"
    talks, start = Conversations(SOURCE[: 3 * CAP]), time.monotonic()
    with seams.routes(talks.model) as routes:
        text = {"tools": [{"name": "text", "path": "/log/*"}]}
        config = {
            "routes": [{**route, **text} if route["kind"] == "http" else route for route in routes],
            "receipts": str(receipts),
            "limits": {"receipts_bytes": "4GiB"},
            **settings,
        }
        load = batter(weir, config, talks)
        hits, seconds = len(set(load.broken_by)), time.monotonic() - start
        claim(hits > KILLS / 2, f"{name}: {hits} of {KILLS} kills broke requests ({seconds:.0f} s)")

        # Resending a history would restore a lost result, so the tokens come first.
        with weir.serve(config=config, policy=POLICY) as server:
            forms = [(page, len(pages.content(page))) for page in talks.pages()]
            check_tokens(f"{name}, tools", server, load.tokens)
            check_tokens(f"{name}, provider", server, forms)
            check_allowances(name, server, load.drained)
        with weir.serve("--mode", "observe", config=config, policy=POLICY) as server:
            check_histories(name, server, talks)

    # The provider has now also seen each form that was stored just before a kill.
    cuts = [*talks.pages(), *(page for page, _ in load.tokens), *(it.first for it in load.drained)]
    check_receipts(name, receipts, cuts)


def main(weir: Weir) -> None:
    audit("embedded", weir, {})
    with valkey(weir.root) as store:
        audit("valkey", weir, store.settings())


if __name__ == "__main__":
    run(main)
