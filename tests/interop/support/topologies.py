"""Stores of several servers: a cluster, and a primary that sentinels watch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support.valkey import Access, Valkey, free_port
from support.waiting import until
from support.weir import Json

SHARDS = 3
SLOTS = 16384
DOWN_AFTER = 3
"""The seconds of silence after which a primary's replica takes over."""

REPLICATION = ("--repl-diskless-sync-delay", "0")


@dataclass(frozen=True)
class Topology:
    """Each replica follows the primary at its own index."""

    url: str
    primaries: Sequence[Valkey]
    replicas: Sequence[Valkey]
    sentinels: Sequence[Valkey] = ()

    def settings(self) -> Json:
        return {**self.primaries[0].settings(), "store": self.url}

    def replicate(self) -> None:
        """Waits until the replicas have all that has been written so far."""

        def has(replica: Valkey, offset: int) -> bool:
            info = replica.info()
            return (
                info.get("master_link_status") == "up" and int(info["slave_repl_offset"]) >= offset
            )

        for primary, replica in zip(self.primaries, self.replicas, strict=False):
            offset = int(primary.info()["master_repl_offset"])
            until(partial(has, replica, offset), "a replica to catch up")


Start = Callable[[Path, Access], AbstractContextManager[Topology]]


def _started(stack: ExitStack, server: Valkey) -> Valkey:
    stack.callback(server.kill)
    server.start()
    return server


def _await(node: Valkey, command: str, text: str, count: int = 1) -> None:
    until(lambda: node.ask(*command.split()).count(text) >= count, f"{text} in {command}", 40)


@contextmanager
def cluster(root: Path, access: Access, has_replicas: bool = True) -> Iterator[Topology]:
    """Its URL names only the first primary."""
    options = ["--cluster-enabled", "yes", "--cluster-node-timeout", f"{DOWN_AFTER}000"]
    buses = [str(free_port()) for _ in range(SHARDS * (1 + has_replicas))]
    with ExitStack() as stack:
        nodes = [
            _started(stack, Valkey(root, [*options, *REPLICATION, "--cluster-port", bus], access))
            for bus in buses
        ]
        primaries, replicas = nodes[:SHARDS], nodes[SHARDS:]
        for n, node in enumerate(primaries):
            first, last = n * SLOTS // SHARDS, (n + 1) * SLOTS // SHARDS - 1
            node.ask("CLUSTER", "ADDSLOTSRANGE", str(first), str(last))
        for n, node in enumerate(nodes):
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", str(n + 1))
            for earlier, bus in zip(nodes[:n], buses, strict=False):
                node.ask("CLUSTER", "MEET", "127.0.0.1", str(earlier.port), bus)
        for primary, replica in zip(primaries, replicas, strict=False):
            _await(replica, f"CLUSTER REPLICATE {primary.ask('CLUSTER', 'MYID')}", "OK")
        for node in nodes:
            _await(node, "CLUSTER INFO", "cluster_state:ok")
            _await(node, "CLUSTER NODES", "slave", len(replicas))
        topology = Topology(access.url("+cluster", nodes[0].address), primaries, replicas)
        topology.replicate()
        yield topology


@contextmanager
def sentinel(root: Path, access: Access, down_after: int = DOWN_AFTER) -> Iterator[Topology]:
    """Three sentinels, whose password is not the servers'."""
    own = Access(access.password and f"{access.password}-of-sentinels", access.tls)
    with ExitStack() as stack:
        primary = _started(stack, Valkey(root, REPLICATION, access))
        follow = ["--replicaof", "127.0.0.1", str(primary.port)]
        replica = _started(stack, Valkey(root, [*REPLICATION, *follow], access))
        _await(primary, "INFO replication", "state=online")
        sentinels = [_started(stack, Valkey(root, ["--sentinel"], own)) for _ in range(3)]
        for node in sentinels:
            node.ask("SENTINEL", "MONITOR", "main", "127.0.0.1", str(primary.port), "2")
            settings = ["down-after-milliseconds", f"{down_after}000", "failover-timeout", "5000"]
            node.ask("SENTINEL", "SET", "main", *settings, "auth-pass", access.password)
        for node in sentinels:
            _await(node, "SENTINEL REPLICAS main", "master-link-status\nok")
            _await(node, "SENTINEL SENTINELS main", "last-hello-message", 2)
        url = access.url("+sentinel", ",".join(node.address for node in sentinels)) + "/main"
        query = f"?sentinel_password={own.password}" if own.password else ""
        yield Topology(url + query, [primary], [replica], sentinels)
