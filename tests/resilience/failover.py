"""A primary is killed or frozen under load, and a cluster's slots move under load."""

import subprocess
import traceback
from functools import partial

from replicas.checks import switch
from replicas.failover import SIZE, load, survive
from replicas.pair import CAP, pair
from resilience.claims import claim, run
from support import seams, web
from support.topologies import SHARDS, SLOTS, Start, cluster, sentinel
from support.valkey import Access, Valkey
from support.weir import Weir

ACCESS = Access("correct-horse-battery")
TURNS = 60

CASES: list[tuple[str, Start, str, int]] = [
    ("cluster", cluster, "kill", 8),
    ("cluster", cluster, "freeze", 8),
    ("sentinel", sentinel, "kill", 8),
    ("sentinel", sentinel, "freeze", 8),
    # Sentinel's default wait, in which many calls ask for the frozen primary.
    ("slow sentinel", partial(sentinel, down_after=30), "freeze", 48),
]


def reshard(weir: Weir) -> None:
    """Moves a third of the first shard's slots to the second."""
    with cluster(weir.root, ACCESS, False) as store, pair(weir, store.settings()) as replicas:
        source, target = store.primaries[:2]
        command = [*source.client, "--cluster", "reshard", source.address, "--cluster-yes"]
        command += ["--cluster-from", source.ask("CLUSTER", "MYID").strip()]
        command += ["--cluster-to", target.ask("CLUSTER", "MYID").strip()]
        command += ["--cluster-slots", str(SLOTS // SHARDS // 3)]
        with load(replicas, 8) as seen:
            seen.await_turns(TURNS)
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            seen.await_turns(TURNS)
        switch(replicas, "observe")
        pages = seen.histories.items()
        changed = sum(seams.provider(replicas[0], SIZE, call=call) != page for call, page in pages)
        resets = sum(web.metric(it, "weir_store_resets_total") for it in replicas.servers)
    claim(
        max(seen.sizes) <= CAP and changed == resets == 0,
        f"reshard: of {len(seen.sizes)} calls {len(seen.refusals)} were refused; "
        f"{changed} of {len(pages)} histories changed; {resets:.0f} resets",
    )


def main(weir: Weir) -> None:
    for name, start, fault, clients in CASES:
        with start(weir.root, ACCESS) as store:
            try:
                measured = survive(weir, store, getattr(Valkey, fault), clients, TURNS)
                claim(True, f"{name}, {fault}: {measured}")
            except (AssertionError, TimeoutError):
                claim(False, f"{name}, {fault}: {traceback.format_exc()}")
    reshard(weir)


if __name__ == "__main__":
    run(main)
