"""Child processes that share nothing with the user's account and end with their test."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import IO, Any

from support.paths import SUITE


@contextmanager
def spawn(
    command: Sequence[str], env: Mapping[str, str] | None = None, **options: Any
) -> Iterator["subprocess.Popen[str]"]:
    with TemporaryDirectory() as home:
        process = subprocess.Popen(
            command,
            env={"HOME": home, "PATH": os.environ["PATH"], **(env or {})},
            encoding="utf-8",
            start_new_session=True,
            **{"cwd": SUITE, "stdin": subprocess.DEVNULL, **options},
        )
        try:
            yield process
        finally:
            _stop(process)


def _stop(process: "subprocess.Popen[str]") -> None:
    # A program that reads its input gets the chance to shut its own children down.
    if process.stdin:
        with suppress(BrokenPipeError):
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=10)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def await_line(stream: IO[str] | None, wanted: Callable[[str], bool]) -> str:
    """Returns the first wanted line. All others go to stderr, so that the pipe never fills."""
    assert stream
    for line in stream:
        if wanted(line):
            threading.Thread(target=_echo, args=(stream,), daemon=True).start()
            return line
        sys.stderr.write(line)
    raise RuntimeError("the process ended before it was ready")


def _echo(stream: IO[str]) -> None:
    with stream:
        for line in stream:
            sys.stderr.write(line)


@contextmanager
def listening(command: Sequence[str]) -> Iterator[str]:
    """Runs a server that prints its URL once it accepts connections."""
    with spawn(command, stdout=subprocess.PIPE) as process:
        yield await_line(process.stdout, lambda line: line.startswith("http://")).strip()
