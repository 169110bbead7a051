"""The metrics of a hook and of `weir mcp` reach Prometheus through the real node exporter."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from monitoring.prometheus import scraping
from monitoring.shipped import dashboard_queries
from monitoring.traffic import request
from support import samples
from support.processes import await_line, spawn
from support.weir import CAP, Weir, policy

LOG = samples.log(4 * CAP)
# A label's value must stay text, whatever a server calls its tool.
TOOL = 'get "log"\\\n} 1'
SERVER = """
import json, sys
for line in sys.stdin:
    result = {"content": [{"type": "text", "text": sys.argv[1]}]}
    reply = {"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}
    print(json.dumps(reply), flush=True)
"""


def run(command: Sequence[str], given: str = "") -> None:
    with spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        output, _ = process.communicate(given)
        assert process.returncode == 0, output


def work(weir: Weir) -> None:
    """Has a hook and `weir mcp` cut one result each."""
    script = "import sys; print(sys.argv[1])"
    shell = ["--shell", "--", sys.executable, "-c", script, LOG]
    run(weir.command("hook", "claude", *shell, policy=policy()))

    relay = weir.command("mcp", "--", sys.executable, "-c", SERVER, LOG, policy=policy())
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": TOOL}}
    with spawn(relay, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin
        print(json.dumps(call), file=process.stdin, flush=True)
        await_line(process.stdout, lambda line: '"result"' in line)


@contextmanager
def node_exporter(directory: Path) -> Iterator[str]:
    command = [
        "prometheus-node-exporter",
        "--web.listen-address=127.0.0.1:0",
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={directory}",
    ]
    with spawn(command, stderr=subprocess.PIPE) as process:
        line = await_line(process.stderr, lambda line: "Listening on" in line)
        yield "http://" + re.findall(r"127\.0\.0\.1:\d+", line)[0]


@pytest.fixture
def local(weir: Weir, tmp_path: Path) -> Weir:
    return replace(weir, state=tmp_path / "state")


def test_prometheus_sees_commands_through_the_node_exporter(local: Weir, tmp_path: Path) -> None:
    textfile = tmp_path / "weir.prom"
    with node_exporter(tmp_path) as url, scraping(url, tmp_path) as prometheus:
        for rounds in (1, 2):
            work(local)
            run(local.command("metrics", "--textfile", str(textfile)))
            run(["promtool", "check", "metrics"], textfile.read_text())
            prometheus.await_series(f'sum(weir_results_total{{decision="cut"}}) == {2 * rounds}')

        assert prometheus.query("node_textfile_scrape_error == 0")
        counts = prometheus.query("weir_overhead_seconds_count")
        assert {it["metric"]["tool"]: it["value"][1] for it in counts} == {"Bash": "2", TOOL: "2"}
        assert prometheus.query("resets(weir_results_total[1h]) > 0") == []
        assert [rule["name"] for rule in prometheus.rules() if rule.get("alerts")] == []

        about_results = re.compile(r"weir_(policy_info|results_|requested_|overhead_)")
        queries = [it for it in dashboard_queries() if about_results.search(it.expr)]
        assert queries
        for query in queries:
            prometheus.await_series(query.expr)


def test_a_server_that_adds_commands_still_passes_promtool(local: Weir) -> None:
    with local.serve("--command-metrics", "--upstream", "http://127.0.0.1:1") as server:
        work(local)
        _, metrics = request(f"{server.ops_url}/metrics")
    run(["promtool", "check", "metrics"], metrics)
    assert len(re.findall(r'^weir_results_total\{decision="cut".* 1$', metrics, re.M)) == 2
