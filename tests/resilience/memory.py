"""Under a 256 MiB cap and the default limits, Weir survives each flood while small calls go on."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from resilience import cgroup, floods, usage
from resilience.claims import MIB, claim, run
from support import samples, seams, web
from support.weir import Json, Server, Weir

LIMIT = 256 * MIB
Flood = Callable[[Server], str]
FLOODS: list[tuple[str, str, Flood]] = [
    ("crowd on http", "enforce", partial(floods.crowd, seam=seams.http)),
    ("crowd on mcp, JSON", "enforce", partial(floods.crowd, seam=seams.mcp)),
    ("crowd on mcp, SSE", "enforce", partial(floods.crowd, seam=seams.mcp_sse)),
    ("never read, enforce", "enforce", floods.never_read),
    ("never read, observe", "observe", floods.never_read),
    ("endless response", "enforce", partial(floods.one_result, path="/http/endless")),
    ("endless requests", "enforce", floods.endless_requests),
    ("10 GiB of gzip", "enforce", partial(floods.one_result, path="/http/bomb")),
]


def peak_memory(server: Server, over: threading.Event) -> int:
    peak = 0
    while not over.wait(0.01):
        peak = max(peak, usage.anonymous_bytes(server))
    return peak


def small_calls(server: Server, over: threading.Event) -> tuple[list[float], int]:
    """The seconds that each good call took, and how many failed."""
    latencies, failures = [], 0
    turns, expected = cycle([seams.http, seams.mcp, seams.mcp_sse]), samples.log(200)
    while not over.wait(0.02):
        start = time.monotonic()
        try:
            whole = next(turns)(server, 200) == expected
        except (*web.BROKEN, seams.RefusedError, ValueError):
            whole = False
        if whole:
            latencies.append(time.monotonic() - start)
        else:
            failures += 1
    return latencies, failures


def endure(name: str, server: Server, group: cgroup.Cgroup, flood: Flood) -> None:
    assert group.members() == [server.process.pid]
    over, start = threading.Event(), time.monotonic()
    with ThreadPoolExecutor() as pool:
        peak, calls = pool.submit(peak_memory, server, over), pool.submit(small_calls, server, over)
        try:
            claim(True, f"{name}: {flood(server)}, in {time.monotonic() - start:.0f} s")
        except (*web.BROKEN, seams.RefusedError, AssertionError, ValueError) as error:
            claim(False, f"{name}: {error!r}")
        finally:
            over.set()
    kills = group.oom_kills()
    claim(
        kills == 0 and server.process.poll() is None and web.ready(server),
        f"{name}: peak anonymous memory {peak.result() / MIB:.0f} MiB, {kills} OOM kills",
    )
    latencies, failures = calls.result()
    claim(
        latencies and not failures,
        f"{name}: {len(latencies)} small calls, {failures} failed,"
        f" the slowest {max(latencies, default=0):.2f} s",
    )


def warm(routes: list[Json]) -> None:
    """Has the tool make its large results, which would otherwise slow the small calls."""
    tool = routes[0]["upstream"]
    web.fetch(tool, "/bomb")
    web.fetch(tool, "/", seams.mcp_call(floods.SIZE, sse=False))


def main(weir: Weir) -> None:
    with seams.routes() as routes:
        warm(routes)
        for name, mode, flood in FLOODS:
            with TemporaryDirectory(dir=weir.root) as state, cgroup.capped(LIMIT) as group:
                confined = replace(weir, state=Path(state), launcher=group.launcher)
                with confined.serve("--mode", mode, config={"routes": routes}) as server:
                    endure(name, server, group, flood)


if __name__ == "__main__":
    run(main)
