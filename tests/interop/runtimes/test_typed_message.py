"""A message that the user types into Claude Code while a tool runs."""

import json
import subprocess
from pathlib import Path

from runtimes.agent import PROMPT
from runtimes.drivers import Claude
from runtimes.model import Conversation
from support.processes import await_line, spawn
from support.waiting import until
from support.weir import Weir, policy

TYPED = "Stop, and leave main alone."


def test_a_message_typed_mid_turn_follows_the_page(weir: Weir, tmp_path: Path) -> None:
    small = policy(default={"initial": {"bytes": 4096, "items": 100}})
    with (
        Claude.installed(weir.binary, tmp_path) as agent,
        weir.serve("--kind", "provider", "--upstream", agent.model.url, policy=small) as server,
    ):
        step = agent.shell("touch started; until [ -e typed ]; do sleep 0.1; done; seq 5000")
        seen = agent.model.conversation = Conversation([step])
        # Only some models get the message inside the tool's result.
        flags = "-p --verbose --model claude-sonnet-4-5 --input-format stream-json"
        command = ["claude", *flags.split(), "--output-format", "stream-json", *agent.flags]
        env = agent.env | {"ANTHROPIC_BASE_URL": server.url}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with spawn(command, env, cwd=agent.workspace, **pipes) as claude:

            def send(**message: object) -> None:
                print(json.dumps(message), file=claude.stdin, flush=True)

            send(type="user", message={"role": "user", "content": PROMPT})
            until((agent.workspace / "started").exists, "the command to start", patience=50)
            send(type="user", message={"role": "user", "content": TYPED})
            # Claude Code reads its input in order, so an answer shows that the message is queued.
            send(type="control_request", request_id="queued", request={"subtype": "mcp_status"})
            await_line(claude.stdout, lambda line: '"control_response"' in line)
            (agent.workspace / "typed").touch()
            until(lambda: seen.results, "the result to reach the model")

    page, _, reminders = seen.results[0].partition("\n\n<system-reminder>")
    assert len(page) <= 4096
    assert "Next page: weir read w1_" in page
    assert f"while you were working:\n{TYPED}" in reminders
