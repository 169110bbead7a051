"""`main.py WEIR [CASE...]`: prints each figure beside its target, and fails if one is missed."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import latency
import proxying
import stdio
from measure import Figure

from support.weir import Weir

CASES: dict[str, Callable[[Weir], Iterator[Figure]]] = {
    "fits": proxying.fits,
    "array": proxying.array,
    "log": proxying.log,
    "pages": proxying.pages,
    "p99": latency.under_large_cuts,
    "start": stdio.start,
    "mcp": stdio.calls,
}


def main(binary: str, *names: str) -> int:
    if unknown := set(names) - set(CASES):
        print(f"There is no case {', '.join(unknown)}; name {', '.join(CASES)}", file=sys.stderr)
        return 2
    met = True
    for name in names or CASES:
        with TemporaryDirectory() as root:
            for figure in CASES[name](Weir(binary, Path(root))):
                print(figure, flush=True)
                met &= figure.is_met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
