"""Starts the binary under test."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from support.processes import await_line, spawn

Json = Mapping[str, Any]

CAP = 16 * 1024
"""The embedded policy's cap on a page, in bytes."""


def policy(**sections: Any) -> Json:
    return {
        "kind": "fak/tool-result-budget",
        "version": "1.0.0",
        "name": "interop",
        "mode": "enforce",
        "default": {"initial": {"bytes": CAP, "items": 100}},
        **sections,
    }


@dataclass(frozen=True)
class Server:
    url: str
    ops_url: str
    process: "subprocess.Popen[str]"


@dataclass(frozen=True)
class Weir:
    """Each process gets a state directory of its own under `root`, unless `state` names one.

    `launcher` is a command that sets the process up, and then executes its arguments.
    """

    binary: str
    root: Path
    state: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()

    def command(self, name: str, *args: str, policy: Json | None = None) -> list[str]:
        flags = ["--state-dir", str(self.state or mkdtemp(dir=self.root))]
        if policy:
            flags += ["--policy", self.write(policy)]
        return [*self.launcher, self.binary, name, *flags, *args]

    @contextmanager
    def serve(
        self,
        *args: str,
        config: Json | None = None,
        policy: Json | None = None,
        listen: str = "127.0.0.1:0",
    ) -> Iterator[Server]:
        with self.start(*args, config=config, policy=policy, listen=listen) as process:
            ready = await_line(process.stderr, lambda line: '"message":"listening"' in line)
            event = json.loads(ready)
            yield Server(f"http://{event['listen']}", f"http://{event['ops_listen']}", process)

    def start(
        self,
        *args: str,
        config: Json | None = None,
        policy: Json | None = None,
        listen: str = "127.0.0.1:0",
    ) -> AbstractContextManager["subprocess.Popen[str]"]:
        """A `weir serve` that may never come to listen."""
        flags = ["--listen", listen, "--ops-listen", "127.0.0.1:0"]
        if config:
            flags += ["--config", self.write(config)]
        command = self.command("serve", *flags, *args, policy=policy)
        return spawn(command, {"WEIR_LOG_FORMAT": "json", **self.env}, stderr=subprocess.PIPE)

    def write(self, document: Json) -> str:
        path = Path(mkdtemp(dir=self.root)) / "document.json"
        path.write_text(json.dumps(document))
        return str(path)
