"""OpenCode after `weir init opencode`."""

import json
import shutil

import pytest

from provider_seam.dialects import Turn
from runtimes import servers
from runtimes.agent import Agent
from runtimes.cases import (
    EXIT_CODE,
    REQUEST,
    REQUESTED,
    UNREMARKABLE,
    Cases,
    assert_overviews,
    overview_steps,
    read_on,
)
from runtimes.drivers import OpenCode
from support import pages, samples
from support.weir import CAP

LIMIT = CAP + 512


@pytest.fixture
def driver() -> type[Agent]:
    return OpenCode


def test_large_output_arrives_as_an_overview(agent: Agent, cases: Cases) -> None:
    wide = "".join(f"{n} needle {'hay ' * 100}\n" for n in range(90))
    (agent.workspace / "wide.txt").write_text(wide)
    agent.init()
    steps = [
        *overview_steps(agent, cases),
        agent.shell("seq 100000"),
        read_on(agent, 5),
        Turn("grep", {"pattern": "needle"}),
        Turn("read", {"filePath": str(agent.workspace / "wide.txt")}),
        agent.shell("pwd; exit 4", workdir="src"),
        agent.shell(f"{cases.failing}; exec tail -f /dev/null", timeout=3000),
        agent.shell("sleep 5 >/dev/null 2>&1 & echo started"),
    ]
    results = agent.run(steps, REQUEST).results

    assert_overviews(results, LIMIT)
    failure, *_, short_lines, search, file, small, stopped, background = results
    assert failure.endswith(f"]\nExit code: {EXIT_CODE}")
    numbers = pages.content(short_lines).split()
    assert len(numbers) > 2000
    assert numbers == [str(n + 1) for n in range(len(numbers))]
    assert REQUESTED in failure
    assert "[weir:" in search
    assert len(search.encode()) <= LIMIT
    assert all(line in file for line in wide.splitlines())
    assert small == f"{agent.workspace}/src\n"
    assert samples.FAILURE in stopped
    assert "<shell_metadata>\nshell tool terminated command after exceeding" in stopped
    assert background == "started\n"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_weir_gets_the_whole_of_a_burst(agent: Agent, cases: Cases, shell: str) -> None:
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    mine = agent.home / ".zshenv"
    mine.write_text("greeting=hello\n")
    agent.env |= {"SHELL": program, "BASH_ENV": str(mine)}
    agent.init()
    state = agent.shell('echo "$greeting $#"; env | grep -E "^(WEIR|ZDOTDIR|BASH_ENV)"')
    *failures, own = agent.run([*[agent.shell(cases.failing)] * 5, state]).results

    size = len(samples.log(2_000_000).encode())
    for failure in failures:
        assert f" {size} bytes)" in failure
    assert own == f"hello 0\nBASH_ENV={mine}\n"


def test_another_shells_output_is_read_from_the_saved_file(agent: Agent) -> None:
    agent.configure(shell="/bin/sh")
    agent.env["OPENCODE_CONFIG_DIR"] = str(agent.home / "more settings")
    (agent.workspace / "tests.log").write_text(samples.log(200_000))
    agent.init()
    [failure] = agent.run([agent.unhurried("cat tests.log; (exit 3)")]).results

    assert samples.FAILURE in failure
    assert failure.endswith("]\nExit code: 3")
    assert (agent.home / "more settings/plugin/weir.ts").exists()


def test_the_users_rules_hold(agent: Agent, cases: Cases) -> None:
    rules = {"*": "deny", cases.failing: "allow", "touch *": "allow", "touch denied": "deny"}
    agent.configure(permission={"bash": rules | {"weir read * --lines *": "deny"}})
    agent.init()
    steps = [
        agent.shell(cases.failing),
        read_on(agent, 0, "--search 'orders/12345.'"),
        read_on(agent, 0, "--lines 1-2"),
        *map(agent.shell, ["touch allowed", "touch denied", "mkdir unlisted"]),
    ]
    failure, found, forbidden, *_ = agent.run(steps).results

    assert samples.FAILURE in failure
    assert UNREMARKABLE in found
    assert "rule which prevents you" in forbidden
    made = [name for name in ("allowed", "denied", "unlisted") if (agent.workspace / name).exists()]
    assert made == ["allowed"]


def test_mcp_results_are_paged_once(agent: Agent) -> None:
    with servers.remote() as url:
        local = {"type": "local", "command": servers.LOCAL}
        mcp = {"local": local, "remote": {"type": "remote", "url": url, "oauth": False}}
        agent.settings.with_suffix(".jsonc").write_text(f"// Mine.\n{json.dumps({'mcp': mcp})}")
        agent.init()
        results = agent.run(servers.steps(lambda server, tool: f"{server}_{tool}")).results
    servers.assert_paged_once(agent, results, LIMIT)


def test_a_projects_wiring_overrides_the_users(agent: Agent, cases: Cases) -> None:
    agent.init()
    agent.init("--project", "--policy", "builtin:claude")
    _, read = agent.run([agent.shell(cases.failing), read_on(agent, 0)]).results

    assert 8000 < len(read.encode()) < 10_000
    assert json.loads(agent.weir("stats", "--json"))["cut"] == 1


def test_undo_and_an_uninstalled_weir_do_no_harm(agent: Agent, cases: Cases) -> None:
    agent.configure(mcp={"off": {"type": "local", "command": ["true"], "enabled": False}})
    agent.assert_undone()

    agent.init()
    agent.uninstall_weir()
    small, failure = agent.run([agent.shell("echo fine"), agent.shell(cases.failing)]).results
    assert small == "fine\n"
    assert failure.startswith("...output truncated...")
