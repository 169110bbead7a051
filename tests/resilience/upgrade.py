"""The release before and this one share a server, until the store is migrated."""

import os
import subprocess
import traceback
from dataclasses import replace
from functools import partial

from replicas import checks
from replicas.pair import CAP, POLICY, Model, Pair
from resilience.claims import claim, run
from support import seams, web
from support.valkey import Valkey, valkey
from support.waiting import until
from support.weir import Json, Server, Weir

SIZE = 4 * CAP


def side_by_side(order: str, replicas: Pair) -> None:
    for check in checks.CHECKS:
        try:
            claim(True, f"{order}: {check(replicas)}")
        except (AssertionError, TimeoutError):
            claim(False, f"{order}: {check.__name__}: {traceback.format_exc()}")


def migrate(weir: Weir, store: Valkey, config: Json) -> None:
    before = store.ask("HGET", "weir:meta", "format").strip()
    command = weir.command("store", "migrate", "--config", weir.write(config))
    subprocess.run(command, check=True, env={}, stdout=subprocess.DEVNULL)
    after = store.ask("HGET", "weir:meta", "format").strip()
    claim((before, after) == ("1", "2"), f"the format stays {before} until it is migrated")


def kept(server: Server, histories: dict[str, str]) -> int:
    """How many histories are as they were, and still read on."""
    return sum(
        seams.provider(server, SIZE, call=call) == page
        and seams.read_on(server, page).status == 200
        for call, page in histories.items()
    )


def main(new: Weir) -> None:
    old, model = replace(new, binary=os.environ["RELEASED_WEIR"]), Model()
    with seams.routes(model) as routes:
        for order, step in (("old, then new", 1), ("new, then old", -1)):
            with valkey(new.root) as store:
                config = {"routes": routes, **store.settings()}
                another = partial(new.serve, config=config, policy=POLICY)
                with old.serve(config=config, policy=POLICY) as one, another() as two:
                    first, second = (one, two)[::step]
                    side_by_side(order, Pair((first, second), model, another))

        with valkey(new.root) as store:
            config = {"routes": routes, **store.settings()}
            another = partial(new.serve, config=config, policy=POLICY)
            with old.serve(config=config, policy=POLICY) as one:
                histories = {f"a{n}": seams.provider(one, SIZE, call=f"a{n}") for n in range(20)}
                with another() as two:
                    histories |= {
                        f"b{n}": seams.provider(two, SIZE, call=f"b{n}") for n in range(20)
                    }
                    # Without its form a result would now pass whole.
                    checks.switch(Pair((one, two), model, another), "observe")
                    counts = [kept(server, histories) for server in (one, two)]
                    claim(counts == [40, 40], f"old and new keep {counts} of 40 histories")
                    migrate(new, store, config)
                    count = kept(two, histories)
                    claim(count == 40, f"after the migration the new one keeps {count}")

                    checks.switch(Pair((two, two), model, another), "enforce")
                    web.ready(two)
                    page = seams.provider(two, SIZE, call="compressed")
                    try:
                        outcome = (
                            "kept" if seams.provider(one, SIZE, call="compressed") == page else ""
                        )
                    except seams.RefusedError as error:
                        outcome = f"refused with {error}"
                    claim(outcome, f"at an old replica that still runs, a new history is {outcome}")
                    store.ask("CLIENT", "KILL", "TYPE", "normal")
                    why = partial(web.fetch, one.ops_url, "/readyz")
                    until(lambda: "format" in why().text, "the old replica to name the format")
                    claim(why().status == 503, f"once it reconnects: {why().text.strip()}")
            with old.start(config=config, policy=POLICY) as process:
                _, log = process.communicate(timeout=30)
            claim(process.returncode and "format" in log, f"it does not start again: {log.strip()}")


if __name__ == "__main__":
    run(main)
