"""Polls for conditions that no event announces."""

import time
from collections.abc import Callable


def until(condition: Callable[[], object], what: str, patience: float = 20) -> float:
    """Asks until `condition` holds, and returns the seconds that took."""
    start = time.monotonic()
    while not condition():
        if time.monotonic() - start > patience:
            raise TimeoutError(f"waited {patience} s for {what}")
        time.sleep(0.02)
    return time.monotonic() - start
