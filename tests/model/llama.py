"""llama.cpp's server, and a Weir that asks it."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from support import pages
from support.processes import await_line, spawn
from support.weir import Json, Weir, policy

CAP = 1024
KEY = "dummy"


@contextmanager
def llama(window: int) -> Iterator[str]:
    """Serves on one thread, and always takes the likeliest token, so that a run can be repeated."""
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["GGUF"], "--api-key", KEY]
    command += ["--host", "127.0.0.1", "--port", "0", "--offline", "--no-warmup", "--temp", "0"]
    command += ["--ctx-size", str(window), "--parallel", "1", "--threads", "1"]
    env = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with spawn(command, env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        line = await_line(process.stdout, lambda line: "is listening on" in line)
        yield re.findall(r"http://\S+", line)[0]


@dataclass(frozen=True)
class Asker:
    """Runs Weir's commands on one store, with an extractor in their environment."""

    weir: Weir
    limits: Json

    @classmethod
    def of(cls, weir: Weir, url: str, api: str, **limits: int) -> "Asker":
        env = {"WEIR_EXTRACTOR_URL": url, "WEIR_EXTRACTOR_API": api, "WEIR_EXTRACTOR_KEY": KEY}
        return cls(replace(weir, state=Path(mkdtemp(dir=weir.root)), env=env), limits)

    def cut(self, result: str, *args: str) -> str:
        rules = policy(
            default={"initial": {"bytes": CAP, "items": 10}},
            on_unshapable_response="micro_context",
            extraction={"model": "smol", "timeout": 600, **self.limits},
        )
        return self._run(self.weir.command("cut", *args, policy=rules), result)

    def read(self, page: str, *query: str) -> str:
        return self._run(self.weir.command("read", pages.token(page), *query))

    def receipts(self) -> list[Any]:
        assert self.weir.state
        lines = (self.weir.state / "receipts.jsonl").read_text().splitlines()
        return [it for it in map(json.loads, lines) if it["event"] == "extraction"]

    def _run(self, command: list[str], stdin: str = "") -> str:
        """What the command prints, whether that is a page or an error."""
        env = {"HOME": str(self.weir.root), **self.weir.env}
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, encoding="utf-8")
        return done.stdout + done.stderr
