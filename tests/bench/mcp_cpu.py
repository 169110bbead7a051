"""Measures each proxy's own CPU time per call, and fails if Weir misses a target. Linux only."""

import ctypes
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from mcp_seam.commands import filesystem
from mcp_seam.sdks import HANDSHAKE
from support import samples
from support.processes import spawn
from support.weir import CAP, Weir

ROUNDS = 5
FASTMCP_ENV = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_TELEMETRY_MODE": "off",
    "FASTMCP_LOG_LEVEL": "ERROR",
}


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    shows: str
    calls: int
    target: float


CASES = [
    Case("2 MiB log", samples.log(2 * 1024 * 1024), "/orders/0", calls=20, target=1 / 4),
    Case("small call", "All 12 tests passed.\n", "All 12", calls=500, target=1 / 20),
]


class Proxy:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        self._last_id = 0
        self._clock = _cpu_clock(process.pid)
        client = {"name": "bench", "version": "1.0.0"}
        self._request("initialize", protocolVersion=HANDSHAKE, capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self._request("tools/list")

    def milliseconds_per_call(self, case: Case, path: Path) -> float:
        start = time.clock_gettime(self._clock)
        for _ in range(case.calls):
            result = self._request(
                "tools/call", name="read_text_file", arguments={"path": str(path)}
            )
            shown = result["content"][0]["text"]
            # An error would be cheap, and so flatter the proxy that made it.
            assert not result.get("isError"), result
            assert len(shown.encode()) <= CAP
            assert case.shows in shown
        return (time.clock_gettime(self._clock) - start) * 1000 / case.calls

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _request(self, method: str, **params: Any) -> Any:
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=params)
        for line in self._process.stdout or ():
            message = json.loads(line)
            if message.get("id") == self._last_id and "method" not in message:
                return message["result"]
        raise RuntimeError("the proxy ended")


def _cpu_clock(pid: int) -> int:
    """Counts user and system time in all of a process's threads, and none of its children's."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, "no CPU clock for the proxy")
    return clock.value


def compare(case: Case, path: Path, weir: Proxy, fastmcp: Proxy) -> bool:
    path.write_text(case.text, encoding="utf-8")
    # Taking turns spreads any other load over both. The first round only warms up.
    rounds = [
        [proxy.milliseconds_per_call(case, path) for proxy in (weir, fastmcp)]
        for _ in range(ROUNDS + 1)
    ]
    ours, theirs = (median(times) for times in zip(*rounds[1:], strict=True))
    met: bool = ours <= theirs * case.target
    print(
        f"{case.name}: Weir {ours:.3f} ms, FastMCP {theirs:.3f} ms, ratio {ours / theirs:.3f}"
        f" (at most {case.target}: {'met' if met else 'missed'})"
    )
    return met


def main(binary: str) -> int:
    with ExitStack() as stack:
        root = Path(stack.enter_context(TemporaryDirectory()))

        def start(command: list[str], env: dict[str, str]) -> Proxy:
            running = spawn(
                [*command, *filesystem(root)], env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            return Proxy(stack.enter_context(running))

        weir = start(Weir(binary, root).command("mcp", "--"), {})
        script = Path(__file__).resolve().with_name("fastmcp_proxy.py")
        fastmcp = start([sys.executable, str(script), str(CAP)], FASTMCP_ENV)
        met = [compare(case, root / "result.txt", weir, fastmcp) for case in CASES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
