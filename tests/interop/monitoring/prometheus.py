"""Runs Prometheus on the shipped config, and checks queries against what it holds."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from monitoring.shipped import ALERTS, CONFIG
from monitoring.traffic import request
from support.processes import await_line, spawn

_LABEL_LIST = re.compile(r"\b(?:by|without|on|ignoring|group_left|group_right)\s*\(([^)]*)\)")
# A name that is not a function call, with its label matchers if it has any.
_SELECTOR = re.compile(r"(?<![\w.])([A-Za-z_][\w:]*+)(?!\s*\()(\{[^}]*\})?")
_KEYWORDS = {"and", "or", "unless", "offset", "bool"}


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


@dataclass(frozen=True)
class Prometheus:
    url: str

    def query(self, expr: str) -> Any:
        return self._api("query", {"query": expr})["result"]

    def rules(self) -> list[Any]:
        return [rule for group in self._api("rules", {})["groups"] for rule in group["rules"]]

    def raised(self) -> set[str]:
        """Pending alerts count, since no test lasts as long as a `for`."""
        return {rule["name"] for rule in self.rules() if rule.get("alerts")}

    def await_series(self, expr: str) -> None:
        until(lambda: self.query(expr), expr)

    def await_scrape(self) -> None:
        """Returns once a scrape that began after this call is stored."""
        self.await_series(f"timestamp(up) > {time.time()} and up == 1")

    def unknown(self, expr: str) -> set[str]:
        """The selectors in `expr` that match nothing, and the labels that their series lack."""
        grouping = set(re.findall(r"\w+", " ".join(_LABEL_LIST.findall(expr))))
        unknown, seen = set(), set()
        for name, matchers in _SELECTOR.findall(_LABEL_LIST.sub("()", expr)):
            if name in _KEYWORDS:
                continue
            series = self._api("series", {"match[]": name + matchers})
            labels = {label for each in series for label in each}
            seen |= labels
            if series:
                unknown |= set(re.findall(r'(\w+)\s*[=!]~?=?\s*"[^"]*"', matchers)) - labels
            else:
                unknown.add(name + matchers)
        return unknown | (grouping - seen)

    def _api(self, path: str, parameters: dict[str, str]) -> Any:
        status, body = request(f"{self.url}/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, f"{parameters}: {body}"
        return json.loads(body)["data"]


@contextmanager
def scraping(ops_url: str, directory: Path) -> Iterator[Prometheus]:
    config = CONFIG.read_text()
    for shipped, ours in {
        "127.0.0.1:9410": ops_url.removeprefix("http://"),
        "scrape_interval: 15s": "scrape_interval: 500ms",
        "evaluation_interval: 1m": "evaluation_interval: 500ms",
    }.items():
        assert config.count(shipped) == 1, shipped
        config = config.replace(shipped, ours)
    (directory / CONFIG.name).write_text(config)
    shutil.copy(ALERTS, directory)

    command = [
        "prometheus",
        f"--config.file={directory / CONFIG.name}",
        f"--storage.tsdb.path={directory / 'data'}",
        "--web.listen-address=127.0.0.1:0",
        "--log.format=json",
    ]
    with spawn(command, stderr=subprocess.PIPE) as process:
        line = await_line(process.stderr, lambda line: '"Listening on"' in line)
        url = f"http://{json.loads(line)['address']}"
        until(lambda: request(f"{url}/-/ready")[0] == 200, "Prometheus to be ready")
        yield Prometheus(url)
