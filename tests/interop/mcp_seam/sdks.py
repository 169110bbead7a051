"""The official clients, each run as a process of its own."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from support.paths import NODE, PYTHON, PYTHON_MCP1
from support.processes import spawn
from support.weir import CAP

HANDSHAKE = "2025-11-25"
STATELESS = "2026-07-28"

Target = str | list[str]
"""A URL, or the command of a stdio server."""


class ClientError(Exception):
    """What the SDK raised."""


def _ignore() -> None:
    pass


class Client:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        self.protocol: str = self._receive()

    def tools(self) -> dict[str, Any]:
        self._send({})
        return {tool["name"]: tool for tool in self._receive()["tools"]}

    def call(
        self, tool: str, on_progress: Callable[[], object] = _ignore, /, **arguments: Any
    ) -> dict[str, Any]:
        self._send({"tool": tool, "arguments": arguments})
        return dict(self._receive(on_progress))

    def page(self, tool: str, **arguments: Any) -> str:
        """Calls a tool whose result has to be one page within the cap."""
        result = self.call(tool, **arguments)
        assert not result.get("isError"), result
        assert "structuredContent" not in result
        (block,) = result["content"]
        assert len(block["text"].encode()) <= CAP
        return str(block["text"])

    def _send(self, order: dict[str, Any]) -> None:
        print(json.dumps(order), file=self._process.stdin, flush=True)

    def _receive(self, on_progress: Callable[[], object] = _ignore) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        assert line, "the client's process ended"
        reply = json.loads(line)
        if "error" in reply:
            raise ClientError(reply["error"])
        if "progress" in reply:
            on_progress()
            return self._receive(on_progress)
        return reply["result"]


@dataclass(frozen=True)
class Sdk:
    name: str
    command: tuple[str, ...]
    revision: str

    def __str__(self) -> str:
        return f"{self.name}-{self.revision}"

    @contextmanager
    def connect(self, target: Target, agreeing: str | None = None) -> Iterator[Client]:
        """Fails unless client and server agree on the revision `agreeing`, by default the SDK's."""
        if isinstance(target, list):
            transport = "stdio"
        else:
            transport = "sse" if target.endswith("/sse") else "http"
        options = {
            "transport": transport,
            "target": target,
            "stateless": self.revision == STATELESS,
        }
        command = [*self.command, json.dumps(options)]
        with spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            client = Client(process)
            assert client.protocol == (agreeing or self.revision)
            yield client


def _python(interpreter: str, module: str) -> tuple[str, ...]:
    return (interpreter, "-m", f"clients.{module}")


def _node(script: str) -> tuple[str, ...]:
    return (NODE, "--disable-warning=ExperimentalWarning", f"clients/{script}.mts")


HANDSHAKE_SDKS = [
    Sdk("python1", _python(PYTHON_MCP1, "python_v1"), HANDSHAKE),
    Sdk("python2", _python(PYTHON, "python_v2"), HANDSHAKE),
    Sdk("typescript1", _node("typescript_v1"), HANDSHAKE),
    Sdk("typescript2", _node("typescript_v2"), HANDSHAKE),
]
STATELESS_SDKS = [
    Sdk("python2", _python(PYTHON, "python_v2"), STATELESS),
    Sdk("typescript2", _node("typescript_v2"), STATELESS),
]
SDKS = HANDSHAKE_SDKS + STATELESS_SDKS
