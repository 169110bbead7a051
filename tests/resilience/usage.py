"""The resources that a process and a directory use, as the kernel reports them."""

import re
from contextlib import suppress
from pathlib import Path

from support.weir import Server


def anonymous_bytes(server: Server) -> int:
    """Zero once the process has died."""
    with suppress(FileNotFoundError, ProcessLookupError):
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        if found := re.search(r"RssAnon:\s+(\d+) kB", status):
            return int(found[1]) * 1024
    return 0


def descriptors(server: Server) -> int:
    return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


def disk_bytes(directory: Path, pattern: str = "**/*") -> int:
    total = 0
    for path in directory.glob(pattern):
        with suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total
