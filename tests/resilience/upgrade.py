"""The release with format 1 and this one share a server, until the store is migrated."""

import os
import subprocess
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from functools import partial

from replicas import checks
from replicas.pair import CAP, POLICY, Model, Pair
from resilience.claims import MIB, claim, run
from support import pages, samples, seams, web
from support.valkey import Valkey, valkey
from support.waiting import until
from support.weir import Json, Server, Weir

SIZE = 4 * CAP
EACH = 20


@dataclass(frozen=True)
class Rollout:
    weir: Weir
    store: Valkey
    model: Model
    config: Json

    @property
    def released(self) -> Weir:
        return replace(self.weir, binary=os.environ["RELEASED_WEIR"])

    def old(self) -> AbstractContextManager[Server]:
        return self.released.serve(config=self.config, policy=POLICY)

    def new(self) -> AbstractContextManager[Server]:
        return self.weir.serve(config=self.config, policy=POLICY)

    def pair(self, first: Server, second: Server) -> Pair:
        return Pair((first, second), self.model, self.new)

    def format(self) -> int:
        return int(self.store.ask("HGET", "weir:meta", "format"))

    def run(self, name: str) -> None:
        command = [self.weir.binary, "store", name, "--config", self.weir.write(self.config)]
        env = {"HOME": str(self.weir.root)}
        subprocess.run(command, check=True, env=env, stdout=subprocess.DEVNULL)


def read_in_turn(replicas: Pair) -> str:
    read, source = [seams.http(replicas[0], SIZE)], samples.log(SIZE)
    while len("".join(map(pages.content, read))) < len(source):
        read.append(seams.accepted(seams.read_on(replicas[len(read)], read[-1])).text)
    assert "".join(map(pages.content, read)) == source
    large = seams.http(replicas[0], 3 * MIB)
    assert samples.ASIDE in seams.read_on(replicas[1], large, "?search=c0ffee").text
    return f"{len(read)} pages read in turn join to the source"


def side_by_side(rollout: Rollout, is_old_first: bool) -> None:
    with rollout.old() as old, rollout.new() as new:
        replicas = rollout.pair(old, new) if is_old_first else rollout.pair(new, old)
        # The releases word their notices differently.
        for check in [read_in_turn, *(it for it in checks.CHECKS if it != checks.same_pages)]:
            claim(True, f"{'old' if is_old_first else 'new'} first: {check(replicas)}")


def start_histories(server: Server, name: str) -> dict[str, str]:
    calls = (f"{name}-{n}" for n in range(EACH))
    return {call: seams.provider(server, SIZE, call=call) for call in calls}


def kept(server: Server, histories: dict[str, str]) -> int:
    """How many histories are as they were, and still read on."""
    return sum(
        seams.provider(server, SIZE, call=call) == page
        and seams.read_on(server, page).status == 200
        for call, page in histories.items()
    )


def migration(rollout: Rollout) -> None:
    with rollout.old() as old:
        histories = start_histories(old, "old")
        with rollout.new() as new:
            histories |= start_histories(new, "new")
            # Without its form a result would now pass whole.
            checks.switch(rollout.pair(old, new), "observe")
            counts = [kept(server, histories) for server in (old, new)]
            claim(counts == [2 * EACH] * 2, f"old and new keep {counts} of {2 * EACH} histories")
            formats = [rollout.format()]
            rollout.run("migrate")
            formats.append(rollout.format())
            count = kept(new, histories)
            claim(formats == [1, 2] and count == 2 * EACH, f"formats {formats}; new keeps {count}")
            # The old replica must have followed too, since in `observe` it refuses nothing.
            checks.switch(rollout.pair(new, old), "enforce")
            assert web.ready(new)
            page = seams.provider(new, SIZE, call="compressed")
        outcome = "changed"
        try:
            outcome = "kept" if seams.provider(old, SIZE, call="compressed") == page else outcome
        except seams.RefusedError as error:
            outcome = f"refused with {error}"
        claim(outcome != "changed", f"at an old replica that is left, a new history is {outcome}")
        rollout.store.ask("CLIENT", "KILL", "TYPE", "normal")
        readiness = partial(web.fetch, old.ops_url, "/readyz")
        until(lambda: "format" in readiness().text, "the old replica to name the format")
        claim(readiness().status == 503, f"once it reconnects: {readiness().text.strip()}")
    with rollout.released.start(config=rollout.config, policy=POLICY) as process:
        _, log = process.communicate(timeout=30)
    claim(process.returncode and "format" in log, f"it does not start again: {log.strip()}")


def full_server(rollout: Rollout) -> None:
    """The old release's forms have filled the server."""
    limits = {"store_bytes": "256KiB"}
    rollout = replace(rollout, config={**rollout.config, "limits": limits})
    with rollout.old() as old:
        room = int(rollout.store.info()["used_memory"]) + 3 * MIB
        rollout.store.ask("CONFIG", "SET", "maxmemory", str(room))
        with suppress(seams.RefusedError):
            for n in range(100):
                start_histories(old, f"old-{n}")
        # Closed connections would free enough for a few more.
        rollout.store.ask("CONFIG", "SET", "maxmemory", str(room - MIB))
        claim(not web.ready(old), "the old release fills a small server")
    limits["forms_bytes"] = "512KiB"
    with rollout.new() as new:
        rollout.run("prune")
        until(lambda: web.ready(new), "the new release to be ready")
        count = kept(new, dict([start_histories(new, "new").popitem()]))
        claim(count == 1, "the new one serves from it after `weir store prune`")


def main(weir: Weir) -> None:
    model = Model()
    scripts: list[Callable[[Rollout], None]] = [
        partial(side_by_side, is_old_first=True),
        partial(side_by_side, is_old_first=False),
        migration,
        full_server,
    ]
    with seams.routes(model) as routes:
        for script in scripts:
            with valkey(weir.root) as store:
                script(Rollout(weir, store, model, {"routes": routes, **store.settings()}))


if __name__ == "__main__":
    run(main)
