"""50,000 provider turns with cuts leave a server of 64 MB flat, and the embedded database too."""

import json
import os
import random
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler
from statistics import median

from resilience import usage
from resilience.claims import KIB, MIB, claim, run
from resilience.conversations import history
from support import web
from support.mock_server import serving
from support.paths import ROOT
from support.valkey import valkey
from support.weir import CAP, Json, Server, Weir, policy

TURNS = int(os.environ.get("TURNS", 50_000))
PAGE = int(os.environ.get("PAGE", CAP))
TURNS_EACH = 2
SAMPLES = 50
CLIENTS = 6
LIMITS = {"store_bytes": 16 * MIB, "forms_bytes": 24 * MIB}
GROWTH = 0.05
"""How far the median of the last fifth may lie above that of the middle fifth."""

# Code and prose compress as a tool's results do, which generated lines do not.
TEXT = "".join(
    path.read_text() for glob in ("crates/**/*.rs", "docs/**/*.md") for path in ROOT.glob(glob)
)

KINDS = [
    ("form", "weir_forms_bytes", ["weir:form*"]),
    ("result", "weir_store_bytes", ["weir:result*", "weir:payload*"]),
]
DELETE = """for _, pattern in ipairs(ARGV) do
  for _, key in ipairs(redis.call('KEYS', pattern)) do redis.call('DEL', key) end
end"""

Gauges = dict[str, Callable[[], float]]


class Provider(BaseHTTPRequestHandler):
    """Answers with the latest result, and keeps nothing."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = request["messages"][-1]["content"].encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def provider() -> Iterator[str]:
    with serving(Provider) as port:
        yield f"http://127.0.0.1:{port}"


def converse(server: Server, number: int) -> None:
    """Each turn brings a new result of one and a half pages, which must get a token."""
    size, rng = PAGE * 3 // 2, random.Random(number)
    starts = [rng.randrange(len(TEXT) - size) for _ in range(TURNS_EACH)]
    results = [TEXT[start : start + size] for start in starts]
    with closing(web.connect(server.url)) as connection:
        for turn in range(TURNS_EACH):
            request = history(f"job {number}", results[: turn + 1])
            web.send(connection, "/provider/v1/chat/completions", request)
            response = connection.getresponse()
            page = response.read()
            assert response.status == 200, page
            assert len(page) <= PAGE
            assert b"w1_" in page, page[-300:]


def drive(name: str, server: Server, gauges: Gauges) -> None:
    gauges = {**gauges, "Weir's anonymous memory": lambda: usage.anonymous_bytes(server)}
    samples: list[dict[str, float]] = []
    step = TURNS // TURNS_EACH // SAMPLES
    with ThreadPoolExecutor(CLIENTS) as pool:
        for first in range(0, step * SAMPLES, step):
            list(pool.map(partial(converse, server), range(first, first + step)))
            samples.append({gauge: read() / MIB for gauge, read in gauges.items()})
            print(name, (first + step) * TURNS_EACH, samples[-1], file=sys.stderr)
    evicted = web.metric(server, "weir_forms_evicted_total")
    turns = step * SAMPLES * TURNS_EACH
    claim(evicted > 0, f"{name}: {turns} turns were cut, and {evicted:.0f} forms evicted")
    for gauge in gauges:
        values, fifth = [sample[gauge] for sample in samples], SAMPLES // 5
        before, after = median(values[2 * fifth : 3 * fifth]), median(values[-fifth:])
        claim(
            0 < after <= before * (1 + GROWTH),
            f"{name}: {gauge} {before:.1f} -> {after:.1f} MiB, at most {max(values):.1f}",
        )


def on_a_server(weir: Weir, config: Json, rules: Json) -> None:
    with (
        valkey(weir.root, "--maxmemory", "64mb", "--lazyfree-lazy-user-del", "no") as store,
        weir.serve(config={**config, **store.settings()}, policy=rules) as server,
    ):
        drive("server", server, {"used_memory": lambda: int(store.info()["used_memory"])})
        used, limits = int(store.info()["used_memory"]), sum(LIMITS.values())
        claim(used <= 1.5 * limits, f"server: it uses {used / limits:.2f} times the two limits")
        # Each kind is deleted in turn, to see what it took.
        for kind, total, patterns in KINDS:
            count, counted = int(store.ask("HLEN", f"weir:{kind}s:size")), web.metric(server, total)
            before = int(store.info()["used_memory"])
            store.ask("EVAL", DELETE, "0", *patterns)
            taken = before - int(store.info()["used_memory"])
            print(f"     a {kind} counts {counted / count:.0f} bytes, and takes {taken // count}")


def embedded(weir: Weir, config: Json, rules: Json) -> None:
    state = weir.root / "embedded"
    with replace(weir, state=state).serve(config=config, policy=rules) as server:
        gauges: Gauges = {
            "the database": lambda: usage.disk_bytes(state, "*.db*"),
            "the state directory": lambda: usage.disk_bytes(state),
        }
        drive("embedded", server, gauges)


def main(weir: Weir) -> None:
    rules = policy(default={"initial": {"bytes": PAGE, "items": 1000}})
    with ThreadPoolExecutor() as pool, provider() as url:
        route = {"name": "provider", "kind": "provider", "prefix": "/provider", "upstream": url}
        config = {"routes": [route], "limits": {**LIMITS, "receipts_bytes": 128 * KIB}}
        list(pool.map(lambda store: store(weir, config, rules), (on_a_server, embedded)))


if __name__ == "__main__":
    run(main)
