"""What an operator sees of a shared store that is set up badly: commands, metrics and alerts."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from monitoring.prometheus import scraping, until
from monitoring.traffic import request
from provider_seam.dialects import Turn
from provider_seam.provider import scripted
from support import samples
from support.valkey import Valkey, valkey
from support.weir import CAP, Json, Server, Weir


@pytest.fixture
def store(tmp_path: Path) -> Iterator[Valkey]:
    with valkey(tmp_path, "--maxmemory", "64mb") as server:
        yield server


@pytest.fixture
def config(store: Valkey) -> Iterator[Json]:
    with scripted(lambda _: Turn()) as provider:
        yield {
            **store.settings(),
            "routes": [{"name": "ai", "kind": "provider", "upstream": provider.url}],
            "limits": {"store_bytes": "8MiB", "forms_bytes": "8KiB"},
        }


def run(weir: Weir, config: Json, *args: str) -> subprocess.CompletedProcess[str]:
    """Runs a command that is given the store and its secret, but not its limits."""
    flags = ["--store", config["store"], "--secret-file", config["secret_file"]]
    command = weir.command(*args, *flags)
    env = {"HOME": str(weir.root), "PATH": ""}
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env)


def converse(server: Server, number: int) -> None:
    """Starts a conversation whose one result is cut."""
    call = {"id": "call", "type": "function", "function": {"name": "log", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": f"Why did job {number} fail?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call", "content": samples.log(2 * CAP) + str(number)},
    ]
    turn = {"model": "mock", "messages": messages}
    assert request(f"{server.url}/v1/chat/completions", turn)[0] == 200


def test_no_command_claims_an_empty_server(weir: Weir, store: Valkey, config: Json) -> None:
    for command in ("stats", "prune", "migrate"):
        assert "There is no store" in run(weir, config, "store", command).stdout
    assert store.ask("DBSIZE") == "0\n"


def test_stats_and_doctor_give_the_remedies(weir: Weir, store: Valkey, config: Json) -> None:
    with weir.serve(config=config) as server:
        converse(server, 0)
    stats = json.loads(run(weir, config, "store", "stats", "--json").stdout)
    # The default limits would not fit, but they are not this store's.
    assert (stats["results"]["count"], stats["forms"]["count"], stats["warnings"]) == (1, 1, [])
    limits = ("--store-bytes", "60MiB", "--forms-bytes", "4MiB")
    assert "need 96 MiB; raise `maxmemory`" in run(weir, config, "store", "stats", *limits).stdout

    store.ask("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
    for command in (("store", "stats"), ("doctor",)):
        assert "set `maxmemory-policy noeviction`" in run(weir, config, *command).stdout
    stranger = run(weir, store.settings("a secret that the replicas do not have"), "store", "stats")
    assert (stranger.returncode, "another secret" in stranger.stderr) == (2, True)


def test_prune_and_migrate_say_what_they_did(weir: Weir, store: Valkey, config: Json) -> None:
    with weir.serve(config=config) as server:
        converse(server, 0)
    assert "Dropped 0 results, 0 first forms" in run(weir, config, "store", "prune").stdout
    pruned = run(weir, config, "store", "prune", "--store-bytes", "1kB").stdout
    assert "Dropped 1 result, 0 first forms" in pruned

    store.ask("HSET", "weir:meta", "format", "1")
    assert "run `weir store migrate`" in run(weir, config, "store", "stats").stdout
    assert "from format 1 to format 2" in run(weir, config, "store", "migrate").stdout
    assert "already has format 2" in run(weir, config, "store", "migrate").stdout


def test_each_fault_raises_its_alert(
    weir: Weir, store: Valkey, config: Json, tmp_path: Path
) -> None:
    with weir.serve(config=config) as server, scraping(server.ops_url, tmp_path) as prometheus:

        def await_alert(name: str) -> None:
            until(lambda: name in prometheus.raised(), name)

        prometheus.await_series("weir_forms_limit_bytes == 8192")
        assert prometheus.raised() == set()
        for number in range(20):
            converse(server, number)
        await_alert("WeirFirstFormsEvicted")

        store.ask("SETRANGE", "another program's key", str(32 << 20), "x")
        [memory] = json.loads(run(weir, config, "store", "stats", "--json").stdout)["volumes"]
        store.ask("CONFIG", "SET", "maxmemory", str(memory["used_bytes"] * 100 // 95))
        await_alert("WeirStoreNearlyFull")
        store.ask("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
        await_alert("WeirStoreServerMayEvict")
        assert "WeirStoreCameBackEmpty" not in prometheus.raised()
        store.ask("FLUSHALL")
        await_alert("WeirStoreCameBackEmpty")
