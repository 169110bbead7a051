"""`main.py CASE...`: prints each figure beside its target, and fails if a target is missed.

`WEIR` names the binary to measure, and `WEIR_BASELINE` an optional second one. `WITHOUT_SHA` names
a library to preload into both.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import floor
import latency
import provider
import proxying
import queries
import sessions
import stdio
import views
from measure import Figure

from support.weir import Weir

# A case gets the Weir to measure, followed by the baseline if there is one.
CASES: dict[str, Callable[[list[Weir]], Iterator[Figure]]] = {
    "fits": proxying.fits,
    "array": proxying.array,
    "log": proxying.log,
    "kinds": views.kinds,
    "large-page": views.large_page,
    "provider": provider.known_results,
    "pages": proxying.pages,
    "p99": latency.under_large_cuts,
    "queries": queries.beside_abandoned_searches,
    "start": stdio.start,
    "mcp": stdio.calls,
    "queue": sessions.queue,
    "listing": sessions.listing,
    "streams": sessions.streams,
}


def main(*names: str) -> int:
    binaries = [os.environ["WEIR"], *filter(None, [os.environ.get("WEIR_BASELINE")])]
    library = os.environ.get("WITHOUT_SHA")
    launcher = ("env", f"LD_PRELOAD={library}") if library else ()
    print(floor.describe_machine(), end="\n\n", flush=True)
    met = True
    for name in names:
        began = time.monotonic()
        with TemporaryDirectory() as root:
            builds = [Weir(binary, Path(root), launcher=launcher) for binary in binaries]
            for figure in CASES[name](builds):
                print(figure, flush=True)
                met &= figure.is_met
        print(f"({name} took {time.monotonic() - began:.0f} s)\n", flush=True)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
