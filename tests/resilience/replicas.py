"""Two replicas on one Valkey act as one Weir. The interop suite runs the same checks."""

import traceback

from replicas.checks import CHECKS, one_mode
from replicas.pair import pair
from resilience.claims import claim, run
from support.valkey import valkey
from support.weir import Weir


def main(weir: Weir) -> None:
    with valkey(weir.root) as store, pair(weir, store.settings()) as replicas:
        claim(True, one_mode(replicas, store))
    for check in CHECKS:
        with valkey(weir.root) as store, pair(weir, store.settings()) as replicas:
            try:
                claim(True, check(replicas))
            except (AssertionError, TimeoutError):
                claim(False, f"{check.__name__}: {traceback.format_exc()}")


if __name__ == "__main__":
    run(main)
