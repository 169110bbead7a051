"""What Weir sends to its store: the keys of its scripts, and the round trips of a turn."""

import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from replicas.checks import CHECKS
from replicas.pair import CAP, pair
from support import samples, seams, web
from support.paths import ROOT
from support.processes import spawn
from support.relay import Relay, relay
from support.topologies import cluster
from support.valkey import OPEN, valkey
from support.waiting import until
from support.weir import Json, Weir, policy

SCRIPTS = ROOT / "crates/store/src/valkey/lua"
RESULTS = 300


def commands(monitored: str) -> Iterator[tuple[bool, list[str]]]:
    """Each command's words, and whether a script ran it."""
    for line in monitored.splitlines()[1:]:
        yield " lua] " in line[:40], re.findall(r'"((?:[^"\\]+|\\.)*+)"', line)


def test_scripts_touch_only_the_keys_that_they_declare(weir: Weir, tmp_path: Path) -> None:
    log = tmp_path / "monitor"
    limits = {"store_bytes": "4MiB", "forms_bytes": "1MiB", "sessions": 2}
    with (
        valkey(tmp_path) as store,
        log.open("w") as output,
        spawn([*store.client, "MONITOR"], stdout=output, stderr=subprocess.STDOUT),
    ):
        until(log.read_text, "the monitor")
        store.ask("HSET", "weir:meta", "format", "1")
        with pair(weir, {**store.settings(), "limits": limits}) as replicas:
            for check in CHECKS:
                check(replicas)
            seams.http(replicas[0], 2 * 1024 * 1024)
            seams.provider(replicas[0], 200, {"Weir-Session": "third", "Weir-Agent": "child"})
        store.ask("ECHO", "the end")
        until(lambda: "the end" in log.read_text()[-4096:], "the monitor to catch up")

    declared: list[str] = []
    sources = ""
    for is_scripted, (name, *words) in commands(log.read_text()):
        if not is_scripted:
            declared = words[2 : 2 + int(words[1])] if name.startswith("EVAL") else []
            sources += words[0].encode().decode("unicode_escape") if name == "EVAL" else ""
        elif name not in ("TIME", "INFO"):
            keys = words if name in ("UNLINK", "RENAME") else words[:1]
            assert set(keys) <= set(declared), name
    unused = {path.stem for path in SCRIPTS.rglob("*.lua") if path.read_text() not in sources}
    # The contract tests run these on a cluster.
    elsewhere = {"put_report", "pages", "decrement", "set_value", "value", "annex", "swap_annex"}
    assert unused <= elsewhere


@contextmanager
def relayed(root: Path, is_cluster: bool) -> Iterator[tuple[Json, Sequence[Relay]]]:
    with ExitStack() as stack:
        if not is_cluster:
            server = stack.enter_context(valkey(root))
            one = stack.enter_context(relay(server.port))
            yield {**server.settings(), "store": f"redis://127.0.0.1:{one.port}"}, [one]
            return
        store = stack.enter_context(cluster(root, OPEN, has_replicas=False))
        relays = [stack.enter_context(relay(node.port)) for node in store.primaries]
        for node, its in zip(store.primaries, relays, strict=True):
            node.ask("CONFIG", "SET", "cluster-announce-port", str(its.port))

        def is_announced() -> bool:
            views = [node.ask("CLUSTER", "NODES") for node in store.primaries]
            return all(f":{its.port}@" in view for its in relays for view in views)

        until(is_announced, "the nodes to name their relays")
        url = f"redis+cluster://127.0.0.1:{relays[0].port}"
        yield replace(store, url=url).settings(), relays


def turn(prompt: str) -> Json:
    function = {"name": "log", "arguments": "{}"}
    ids = [f"{prompt}-{n}" for n in range(RESULTS)]
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    results = [{"role": "tool", "tool_call_id": id, "content": samples.log(CAP + 1)} for id in ids]
    asked = [{"role": "user", "content": prompt}, {"role": "assistant", "tool_calls": calls}]
    return {"model": "mock", "messages": [*asked, *results]}


@pytest.mark.parametrize("is_cluster", [False, True])
def test_a_turn_takes_few_round_trips(
    weir: Weir, tmp_path: Path, is_cluster: bool, record_property: Callable[[str, str], None]
) -> None:
    rules = policy(default={"initial": {"bytes": CAP, "items": 100}}, context={})
    with (
        seams.routes() as routes,
        relayed(tmp_path, is_cluster) as (settings, relays),
        weir.serve(config={"routes": routes, **settings}, policy=rules) as server,
    ):
        # The first turn also loads the scripts.
        for prompt in ("first", "second"):
            before = [its.round_trips for its in relays]
            path, session = "/provider/v1/chat/completions", {"Weir-Session": "one"}
            reply = seams.accepted(web.fetch(server.url, path, turn(prompt), session))
        trips = [its.round_trips - earlier for its, earlier in zip(relays, before, strict=True)]
    assert len(set(re.findall(r"w1_[\w-]+", reply.text))) == RESULTS
    record_property("figure", f"{RESULTS} new results took {trips} round trips, by server")
    # The count includes whatever Weir polls for meanwhile.
    assert 0 < max(trips) < RESULTS / 4
