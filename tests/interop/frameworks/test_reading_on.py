"""Each framework's agent has one function tool, and reads on with the manual's own lines."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from frameworks import manual
from provider_seam.dialects import Turn
from runtimes import model
from runtimes.model import Conversation, Step
from support import pages
from support.paths import CACHE, PYTHON_FRAMEWORKS
from support.processes import spawn
from support.weir import CAP, Weir, policy

NO_TRACING = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
}

TEXT = "".join(f"The river rose on day {day}, and then it fell.\n" for day in range(3000))


def follow_notice(**query: str) -> Step:
    def step(results: list[str]) -> Turn:
        way = re.search(r"call (\S+) with token=(w1_[\w-]+)", results[-1])
        assert way, results[-1][-500:]
        return Turn(way[1], {"token": way[2], **query})

    return step


@pytest.mark.timeout(180)
@pytest.mark.parametrize("framework", ["OpenAI Agents SDK", "pydantic-ai", "LangGraph"])
def test_an_agent_reads_on_from_a_cut(framework: str, weir: Weir, tmp_path: Path) -> None:
    (tmp_path / "diary").write_text(TEXT)
    steps = [Turn("my_tool", {"path": "diary"}), follow_notice(), follow_notice(search="day 2999")]
    with (
        model.serve() as mock,
        weir.serve("--kind", "provider", "--upstream", mock.url, policy=policy()) as server,
    ):
        seen = mock.conversation = Conversation(steps)
        env = {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "dummy", **NO_TRACING}
        command = [PYTHON_FRAMEWORKS, "-c", manual.program(framework, server.url)]
        with spawn(command, env, cwd=tmp_path, stdout=subprocess.PIPE) as agent:
            answer, _ = agent.communicate()
        assert (agent.returncode, answer) == (0, f"{Turn().text}\n")

    first, second, found = seen.results
    assert all(CAP // 2 < len(page.encode()) <= CAP for page in (first, second))
    assert TEXT.startswith(pages.content(first) + pages.content(second))
    assert "The river rose on day 2999" in found
    assert seen.requests[-1].results[0] == seen.requests[1].results[0]


@pytest.mark.timeout(600)
def test_the_examples_pass_the_type_checker(tmp_path: Path) -> None:
    for number, framework in enumerate(manual.EXAMPLES):
        (tmp_path / f"example_{number}.py").write_text(manual.program(framework))
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", PYTHON_FRAMEWORKS]
    command = [*mypy, "--cache-dir", str(CACHE / "mypy-frameworks"), "."]
    with spawn(command, cwd=tmp_path, stdout=subprocess.PIPE) as checker:
        report, _ = checker.communicate()
    assert report == "Success: no issues found in 3 source files\n"
