"""The large results that every runtime is tried on, and what the model must see of each."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from provider_seam.dialects import Turn
from runtimes.agent import Agent
from runtimes.model import Step
from support import pages, samples

EXIT_CODE = 3
FILES = [f"src/module_{n:02}.py" for n in range(40)]
SEARCHED = "lookup_order"
REQUEST = "Why was order 23456 slow?"
REQUESTED = 'served "/orders/23456"'
"""A line of the failing command's log that an overview shows only if `REQUEST` aims it."""
UNREMARKABLE = 'worker-1 served "/orders/12345"'
"""A line of the failing command's log that no overview shows."""


@dataclass(frozen=True)
class Cases:
    """Commands for the workspace that `plant` has filled."""

    failing: str = "./run-tests"
    """Prints 2 MB with `samples.FAILURE` in the middle, and exits with `EXIT_CODE`."""
    diff: str = "git --no-pager diff"
    """Changes each of `FILES`."""
    search: str = f"grep -rn {SEARCHED} src"
    """Matches 150 lines in each of `FILES`."""


def plant(workspace: Path) -> Cases:
    def git(*args: str) -> None:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        env = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(["git", *identity, *args], cwd=workspace, env=env, check=True)

    def write_sources(function: str) -> None:
        for n, name in enumerate(FILES):
            lines = (
                f"def step_{k}(db):\n    return {function}(db, {n}, {k})\n" for k in range(150)
            )
            (workspace / name).write_text("\n".join(lines))

    (workspace / "src").mkdir()
    write_sources("fetch_row")
    git("init", "--quiet", "--initial-branch=main")
    git("add", "src")
    git("commit", "--quiet", "--message=Start")
    write_sources(SEARCHED)

    (workspace / "tests.log").write_text(samples.log(2_000_000))
    script = workspace / "run-tests"
    script.write_text(f'#!/bin/sh\ncat "$(dirname "$0")/tests.log"\nexit {EXIT_CODE}\n')
    script.chmod(0o755)
    return Cases()


def read_command(page: str) -> str:
    """The `weir read` command that a page's notice gives, with any flags that locate the store."""
    word = r"(?:'[^']*'|[^\s'`]*[^\s'`.,;\]])"
    flags = rf"(?: --(?:url|state-dir|store|policy|config) {word})*"
    command = re.search(rf"weir read {pages.token(page)}{flags}", page)
    assert command, page[-500:]
    return command[0]


def read_on(agent: Agent, result: int, flags: str = "") -> Step:
    """A step that runs the command in the notice of an earlier result."""

    def step(results: list[str]) -> Turn:
        # A failure here would only reach the runtime, which would try again and again.
        if "w1_" not in results[result]:
            return agent.shell("echo the result has no token")
        return agent.shell(f"{read_command(results[result])} {flags}".strip())

    return step


def overview_steps(agent: Agent, cases: Cases) -> list[Step]:
    """The steps that open a conversation whose results `assert_overviews` checks."""
    return [
        agent.shell(cases.failing),
        read_on(agent, 0),
        read_on(agent, 0, "--search 'orders/12345.'"),
        agent.shell(cases.diff),
        agent.shell(cases.search),
    ]


def assert_overviews(results: list[str], limit: int) -> None:
    """Each result must be within `limit` bytes. Runtimes differ in how they give the exit code."""
    failure, read, found, diff, search, *_ = results
    for result in (failure, read, found, diff, search):
        assert len(result.encode()) <= limit, result[-500:]
    for page in (failure, read, diff, search):
        assert page.count("weir read w1_") == 1, page[-500:]
    assert samples.FAILURE in failure
    assert UNREMARKABLE not in failure
    assert UNREMARKABLE in found
    assert pages.token(read) != pages.token(failure)
    assert_names_every_file(diff)
    assert_names_every_file(search)


def assert_names_every_file(overview: str) -> None:
    """Neither end of the diff or the search, nor both, would name them all."""
    assert [name for name in FILES if Path(name).name not in overview] == []
