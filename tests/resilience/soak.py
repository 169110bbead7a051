"""Ten minutes of mixed traffic leave memory, descriptors and the store's size flat."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from statistics import median

from resilience import usage
from resilience.claims import KIB, MIB, claim, run
from support import seams, web
from support.valkey import valkey
from support.weir import CAP, Server, Weir, policy

SECONDS = 600
ROUNDS_PER_SECOND = 3
STORE_BYTES = 16 * MIB
SESSIONS = 50
RECEIPTS_BYTES = 128 * KIB
LIMITS = {"store_bytes": STORE_BYTES, "sessions": SESSIONS, "receipts_bytes": RECEIPTS_BYTES}
# Conversations recur, since it is `turns` that fills the store with first forms.
CONVERSATIONS = 100
GROWTH = 0.10
"""How far the median of the last quarter may lie above that of the second."""


@dataclass
class Subject:
    name: str
    server: Server
    gauges: dict[str, Callable[[], float]]
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def one_round(server: Server, n: int) -> None:
    """One round in a new session: each seam, small and large, paging, a mistake and a hang-up."""
    session = {"Weir-Session": f"session-{n}"}
    size = 2 * MIB if n % 20 == 0 else 100 * KIB
    seams.http(server, 200, session)
    seams.mcp(server, 200, session)
    cut = [
        seams.http(server, size, session),
        seams.mcp(server, 100 * KIB, session, sse=n % 2 == 0),
        seams.accepted(web.fetch(server.url, "/http/rows/1000", headers=session)).text,
        seams.provider(server, 40 * KIB, session, call=f"call-{n % CONVERSATIONS}"),
    ]
    assert all(len(page.encode()) <= CAP for page in cut)
    for page in cut[:3]:
        seams.accepted(seams.read_on(server, page))
    seams.accepted(seams.read_on(server, cut[0], f"?search=orders/{n % 500}"))
    assert seams.read_on(server, cut[0], "?lines=some").status == 400
    with closing(web.connect(server.url)) as impatient:
        web.send(impatient, f"/http/log/{size}")


def drive(subject: Subject) -> int:
    start, rounds = time.monotonic(), 0
    while (elapsed := time.monotonic() - start) < SECONDS:
        time.sleep(max(0, rounds / ROUNDS_PER_SECOND - elapsed))
        if rounds % ROUNDS_PER_SECOND == 0:
            now = {name: gauge() for name, gauge in subject.gauges.items()}
            print(subject.name, round(elapsed), now, file=sys.stderr)
            for name, value in now.items():
                subject.samples[name].append(value)
        one_round(subject.server, rounds)
        rounds += 1
    return rounds


def watch(name: str, weir: Weir, server: Server) -> Subject:
    state = weir.state
    assert state
    gauges: dict[str, Callable[[], float]] = {
        "anonymous MiB": lambda: usage.anonymous_bytes(server) / MIB,
        "descriptors": lambda: usage.descriptors(server),
        "state directory MiB": lambda: usage.disk_bytes(state) / MIB,
        "receipts MiB": lambda: usage.disk_bytes(state, "receipts*") / MIB,
        "weir_store_bytes MiB": lambda: web.metric(server, "weir_store_bytes") / MIB,
    }
    return Subject(name, server, gauges)


def judge(subject: Subject, rounds: int) -> None:
    name = subject.name
    claim(rounds > 10 * SESSIONS, f"{name}: {rounds} rounds of 12 requests, each in a new session")
    for gauge, values in subject.samples.items():
        quarter = len(values) // 4
        before, after = median(values[quarter : 2 * quarter]), median(values[-quarter:])
        claim(
            0 < after <= before * (1 + GROWTH),
            f"{name}: {gauge} {before:.2f} -> {after:.2f}, at most {max(values):.2f}",
        )
    stored = max(subject.samples["weir_store_bytes MiB"]) * MIB
    claim(
        STORE_BYTES / 2 < stored <= STORE_BYTES, f"{name}: the store filled to {stored:.0f} bytes"
    )
    on_disk = max(subject.samples["state directory MiB"]) * MIB
    claim(on_disk <= 2 * STORE_BYTES, f"{name}: the disk held at most {on_disk:.0f} bytes")
    sessions = (f"/_weir/sessions/session-{n}" for n in range(rounds))
    kept = sum(web.fetch(subject.server.url, path).status == 200 for path in sessions)
    claim(0 < kept <= SESSIONS, f"{name}: {kept} sessions kept, with a limit of {SESSIONS}")


def main(weir: Weir) -> None:
    alone, replica = (replace(weir, state=weir.root / name) for name in ("alone", "replica"))
    rules = policy(context={}, breaker={}, calls={"budget": 100})
    # The pool is left last, so that an interrupt ends its work by ending the servers.
    with ThreadPoolExecutor() as pool, seams.routes() as routes, valkey(weir.root) as store:
        config = {"routes": routes, "limits": LIMITS}
        with (
            alone.serve(config=config, policy=rules) as embedded,
            replica.serve(config={**config, **store.settings()}, policy=rules) as shared,
        ):
            subjects = [watch("embedded", alone, embedded), watch("valkey", replica, shared)]
            subjects[1].gauges["server MiB"] = lambda: (
                int(re.findall(r"used_memory:(\d+)", store.ask("INFO", "memory"))[0]) / MIB
            )
            subjects[1].gauges["server keys"] = lambda: int(store.ask("DBSIZE"))
            for subject, rounds in zip(subjects, list(pool.map(drive, subjects)), strict=True):
                judge(subject, rounds)


if __name__ == "__main__":
    run(main)
