"""The CPU time of a request through `weir serve`."""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bodies
import floor
import peers
from measure import Figure, cpu_per_call, in_turns
from peers import Peer

from support.processes import spawn
from support.weir import CAP, Weir, policy

MB = 1_000_000
HERE = Path(__file__).resolve().parent
HEADROOM = HERE.parents[1] / "target/interop/python-headroom/bin/python"
QUIET = {
    "DO_NOT_TRACK": "1",
    "HEADROOM_BEACON": "off",
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_TELEMETRY": "off",
    "HEADROOM_UPDATE_CHECK": "off",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def fits(builds: list[Weir]) -> Iterator[Figure]:
    body = bodies.issues(2000)
    yield _beside_floor(builds, "A 2 KB JSON result that fits", body, connections=32, target=1.3)


def array(builds: list[Weir]) -> Iterator[Figure]:
    body = bodies.issues(MB)
    yield _beside_floor(
        builds, "A 1 MB JSON array, cut and stored", body, connections=4, target=1.6
    )


def log(builds: list[Weir]) -> Iterator[Figure]:
    """Weir's time is that of the whole request. Headroom's is that of one call in its process."""
    own = os.environ.get("BENCH_LOG")
    text = Path(own).read_text(encoding="utf-8", errors="replace") if own else bodies.build_log(MB)
    root = builds[0].root
    path = root / "build.log"
    path.write_text(text, encoding="utf-8")
    command = [str(HEADROOM), str(HERE / "headroom_cpu.py"), str(path)]
    with (
        peers.tool(root, {"build.log": text}) as tool,
        peers.weirs(builds, {"/": tool}) as proxies,
        spawn(command, QUIET, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as headroom,
    ):
        for proxy in proxies:
            _, page = peers.get(proxy.connect(), "/build.log")
            assert len(page) <= CAP
            assert own or bodies.FAILURE.encode() in page

        def compress(compressor: str) -> float:
            assert headroom.stdout
            print(compressor, file=headroom.stdin, flush=True)
            return float(headroom.stdout.readline())

        *weirs, as_log, as_text = in_turns(
            *(partial(under_load, proxy, "/build.log", 4) for proxy in proxies),
            partial(compress, "log"),
            partial(compress, "text"),
        )
    work = f"A {len(text) / MB:.1f} MB log, evidence view"
    ours = weirs[0].median
    for compressor, theirs in [("LogCompressor", as_log.median), ("TextCrusher", as_text.median)]:
        readings = f"Weir {ours * 1e3:.2f}, Headroom's {compressor} {theirs * 1e3:.0f} ms"
        yield Figure(work, readings, theirs / ours, "times faster", costs={"CPU": weirs})


def pages(builds: list[Weir]) -> Iterator[Figure]:
    allowance = {"bytes": "1GiB", "items": 10**7, "pages": 10**5}
    generous = policy(default={"continuation": allowance})
    array, text = bodies.issues(MB), bodies.build_log(MB)
    hundredfold = f"[{','.join([array[1:-1]] * 100)}]"
    for kind, files in [
        ("JSON array", {"small": array, "large": hundredfold}),
        ("log", {"small": text, "large": text * 100}),
    ]:
        with (
            peers.tool(builds[0].root, files) as tool,
            peers.weirs(builds, {"/": tool}, generous) as proxies,
        ):
            series = in_turns(
                *(partial(_next_pages, proxy, f"/{name}") for name in files for proxy in proxies)
            )
        costs = {"CPU at 1 MB": series[: len(builds)], "CPU at 100 MB": series[len(builds) :]}
        small, large = (weirs[0].median for weirs in costs.values())
        readings = f"of 1 MB {small * 1e3:.2f}, of 100 MB {large * 1e3:.2f} ms"
        apart = max(small, large) / min(small, large)
        yield Figure(f"The next page of a {kind}", readings, apart, "times apart", 2, costs=costs)


def _beside_floor(
    builds: list[Weir], work: str, body: str, connections: int, target: float
) -> Figure:
    root, decision = builds[0].root, "cut" if len(body) > CAP else "pass"
    with (
        peers.tool(root, {"result.json": body}) as tool,
        peers.weirs(builds, {"/": tool}) as weirs,
        peers.haproxy(root, tool) as haproxy,
        peers.nginx(root, tool) as nginx,
    ):
        for weir in weirs:
            headers, _ = peers.get(weir.connect(), "/result.json")
            assert headers["weir-decision"] == decision
            assert ("weir-token" in headers) == (decision == "cut")
        loads = [
            partial(under_load, proxy, "/result.json", connections)
            for proxy in (*weirs, haproxy, nginx)
        ]
        # One second of load varies by more than the margin of the targets.
        *ours, relay, other, hashing = in_turns(
            *loads, partial(floor.sha256_seconds, body.encode()), rounds=20
        )
    named = {"Weir": ours[0], "HAProxy": relay, "SHA-256": hashing, "nginx": other}
    readings = ", ".join(f"{name} {series.median * 1e6:.1f}" for name, series in named.items())
    ratio = ours[0].times(relay + hashing)
    return Figure(work, f"{readings} µs", ratio, "times the floor", target, costs={"CPU": ours})


def under_load(proxy: Peer, path: str, connections: int, *headers: str) -> float:
    def load() -> int:
        command = ["wrk", "-t1", f"-c{connections}", "-d1s", proxy.url(path)]
        command += [f"--header={header}" for header in headers]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        # An error would be cheap, and so flatter the proxy that made it.
        assert "Non-2xx" not in report, report
        assert "Socket errors" not in report, report
        return int(re.findall(r"(\d+) requests in", report)[0])

    return cpu_per_call(proxy.pid, load)


def _next_pages(proxy: Peer, path: str) -> float:
    connection = proxy.connect()
    first, _ = peers.get(connection, path)

    def read_on(count: int = 50) -> int:
        headers = first
        for _ in range(count):
            headers, _ = peers.get(connection, headers["weir-next"])
        return count

    return cpu_per_call(proxy.pid, read_on)
