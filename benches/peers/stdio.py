"""`weir mcp` beside FastMCP's proxy."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from measure import Figure, cpu_per_call, in_turns

from mcp_seam.commands import filesystem
from mcp_seam.sdks import HANDSHAKE
from support import samples
from support.processes import spawn
from support.weir import CAP, Weir

HERE = Path(__file__).resolve().parent
FASTMCP = [sys.executable, str(HERE / "fastmcp_proxy.py"), str(CAP)]
TINY = [sys.executable, "-I", "-S", str(HERE / "tiny_server.py")]
QUIET = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_TELEMETRY_MODE": "off",
    "FASTMCP_LOG_LEVEL": "ERROR",
}


class Client:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self._last_id = 0
        client = {"name": "bench", "version": "1.0.0"}
        self.request("initialize", protocolVersion=HANDSHAKE, capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def request(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        for line in self.process.stdout or ():
            message = json.loads(line)
            if message.get("id") == self._last_id and "method" not in message:
                return message["result"]
        raise RuntimeError("the proxy ended")

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


def start(builds: list[Weir]) -> Iterator[Figure]:
    ours, theirs = [build.command("mcp", "--", *TINY) for build in builds], [*FASTMCP, *TINY]
    *weirs, peer, alone = in_turns(*(partial(_first_reply, each) for each in (*ours, theirs, TINY)))
    through = weirs[0].median * 1e3
    readings = (
        f"through Weir {through:.1f}, through FastMCP {peer.median * 1e3:.0f},"
        f" the server alone {alone.median * 1e3:.1f} ms"
    )
    unit = "ms, with the server's start"
    yield Figure("Start to first reply", readings, through, unit, 50, costs={"Time": weirs})

    weirs = in_turns(*(partial(_idle_mebibytes, each) for each in ours), rounds=3)
    memory = weirs[0].median
    readings = f"Weir {memory:.1f}, FastMCP {_idle_mebibytes(theirs):.0f} MiB resident"
    yield Figure("Idle memory of weir mcp", readings, memory, "MiB", 15, costs={"Memory": weirs})


def calls(builds: list[Weir]) -> Iterator[Figure]:
    root = builds[0].root
    server, path = filesystem(root), root / "result.txt"
    commands = [*(build.command("mcp", "--", *server) for build in builds), [*FASTMCP, *server]]
    with ExitStack() as stack:
        clients = [stack.enter_context(_open(command)) for command in commands]
        for work, text, shows, count, target in [
            ("An MCP call that reads a 2 MiB log", samples.log(2 << 20), "/orders/0", 20, 1 / 4),
            ("A small MCP call", "All 12 tests passed.\n", "All 12", 500, 1 / 20),
        ]:
            path.write_text(text, encoding="utf-8")
            *weirs, fastmcp = in_turns(
                *(partial(_read, client, path, shows, count) for client in clients)
            )
            own, peer = weirs[0].median, fastmcp.median
            readings = f"Weir {own * 1e3:.3f}, FastMCP {peer * 1e3:.2f} ms"
            unit = "of FastMCP's time"
            yield Figure(work, readings, own / peer, unit, target, costs={"CPU": weirs})


@contextmanager
def _open(command: list[str]) -> Iterator[Client]:
    with spawn(command, QUIET, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Client(process)


def _first_reply(command: list[str]) -> float:
    began = time.perf_counter()
    with _open(command):
        return time.perf_counter() - began


def _idle_mebibytes(command: list[str]) -> float:
    with _open(command) as client:
        client.request("tools/list")
        time.sleep(1)
        status = Path(f"/proc/{client.process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


def _read(client: Client, path: Path, shows: str, count: int) -> float:
    def call_all() -> int:
        for _ in range(count):
            result = client.request(
                "tools/call", name="read_text_file", arguments={"path": str(path)}
            )
            shown = result["content"][0]["text"]
            # An error would be cheap, and so flatter the proxy that made it.
            assert not result.get("isError"), result
            assert len(shown.encode()) <= CAP
            assert shows in shown
        return count

    client.request("tools/list")
    return cpu_per_call(client.process.pid, call_all)
