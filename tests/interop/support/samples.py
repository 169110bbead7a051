"""Generated results."""

from functools import cache
from pathlib import Path

FAILURE = "ERROR migration 0042 failed: column owner_id does not exist"
ASIDE = "INFO cache key is c0ffee"


@cache
def log(size: int) -> str:
    """At least `size` bytes, with `FAILURE` in the middle and the unremarkable `ASIDE` later."""
    lines: list[str] = []
    while size > 0:
        n = len(lines)
        time = f"2026-01-01T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}Z"
        lines.append(f'{time} INFO worker-{n % 8} served "/orders/{n}" in {n % 97} µs\n')
        size -= len(lines[-1].encode())
    lines.insert(len(lines) // 2, f"2026-01-01T12:00:00Z {FAILURE}\n")
    lines.insert(len(lines) * 3 // 4, f"2026-01-01T18:00:00Z {ASIDE}\n")
    return "".join(lines)


def plant_tree(root: Path) -> None:
    """Makes 100 directories of 100 files."""
    for branch in range(100):
        directory = root / f"dir-{branch:02}"
        directory.mkdir(parents=True)
        for leaf in range(100):
            (directory / f"file-{branch:02}-{leaf:02}.txt").touch()
