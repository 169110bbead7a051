"""Runs a script, prints what it measures, and fails it if a claim does not hold."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from support.paths import CACHE
from support.weir import Weir

KIB = 1024
MIB = 1024 * KIB

_broken: list[str] = []


def claim(holds: object, measured: str) -> None:
    print(f"{'ok  ' if holds else 'FAIL'} {measured}")
    if not holds:
        _broken.append(measured)


def run(script: Callable[[Weir], None]) -> NoReturn:
    # Child processes have their own sessions, so only unwinding the stack ends them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The system's temporary directory may be in memory, which would count against a cap.
    scratch = CACHE.parent / "resilience"
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as root:
        try:
            script(Weir(os.environ["WEIR"], Path(root)))
        except Exception:
            claim(False, traceback.format_exc())
    sys.exit(bool(_broken))
