"""The CPU time of a request through `weir serve`."""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bodies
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


def fits(weir: Weir) -> Iterator[Figure]:
    ours, haproxy, nginx = _beside_proxies(weir, bodies.issues(2000), "pass", connections=32)
    readings = f"Weir {ours * 1e6:.1f}, HAProxy {haproxy * 1e6:.1f}, nginx {nginx * 1e6:.1f} µs"
    yield Figure("A 2 KB JSON result that fits", readings, ours / haproxy, "times HAProxy", 1.6)


def array(weir: Weir) -> Iterator[Figure]:
    ours, haproxy, nginx = _beside_proxies(weir, bodies.issues(MB), "cut", connections=4)
    readings = f"Weir {ours * 1e3:.2f}, HAProxy {haproxy * 1e3:.2f}, nginx {nginx * 1e3:.2f} ms"
    yield Figure("A 1 MB JSON array, cut and stored", readings, ours / haproxy, "times HAProxy", 6)


def log(weir: Weir) -> Iterator[Figure]:
    """Weir's time is that of the whole request. Headroom's is that of one call in its process."""
    own = os.environ.get("BENCH_LOG")
    text = Path(own).read_text(encoding="utf-8", errors="replace") if own else bodies.build_log(MB)
    path = weir.root / "build.log"
    path.write_text(text, encoding="utf-8")
    command = [str(HEADROOM), str(HERE / "headroom_cpu.py"), str(path)]
    with (
        peers.tool(weir.root, {"build.log": text}) as tool,
        peers.weir(weir, {"/": tool}) as proxy,
        spawn(command, QUIET, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as headroom,
    ):
        _, page = peers.get(proxy.connect(), "/build.log")
        assert len(page) <= CAP
        assert own or bodies.FAILURE.encode() in page

        def compress(compressor: str) -> float:
            assert headroom.stdout
            print(compressor, file=headroom.stdin, flush=True)
            return float(headroom.stdout.readline())

        ours, as_log, as_text = in_turns(
            partial(_under_load, proxy, "/build.log", 4),
            partial(compress, "log"),
            partial(compress, "text"),
        )
    work = f"A {len(text) / MB:.1f} MB log, evidence view"
    for compressor, theirs in [("LogCompressor", as_log), ("TextCrusher", as_text)]:
        readings = f"Weir {ours * 1e3:.2f}, Headroom's {compressor} {theirs * 1e3:.0f} ms"
        yield Figure(work, readings, theirs / ours, "times faster", 50, higher_is_better=True)


def pages(weir: Weir) -> Iterator[Figure]:
    allowance = {"bytes": "1GiB", "items": 10**7, "pages": 10**5}
    generous = policy(default={"continuation": allowance})
    array, text = bodies.issues(MB), bodies.build_log(MB)
    hundredfold = f"[{','.join([array[1:-1]] * 100)}]"
    for kind, files in [
        ("JSON array", {"small": array, "large": hundredfold}),
        ("log", {"small": text, "large": text * 100}),
    ]:
        with peers.tool(weir.root, files) as tool, peers.weir(weir, {"/": tool}, generous) as proxy:
            small, large = in_turns(*(partial(_next_pages, proxy, f"/{name}") for name in files))
        readings = f"of 1 MB {small * 1e3:.2f}, of 100 MB {large * 1e3:.2f} ms"
        apart = max(small, large) / min(small, large)
        yield Figure(f"The next page of a {kind}", readings, apart, "times apart", 2)


def _beside_proxies(weir: Weir, body: str, decision: str, connections: int) -> list[float]:
    with (
        peers.tool(weir.root, {"result.json": body}) as tool,
        peers.weir(weir, {"/": tool}) as ours,
        peers.haproxy(weir.root, tool) as haproxy,
        peers.nginx(weir.root, tool) as nginx,
    ):
        headers, _ = peers.get(ours.connect(), "/result.json")
        assert headers["weir-decision"] == decision
        assert ("weir-token" in headers) == (decision == "cut")
        loads = [
            partial(_under_load, one, "/result.json", connections) for one in (ours, haproxy, nginx)
        ]
        # One second of load varies by more than the margin of the targets.
        return in_turns(*loads, rounds=20)


def _under_load(proxy: Peer, path: str, connections: int) -> float:
    def load() -> int:
        command = ["wrk", "-t1", f"-c{connections}", "-d1s", proxy.url(path)]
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
