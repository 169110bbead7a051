"""Disks that fail, in a mount namespace that ends with this process."""

import errno
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MARK = "RESILIENCE_UNSHARED"


def enter_namespace() -> None:
    """Starts this program again in a private mount namespace, unless it is in one of its own."""
    if os.environ.get(MARK) == str(os.getpid()):
        return
    unshare = ["unshare", "--mount", "--propagation", "private"]
    if os.geteuid():
        unshare.append("--map-root-user")
    if subprocess.run([*unshare, "true"], check=False).returncode:
        print("This needs a mount namespace: run it as root, or allow user namespaces.")
        sys.exit(2)
    os.environ[MARK] = str(os.getpid())
    os.execvp("unshare", [*unshare, *sys.orig_argv])


@contextmanager
def _mounted(directory: Path, *arguments: str) -> Iterator[None]:
    subprocess.run(["mount", *arguments, directory], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


@contextmanager
def small_disk(directory: Path) -> Iterator[None]:
    directory.mkdir()
    with _mounted(directory, "-t", "tmpfs", "-o", "size=128m,mode=700", "tmpfs"):
        yield


@contextmanager
def read_only(directory: Path) -> Iterator[None]:
    """Files that are already open stay writable: the kernel refuses to remount under them."""
    with _mounted(directory, "-o", "bind,ro", str(directory)):
        yield


@contextmanager
def full(directory: Path) -> Iterator[None]:
    filler = directory / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1024 * 1024))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    try:
        yield
    finally:
        filler.unlink()
