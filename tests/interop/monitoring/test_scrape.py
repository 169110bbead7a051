"""Prometheus watches one Weir through a rollout that goes badly."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace

import pytest

from monitoring.prometheus import Prometheus, scraping, until
from monitoring.shipped import ALERTS, dashboard_queries
from monitoring.traffic import log_tool, task
from provider_seam.dialects import Turn
from provider_seam.provider import scripted
from support.processes import spawn
from support.weir import Json, Weir, policy

EXEMPTION = {"tool": "get_patch", "reason": "must be whole", "owner": "ci", "expires": "2999-01-01"}


def run(*command: str) -> str:
    with spawn(command, stdout=subprocess.PIPE) as process:
        output, _ = process.communicate()
        assert process.returncode == 0, command
        return str(output)


@pytest.fixture(scope="module")
def prometheus(weir: Weir, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Prometheus]:
    root = tmp_path_factory.mktemp("monitoring")
    weir = replace(weir, state=root / "state")
    policy_file, config_file = root / "policy.json", root / "weir.json"

    with log_tool() as tool, scripted(lambda _: Turn()) as provider:

        def publish(document: Json, *, pin: bool) -> None:
            policy_file.write_text(json.dumps(document))
            if not pin:
                return
            digest = run(weir.binary, "policy", "digest", str(policy_file)).strip()
            config = {
                "policy": {"path": policy_file.name, "digest": digest},
                "routes": [
                    {"name": "logs", "prefix": "/logs", "upstream": tool},
                    {
                        "name": "ai",
                        "kind": "provider",
                        "prefix": "/model",
                        "upstream": provider.url,
                    },
                ],
                "models": [
                    {"match": "mock", "window": 9000, "usd_per_mtok": {"input": 3, "output": 15}}
                ],
                "tool_costs": [{"tool": "logs", "usd": 0.001}],
            }
            config_file.write_text(json.dumps(config))

        publish(policy(mode="observe"), pin=True)
        with (
            weir.serve("--config", str(config_file)) as server,
            scraping(server.ops_url, root) as prometheus,
        ):

            def work(turns: int, failures: int) -> None:
                # The first task starts the series, so that Prometheus sees the others as a rise.
                task(server, turns=turns, success=True)
                prometheus.await_scrape()
                for number in range(32):
                    task(server, turns=turns, success=number >= failures)

            prometheus.await_series("job_name:weir_exemptions_active:max")
            publish(policy(mode="observe", exemptions=[EXEMPTION]), pin=True)
            prometheus.await_series("weir_exemptions_active == 1")
            work(turns=1, failures=1)

            run(*weir.command("mode", "enforce", "--reason", "test", "--ops-url", server.ops_url))
            work(turns=2, failures=20)

            prometheus.await_series(
                'instance_outcome:weir_policy_reloads:sum{outcome="loaded"} > 0'
            )
            publish(policy(), pin=False)
            prometheus.await_series(
                'instance_outcome:weir_policy_reloads:last_seconds{outcome="refused"}'
                ' and on () weir_policy_reloads_total{mode="enforce", outcome="refused"} > 0'
            )
            prometheus.await_series('job_digest_mode:weir_task_cost_usd:rollout{mode="enforce"}')
            yield prometheus


def test_the_rules_name_only_what_weir_exports(prometheus: Prometheus) -> None:
    rules = prometheus.rules()
    assert len(rules) == len(re.findall(r"- (?:alert|record):", ALERTS.read_text())) > 0
    for rule in rules:
        assert rule["health"] == "ok", rule
        assert prometheus.unknown(rule["query"]) == set(), rule["name"]


def test_every_dashboard_query_has_an_answer(prometheus: Prometheus) -> None:
    queries = dashboard_queries()
    assert queries
    for query in queries:
        assert prometheus.unknown(query.expr) == set(), query.title
        prometheus.await_series(query.expr)
        for series in prometheus.query(query.expr):
            assert query.shown <= series["metric"].keys(), query.title


@pytest.mark.parametrize(
    ("expr", "unknown"),
    [
        ("weir_store_up or rate(weir_made_up_total[5m])", "weir_made_up_total"),
        ('weir_results_total{made_up!="x"}', "made_up"),
        ('weir_results_total{decision="made_up"}', 'weir_results_total{decision="made_up"}'),
        ("sum by (mode, tool) (weir_tasks_total)", "tool"),
    ],
)
def test_a_made_up_name_is_found(prometheus: Prometheus, expr: str, unknown: str) -> None:
    assert prometheus.unknown(expr) == {unknown}


def test_the_rollout_raises_its_alerts_and_no_others(prometheus: Prometheus) -> None:
    expected = {
        "WeirContinuationFailuresRising",
        "WeirToolRepeatedlyCut",
        "WeirExemptionsGrowing",
        "WeirQualityRegressed",
        "WeirCostRoseAfterEnforcement",
        "WeirReloadRefused",
    }

    until(lambda: prometheus.raised() >= expected, f"all of {expected}")
    # The disk is this machine's, and may be full.
    assert prometheus.raised() - {"WeirStoreNearlyFull"} == expected


def test_each_alert_has_its_runbook_entry(prometheus: Prometheus) -> None:
    alerts = [rule for rule in prometheus.rules() if rule["type"] == "alerting"]
    assert alerts
    for alert in alerts:
        path, anchor = alert["annotations"]["runbook"].split("#")
        assert anchor == alert["name"].lower()
        assert f"## {alert['name']}" in (ALERTS.parent / path).read_text().splitlines()
