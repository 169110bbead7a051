"""How to start each MCP server."""

from pathlib import Path

from support.paths import NODE, PACKAGES, PYTHON, SUITE


def filesystem(root: Path) -> list[str]:
    return [
        NODE,
        str(PACKAGES / "@modelcontextprotocol/server-filesystem/dist/index.js"),
        str(root),
    ]


def bridge(transport: str, command: list[str]) -> list[str]:
    return [PYTHON, "-m", "servers.bridge", transport, *command]


def orders(transport: str) -> list[str]:
    return [PYTHON, "-m", "servers.orders", transport]


def charts(transport: str) -> list[str]:
    return ["env", f"PYTHONPATH={SUITE}", PYTHON, "-m", "servers.charts", transport]


def conformance_fixtures() -> list[str]:
    return [PYTHON, "-W", "ignore", "-m", "servers.conformance"]
