"""A stopped process holds no other up for long, and a truncated payload ends no process."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from resilience.claims import KIB, MIB, claim, run
from support import samples, seams, web
from support.processes import spawn
from support.waiting import until
from support.weir import CAP, Weir, policy

STOPS = 200
LONGEST_WAIT = 20
"""Seconds: the store's longest wait for a lock, the receipts' wait, and time to run."""


def cut_beside_a_stopped_cut(
    weir: Weir, source: Path, usual: float, seed: int
) -> tuple[str, float]:
    """The second cut's page, and the seconds that it took."""
    weir, chance = replace(weir, state=weir.root / f"stop-{seed}"), random.Random(seed)

    def cut() -> str:
        with source.open() as text, spawn(weir.command("cut"), stdin=text, stdout=pipe) as process:
            return process.communicate(timeout=3 * LONGEST_WAIT)[0]

    pipe = subprocess.PIPE
    if seed % 2:
        cut()
    with source.open() as text, spawn(weir.command("cut"), stdin=text, stdout=pipe) as stopped:
        time.sleep(chance.uniform(0, usual))
        stopped.send_signal(signal.SIGSTOP)
        start = time.monotonic()
        return cut(), time.monotonic() - start


def stop_cuts(weir: Weir) -> None:
    source = weir.root / "source.log"
    source.write_text(samples.log(20 * KIB))
    _, usual = cut_beside_a_stopped_cut(weir, source, 0, STOPS)
    with ThreadPoolExecutor(4) as pool:
        cuts = list(pool.map(partial(cut_beside_a_stopped_cut, weir, source, usual), range(STOPS)))
    good = sum(0 < len(page.encode()) <= CAP for page, _ in cuts)
    held_up = sum("w1_" not in page for page, _ in cuts)
    longest = max(seconds for _, seconds in cuts)
    claim(good == STOPS, f"{good} of {STOPS} cuts beside a stopped one gave a page within the cap")
    claim(
        held_up and longest < LONGEST_WAIT,
        f"{held_up} met a lock; the longest took {longest:.1f} s",
    )


def truncate_a_search(weir: Weir) -> None:
    state = weir.root / "truncated"
    head = policy(rules=[{"tool": "text", "view": "head"}])
    with seams.routes() as routes:
        config = {"routes": [{**routes[0], "tools": [{"name": "text", "path": "/log/*"}]}]}
        with replace(weir, state=state).serve(config=config, policy=head) as server:
            page = seams.http(server, 32 * MIB)
            [payload] = (state / "results").iterdir()
            maps = Path(f"/proc/{server.process.pid}/maps")
            until(lambda: payload.name not in maps.read_text(), "the cut to end")
            with ThreadPoolExecutor(1) as pool:
                search = pool.submit(seams.read_on, server, page, "?search=[a-m].{40}[A-Z]x")
                until(lambda: payload.name in maps.read_text(), "the search to start")
                os.truncate(payload, 0)
                status = search.result().status
            claim(status == 410 and web.ready(server), f"a truncated search gave {status}")


def main(weir: Weir) -> None:
    truncate_a_search(weir)
    stop_cuts(weir)


if __name__ == "__main__":
    run(main)
