"""While its store fails, Weir keeps the cap and says so, and afterwards it recovers by itself."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from resilience import mounts
from resilience.claims import KIB, MIB, claim, run
from support import samples, seams, web
from support.valkey import DURABLE, valkey
from support.waiting import until
from support.weir import CAP, Json, Server, Weir

Outage = Callable[[], AbstractContextManager[None]]
SIZES = [100 * KIB, 10 * MIB]
RECEIPTS = 100


@dataclass(frozen=True)
class Answer:
    seam: str
    text: str
    refused: bool


def call_every_seam(server: Server) -> list[Answer]:
    def call(case: tuple[seams.Seam, int]) -> Answer:
        seam, size = case
        try:
            return Answer(seam.__name__, seam(server, size), refused=False)
        except seams.RefusedError as error:
            return Answer(seam.__name__, error.reply.text, refused=True)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(call, product(seams.ALL, SIZES)))


def reports(server: Server, up: bool) -> float:
    """The seconds until `/readyz` and `weir_store_up` both report the wanted state."""
    return until(
        lambda: web.ready(server) == up and web.metric(server, "weir_store_up") == up,
        f"/readyz and weir_store_up to say {'up' if up else 'down'}",
    )


def reads(server: Server, answer: Answer) -> bool:
    return "w1_" in answer.text and seams.read_on(server, answer.text).status == 200


def check_seams(name: str, server: Server, outage: Outage) -> None:
    reports(server, up=True)
    before = call_every_seam(server)
    with outage():
        noticed = reports(server, up=False)
        during = call_every_seam(server)
        small = [seam(server, 200) for seam in (seams.http, seams.mcp)]
        claim(
            not web.ready(server) and not web.metric(server, "weir_store_up"),
            f"{name}: /readyz and weir_store_up say down after {noticed:.1f} s, and stay so",
        )
        claim(web.fetch(server.ops_url, "/healthz").status == 200, f"{name}: /healthz is 200")
    recovered = reports(server, up=True)
    after = call_every_seam(server)

    largest = max(len(answer.text.encode()) for answer in before + during + after)
    claim(largest <= CAP, f"{name}: the largest answer is {largest} bytes, with a cap of {CAP}")
    claim(small == [samples.log(200)] * 2, f"{name}: small http and mcp results pass whole")
    refused = [answer.seam for answer in during if answer.refused]
    cut = [answer for answer in during if not answer.refused]
    honest = sum("unavailable" in answer.text[-400:] or reads(server, answer) for answer in cut)
    claim(
        0 < honest == len(cut) and "http" not in refused,
        f"{name}: {honest} of {len(cut)} pages say that the rest is unavailable or can be read on;"
        f" refused: {', '.join(refused) or 'none'}",
    )
    good = sum(reads(server, answer) for answer in before + after)
    claim(
        good == len(before + after),
        f"{name}: ready again after {recovered:.1f} s;"
        f" {good} of {len(before + after)} tokens from before and after read",
    )


def check_receipts(name: str, server: Server, state: Path, outage: Outage) -> None:
    def call() -> str:
        return str(web.fetch(server.url, "/http/log/200").headers["Weir-Receipt"])

    def written() -> set[str]:
        whole_lines = (state / "receipts.jsonl").read_text().split("\n")[:-1]
        return {json.loads(line)["id"] for line in whole_lines}

    def settled_drops() -> float:
        last = call()
        until(lambda: last in written(), "a receipt to be written")
        return web.metric(server, "weir_receipts_dropped_total")

    earlier = settled_drops()
    with outage():
        ids = {call() for _ in range(RECEIPTS)}
        # Receipts are flushed within a second, but those that wait for the disk may yet be kept.
        with suppress(TimeoutError):
            until(lambda: ids <= written(), "receipts", patience=3)
    dropped = settled_drops() - earlier
    missing = len(ids - written())
    claim(
        missing == dropped,
        f"{name}: {missing} of {len(ids)} receipts are missing, {dropped:.0f} counted as dropped",
    )


def check(name: str, weir: Weir, state: Path, config: Json, outage: Outage) -> None:
    with replace(weir, state=state).serve(config=config) as server:
        try:
            check_seams(name, server, outage)
            check_receipts(name, server, state, outage)
        except (TimeoutError, seams.RefusedError) as error:
            claim(False, f"{name}: {error}")


@contextmanager
def between(begin: Callable[[], None], end: Callable[[], None]) -> Iterator[None]:
    begin()
    try:
        yield
    finally:
        end()


def main(weir: Weir) -> None:
    disk, locked, replica = (weir.root / name for name in ("disk", "locked", "replica"))
    with seams.routes() as routes:
        config: Json = {"routes": routes}
        with mounts.small_disk(disk):
            check("full disk", weir, disk / "state", config, lambda: mounts.full(disk))
        check("read-only", weir, locked, config, lambda: mounts.read_only(locked))
        with valkey(weir.root, *DURABLE) as store:
            config = {**config, **store.settings()}
            check("valkey stopped", weir, replica, config, lambda: between(store.stop, store.start))
            check("valkey frozen", weir, replica, config, lambda: between(store.freeze, store.thaw))


if __name__ == "__main__":
    mounts.enter_namespace()
    run(main)
