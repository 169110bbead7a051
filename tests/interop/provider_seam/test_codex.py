"""Codex through Weir, under the policy that Weir ships for it."""

import os
import re
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from provider_seam import codex, routes
from provider_seam.codex import Model
from provider_seam.dialects import Turn
from provider_seam.provider import Provider, Request, scripted
from support import pages, samples
from support.paths import SUITE
from support.weir import Server, Weir

POLICY = SUITE.parents[1] / "config" / "coding-agent.yaml"
CAP = 36 * 1024
WRAPPING = 1024

Step = Callable[[list[str]], Turn]
"""Chooses a turn, given the results so far."""


@dataclass(frozen=True)
class Task:
    server: Server
    provider: Provider
    events: list[Mapping[str, Any]]

    @property
    def results(self) -> list[str]:
        return [codex.text(result) for result in self.provider.requests[-1].results]


@pytest.fixture(params=[Model("gpt-6.2-sol", True), Model("gpt-5.5", False)], ids=lambda m: m.name)
def model(request: pytest.FixtureRequest) -> Model:
    chosen: Model = request.param
    return chosen


@contextmanager
def task(
    weir: Weir, model: Model, workspace: Path, steps: list[Step], **settings: Any
) -> Iterator[Task]:
    remaining = iter(steps)

    def script(request: Request) -> Turn:
        step = next(remaining, lambda _: Turn(tokens=4321))
        return step([codex.text(result) for result in request.results])

    # `public_url` must name the port before Weir listens on it.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with scripted(script) as provider:
        config = routes.config(provider, public_url=f"http://{address}", **settings)
        with weir.serve("--policy", str(POLICY), config=config, listen=address) as server:
            yield Task(server, provider, codex.run(model, server.url, workspace, weir.binary))


def read_on(page: str) -> str:
    """The command that a page's notice gives."""
    command = re.search(r"weir read w1_[\w-]+ --url [\w:/.']+[\d']", page.rpartition("[weir:")[2])
    assert command, page[-500:]
    return command[0]


def test_reads_on_from_inside_the_sandbox(weir: Weir, model: Model, tmp_path: Path) -> None:
    lines = samples.log(3 * 1024 * 1024).splitlines(keepends=True)
    # Codex drops the middle of so much output before Weir sees it.
    lines.insert(3000, f"2026-01-01T00:50:00Z {samples.FAILURE}\n")
    (tmp_path / "build.log").write_text("".join(lines))
    steps: list[Step] = [
        lambda _: model.shell("cat build.log", max_output_tokens=codex.OUTPUT_TOKENS),
        lambda seen: model.shell(read_on(seen[0])),
        lambda seen: model.shell(read_on(seen[1])),
        lambda seen: model.shell(f"{read_on(seen[0])} --search 'orders/4567\"'"),
        lambda _: model.shell("test -w /var/tmp && echo open || echo confined"),
    ]
    with task(weir, model, tmp_path, steps) as done:
        first, second, third, found, sandbox = done.results

    assert len(first.encode()) <= CAP
    assert samples.FAILURE in first
    paged = ""
    for page in (second, third):
        assert CAP // 2 < len(page.encode()) <= CAP + WRAPPING
        paged += pages.content(page.partition("Output:\n")[2].rstrip("\n"))
    exact = "".join(lines[:900]) in paged
    assert exact, "the pages do not join to the start of the log"
    [wanted] = (line for line in lines if 'orders/4567"' in line)
    assert wanted not in first
    assert wanted in found
    assert os.access("/var/tmp", os.W_OK)
    assert sandbox.endswith("confined\n")
    for earlier, later in pairwise(done.provider.requests):
        kept = later.history.startswith(earlier.history)
        assert kept


def test_a_source_file_is_whole_and_metered(weir: Weir, model: Model, tmp_path: Path) -> None:
    # The output is over the default cap, so it passes only if the rule for Codex's tools matches.
    source = "".join(f'def check_{n}():\n    raise Error("failed: {n}")\n\n\n' for n in range(650))
    assert 24 * 1024 < len(source) < CAP - WRAPPING
    (tmp_path / "checks.py").write_text(source)
    with task(weir, model, tmp_path, [lambda _: model.shell("cat checks.py")]) as done:
        session = routes.session(done.server, done.events[0]["thread_id"])

    [result] = done.results
    whole = result.endswith(source)
    assert whole, result[-500:]
    assert (session["tokens"], session["level"]) == (4321, "ok")


def test_a_refused_request_is_not_retried(weir: Weir, tmp_path: Path) -> None:
    model = Model("gpt-6.2-sol", scripts=True)
    with task(weir, model, tmp_path, [], limits={"message_bytes": 4096}) as done:
        assert routes.refusals(done.server) == 1
    assert "message_too_large" in done.events[-1]["error"]["message"]
    assert not done.provider.requests
