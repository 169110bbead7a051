"""Claude Code's status line, which only an interactive session runs."""

import json
import os
import pty
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pytest

from provider_seam.dialects import Turn
from runtimes.agent import PROMPT, Agent
from runtimes.drivers import Claude
from runtimes.model import Conversation
from support.processes import spawn
from support.waiting import until

LARGE = "seq -f 'line %g' 100000"


@pytest.fixture
def driver() -> type[Agent]:
    return Claude


@contextmanager
def terminal(agent: Agent) -> Iterator[bytearray]:
    """Starts a task on a terminal, past the first run's questions, and gives all that it draws."""
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [agent.env["ANTHROPIC_API_KEY"]]},
        "projects": {str(agent.workspace): {"hasTrustDialogAccepted": True}},
    }
    (agent.home / ".claude.json").write_text(json.dumps(answers))
    ours, theirs = pty.openpty()
    screen = bytearray()

    def watch() -> None:
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as output:
            while drawn := output.read(4096):
                screen.extend(drawn)

    threading.Thread(target=watch, daemon=True).start()
    command = ["claude", PROMPT, "--model", "claude-sonnet-4-5", *agent.flags]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with spawn(command, agent.env | {"TERM": "xterm"}, cwd=agent.workspace, **streams):
        os.close(theirs)
        try:
            yield screen
        finally:
            print(re.sub(rb"\x1b\[[0-9;?]*[a-zA-Z]", b" ", screen).decode(errors="replace"))


def test_the_level_on_the_status_line_halves_the_next_page(agent: Agent) -> None:
    agent.init()
    call = {"command": LARGE}
    seen = agent.model.conversation = Conversation()

    def fill(_: list[str]) -> Turn:
        return Turn("Bash", {"command": "true"}, tokens=140_000)

    def once_high(_: list[str]) -> Turn:
        until(lambda: b"high" in screen, "the level")
        return Turn("Bash", call, tokens=140_000)

    seen.steps = [Turn("Bash", call), fill, once_high]
    with terminal(agent) as screen:
        until(lambda: len(seen.results) == 3, "the last result")
        until(lambda: b"MB" in screen, "the saving")

    first, _, last = seen.results
    assert "Context is" not in first
    assert "Context is high" in last
    receipts = (agent.home / ".local/state/weir/receipts.jsonl").read_text().splitlines()
    cuts = [it for it in map(json.loads, receipts) if it.get("decision") == "cut"]
    assert [cut["cap"]["bytes"] for cut in cuts] == [9600, 4800]
    assert json.loads(agent.weir("stats", "--json"))["tools"]["Bash"]["cut"] == 2
