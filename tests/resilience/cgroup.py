"""A memory cap that the kernel enforces, with cgroups of either version."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

NEEDS = (
    "This needs to create a memory cgroup. With cgroups v1, run it as root. With v2, set CGROUP to"
    " the directory of a writable cgroup whose cgroup.subtree_control has memory."
)


@dataclass(frozen=True)
class Cgroup:
    path: Path

    @property
    def launcher(self) -> tuple[str, ...]:
        return ("sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.path / "cgroup.procs"))

    @property
    def v2(self) -> bool:
        return (self.path / "cgroup.controllers").exists()

    def members(self) -> list[int]:
        return [int(pid) for pid in (self.path / "cgroup.procs").read_text().split()]

    def oom_kills(self) -> int:
        events = (self.path / ("memory.events" if self.v2 else "memory.oom_control")).read_text()
        return int(re.findall(r"^oom_kill (\d+)", events, re.MULTILINE)[0])

    def limit(self, size: int) -> None:
        memory, swap, no_swap = (
            ("memory.max", "memory.swap.max", 0)
            if self.v2
            else ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes", size)
        )
        (self.path / memory).write_text(str(size))
        has_swap = len(Path("/proc/swaps").read_text().splitlines()) > 1
        if has_swap or (self.path / swap).exists():
            (self.path / swap).write_text(str(no_swap))


def _parent() -> Path:
    """By default this process's own, so that whatever limits it also limits the child."""
    if named := os.environ.get("CGROUP"):
        return Path(named)
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    own = dict(line.split(":", 2)[1:] for line in lines)
    return Path("/sys/fs/cgroup" + (f"/memory{own['memory']}" if "memory" in own else own[""]))


@contextmanager
def capped(size: int) -> Iterator[Cgroup]:
    group = Cgroup(_parent() / f"weir-{os.getpid()}")
    try:
        try:
            group.path.mkdir()
            group.limit(size)
        except OSError as error:
            print(f"{error}\n{NEEDS}")
            raise SystemExit(2) from error
        yield group
    finally:
        if group.path.exists():
            group.path.rmdir()
