"""How long small calls take while 100 MB results are being cut."""

import multiprocessing
import time
from collections.abc import Iterator
from functools import partial
from multiprocessing.synchronize import Event
from statistics import quantiles

import bodies
import peers
from measure import Figure, in_turns
from peers import Peer

from support.weir import Weir

CALLS = 2000
GAP = 0.001


def under_large_cuts(builds: list[Weir]) -> Iterator[Figure]:
    root = builds[0].root
    # Two tools, so that a small call never waits behind a large one anywhere but in Weir.
    with (
        peers.tool(root, {"result.json": bodies.issues(2000)}) as small,
        peers.tool(root, {"build.log": bodies.build_log(1_000_000) * 100}) as large,
        peers.weirs(builds, {"/small": small, "/large": large}) as proxies,
    ):
        series = in_turns(
            *(partial(p99, proxy) for p99 in (_p99, _p99_beside_cuts) for proxy in proxies)
        )
    quiet, busy = series[: len(builds)], series[len(builds) :]
    alone, beside = quiet[0].median, busy[0].median
    readings = f"alone {alone * 1e3:.2f}, beside the cuts {beside * 1e3:.2f} ms"
    work = "Small calls' p99 while 100 MB results are being cut"
    costs = {"p99 alone": quiet, "p99 beside the cuts": busy}
    yield Figure(work, readings, beside / alone, "times their p99 alone", 5, costs=costs)


def _p99(proxy: Peer) -> float:
    connection, waits = proxy.connect(), []
    for _ in range(CALLS):
        time.sleep(GAP)
        start = time.perf_counter()
        peers.get(connection, "/small/result.json")
        waits.append(time.perf_counter() - start)
    return quantiles(waits, n=100)[-1]


def _p99_beside_cuts(proxy: Peer) -> float:
    began, enough = multiprocessing.Event(), multiprocessing.Event()
    cutter = multiprocessing.Process(target=_cut_until, args=(proxy, began, enough))
    cutter.start()
    began.wait()
    p99 = _p99(proxy)
    enough.set()
    cutter.join()
    assert cutter.exitcode == 0
    return p99


def _cut_until(proxy: Peer, began: Event, enough: Event) -> None:
    connection = proxy.connect()
    began.set()
    while not enough.is_set():
        headers, _ = peers.get(connection, "/large/build.log")
        assert "weir-token" in headers
