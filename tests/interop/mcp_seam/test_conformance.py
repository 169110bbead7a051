"""The official conformance suite, run directly and through Weir against the same server."""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from mcp_seam import commands
from mcp_seam.sdks import HANDSHAKE, STATELESS
from support.paths import NODE, PACKAGES
from support.processes import listening, spawn
from support.weir import Weir

SUITE = str(PACKAGES / "@modelcontextprotocol/conformance/dist/index.js")

# The comparison says little if the server stops passing checks without Weir.
PASSING_DIRECTLY = {HANDSHAKE: 84, STATELESS: 169}

Checks = Counter[tuple[str, str]]


@pytest.fixture(scope="module")
def server_url() -> Iterator[str]:
    with listening(commands.conformance_fixtures()) as url:
        yield url


def run_suite(url: str, revision: str, out: Path) -> tuple[Checks, list[str]]:
    """Counts the passes of each scenario's checks, and describes the checks that did not pass."""
    command = [NODE, SUITE, "server", "--url", url, "--requirements", revision, "-o", str(out)]
    with spawn(command, stdout=subprocess.DEVNULL) as suite:
        suite.wait()
    passed: Checks = Counter()
    faults = []
    for report in out.glob("*/checks.json"):
        scenario = re.sub(r"-\d{4}-\d\d-\d\dT.*", "", report.parent.name)
        for check in json.loads(report.read_text()):
            if check["status"] == "SUCCESS":
                passed[scenario, check["id"]] += 1
            elif check["status"] in ("FAILURE", "WARNING"):
                faults.append(f"{scenario} {check['id']}: {check.get('errorMessage')}")
    return passed, faults


@pytest.mark.parametrize("revision", [HANDSHAKE, STATELESS])
def test_what_passes_directly_passes_through_weir(
    revision: str,
    weir: Weir,
    server_url: str,
    tmp_path: Path,
    record_property: Callable[[str, object], None],
) -> None:
    direct, direct_faults = run_suite(server_url, revision, tmp_path / "direct")
    with weir.serve("--upstream", server_url.removesuffix("/mcp"), "--kind", "mcp") as proxy:
        proxied, proxied_faults = run_suite(f"{proxy.url}/mcp", revision, tmp_path / "proxied")

    record_property(
        "figure",
        f"{revision}: {direct.total()} checks pass directly and {len(direct_faults)} do not;"
        f" {proxied.total()} pass through Weir and {len(proxied_faults)} do not",
    )
    assert direct.total() >= PASSING_DIRECTLY[revision], "\n".join(direct_faults)
    assert not direct - proxied, "\n".join(sorted(set(proxied_faults) - set(direct_faults)))
