"""The files under `deploy`."""

import json
import re
from dataclasses import dataclass

from support.paths import SUITE

DEPLOY = SUITE.parents[1] / "deploy"
CONFIG = DEPLOY / "prometheus" / "prometheus.yaml"
ALERTS = DEPLOY / "prometheus" / "alerts.yaml"
ALERT_TESTS = DEPLOY / "prometheus" / "alerts_test.yaml"
DASHBOARD = DEPLOY / "grafana" / "dashboards" / "weir.json"


@dataclass(frozen=True)
class Query:
    title: str
    expr: str
    shown: frozenset[str]
    """The labels that the dashboard reads from the query's answer."""


def dashboard_queries() -> list[Query]:
    """The variables' and panels' queries, as Grafana sends them with all values chosen."""
    dashboard = json.loads(DASHBOARD.read_text())
    variables = [each for each in dashboard["templating"]["list"] if each["type"] == "query"]
    values = {each["name"]: each["allValue"] for each in variables}
    values |= {"__range": "1m", "__rate_interval": "1m"}

    def query(title: str, expr: str, shown: list[str]) -> Query:
        return Query(
            title, re.sub(r"\$(\w+)", lambda name: values[name[1]], expr), frozenset(shown)
        )

    queries = []
    for variable in variables:
        call = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"])
        assert call, variable
        queries.append(query(variable["name"], call[1], [call[2]]))
    for panel in dashboard["panels"]:
        # A collapsed row holds its panels.
        for each in panel.get("panels", []) if panel["type"] == "row" else [panel]:
            for target in each["targets"]:
                shown = re.findall(r"{{\s*(\w+)\s*}}", target["legendFormat"])
                queries.append(query(each["title"], target["expr"], shown))
    return queries
