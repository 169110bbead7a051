"""Codex after `weir init codex` alone, with its sandbox on."""

import json
import re
import sys
from pathlib import Path

import pytest

from provider_seam.codex import SHELL, Model
from provider_seam.dialects import Turn
from runtimes.agent import Agent
from runtimes.cases import EXIT_CODE, Cases, assert_overviews, overview_steps, read_command, read_on
from runtimes.drivers import Codex
from runtimes.model import Step
from support import samples

CAP = 24 * 1024
HEADER = 200
CUT_BY_CODEX = "Warning: truncated output"
HEADING = "[weir: This is a page, not the command's whole output.]\n"
DIRECT = Model("gpt-5.5", scripts=False)


@pytest.fixture
def driver() -> type[Agent]:
    return Codex


@pytest.fixture(autouse=True)
def _closed_home(agent: Agent) -> None:
    """The sandbox opens /tmp, where a checkout and so the home may be."""
    add_settings(agent, "sandbox_workspace_write.exclude_slash_tmp = true")


@pytest.fixture
def codex(agent: Agent) -> Codex:
    """Codex with a model that calls tools directly, so that each result has an exit code."""
    assert isinstance(agent, Codex)
    agent.calling = DIRECT
    # By default Codex restores a snapshot of the login shell, which takes its PATH from a profile.
    edit(agent, SHELL, "")
    for profile in (".bash_profile", ".zprofile"):
        (agent.home / profile).write_text('export PATH="$HOME/bin:$PATH"\n')
    return agent


def edit(agent: Agent, old: str, new: str) -> None:
    text = agent.settings.read_text()
    assert old in text
    agent.settings.write_text(text.replace(old, new))


def add_settings(agent: Agent, lines: str) -> None:
    agent.settings.write_text(f"{lines}\n{agent.settings.read_text()}")


def output(result: str) -> str:
    return result.partition("Output:\n")[2]


def is_page(result: str) -> bool:
    return samples.FAILURE in result and "weir read w1_" in result


def print_result(command: str) -> Turn:
    """A script that prints a whole result, in which the output is a JSON string."""
    return Turn("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")


def write_stdin(result: int, chars: str = "") -> Step:
    def step(results: list[str]) -> Turn:
        session = re.search(r"session ID (\d+)", results[result])
        arguments = {"session_id": int(session[1]) if session else 0, "chars": chars}
        return Turn("write_stdin", {**arguments, "yield_time_ms": 30_000})

    return step


def test_large_results_arrive_as_overviews(codex: Codex, cases: Cases) -> None:
    codex.init()
    confined = codex.shell('touch "$HOME/outside"')
    results = codex.run([*overview_steps(codex, cases), confined]).results

    assert_overviews(results, CAP + HEADER)
    assert f"Process exited with code {EXIT_CODE}\n" in results[0]
    assert "Read-only file system" in results[-1]


def test_a_script_gets_pages_that_fit_once_escaped(agent: Agent, cases: Cases) -> None:
    def count(command: str) -> Turn:
        call = f"await tools.exec_command({json.dumps({'cmd': command})})"
        return Turn("exec", f"text(JSON.parse(({call}).output).length)")

    for name, size in [("few", 1000), ("many", 20_000)]:
        rows = [{"a": "b", "c": str(n)} for n in range(size)]
        (agent.workspace / f"{name}.json").write_text(json.dumps(rows, separators=(",", ":")))
    agent.init()
    steps: list[Step] = [
        *overview_steps(agent, cases),
        print_result(cases.failing),
        print_result("cat many.json"),
        lambda seen: print_result(read_command(json.loads(output(seen[-1]))["output"])),
        count("cat few.json"),
        count("cat many.json"),
    ]
    run = agent.run(steps)
    *_, failure, _, dense, few, many = run.results

    assert_overviews([result.replace(HEADING, "") for result in run.results], CAP + HEADER)
    assert json.loads(output(failure))["exit_code"] == EXIT_CODE
    assert is_page(json.loads(output(failure))["output"])
    assert len(dense) > CAP * 1.3
    assert "w1_" in json.loads(output(dense))["output"]
    assert output(few) == "1000"
    assert "SyntaxError" in many, "a script must not take a page for the whole"
    assert "A script gets that page too" in run.requests[0].body


@pytest.mark.parametrize("sandbox", ["workspace-write", "danger-full-access"])
def test_commands_behave_as_without_weir(codex: Codex, cases: Cases, sandbox: str) -> None:
    edit(codex, "workspace-write", sandbox)
    (codex.workspace / "sub folder").mkdir()
    with (codex.home / ".bash_profile").open("a") as profile:
        profile.write("greet() { echo hello; }\n")
    nested = "bash -c 'cat tests.log' | wc -c"
    steps = [
        codex.shell("cd 'sub folder' && pwd"),
        codex.shell("pwd; greet", workdir=str(codex.workspace / "sub folder")),
        codex.shell("echo 'it'\\''s \"$1\"' >&2; exit 7"),
        codex.shell("wc -c"),
        codex.shell("kill -TERM $$"),
        codex.shell("no-such-command"),
        codex.shell("sleep 2 & echo left running"),
        codex.shell('echo "${BASH_ENV-none} ${ZDOTDIR-none}"'),
        codex.shell(nested),
        # This shell reads no start-up file, so the one inside it is the first to read Weir's.
        codex.shell(nested, shell="sh", login=False),
        codex.shell("cat src/module_00.py"),
    ]

    def observed() -> list[str]:
        results = codex.run([*steps, codex.shell(cases.failing)]).results
        return [result[result.index("Process exited") :] for result in results]

    *plain, lost = observed()
    codex.init()
    *wired, page = observed()

    assert wired == plain
    assert output(wired[0]) == f"{codex.workspace}/sub folder\n"
    assert (is_page(lost), is_page(page)) == (False, True)


def test_a_running_command_shows_its_output(codex: Codex, cases: Cases) -> None:
    def release(results: list[str]) -> Turn:
        (codex.workspace / "go").touch()
        step = write_stdin(0)
        return step if isinstance(step, Turn) else step(results)

    codex.init()
    waiting = f"echo started; until [ -e go ]; do sleep 0.05; done; {cases.failing}"
    steps: list[Step] = [
        codex.shell(waiting, yield_time_ms=2000),
        release,
        codex.shell("echo serving; sleep 600", yield_time_ms=2000),
        write_stdin(2, "\x03"),
        codex.shell("test -t 1 && read -r name && echo hello $name", tty=True, yield_time_ms=250),
        write_stdin(4, "world\n"),
        codex.shell(cases.failing, tty=True),
    ]
    running, ended, serving, interrupted, _, answered, terminal = codex.run(steps).results

    assert "Process running" in running
    assert output(running) == "started\n"
    assert is_page(ended)
    assert f"Process exited with code {EXIT_CODE}\n" in ended
    assert output(serving) == "serving\n"
    assert "Process exited with code 130\n" in interrupted
    assert "hello world" in answered
    assert CUT_BY_CODEX in terminal
    assert not is_page(terminal)


def test_the_users_rules_still_match(codex: Codex, cases: Cases) -> None:
    rules = codex.settings.with_name("rules")
    rules.mkdir()
    (rules / "default.rules").write_text(
        'prefix_rule(pattern=["cp"], decision="allow")\n'
        'prefix_rule(pattern=["cat"], decision="allow")\n'
        'prefix_rule(pattern=["touch"], decision="forbidden")\n'
    )
    codex.init()
    copy = codex.home / "copy"
    commands = [f"cp run-tests '{copy}'", "cat tests.log", "touch denied"]
    _, allowed, denied = codex.run([codex.shell(command) for command in commands]).results

    assert copy.exists(), "an allowed command runs outside the sandbox"
    assert is_page(allowed)
    assert "policy forbids commands starting with `touch`" in denied
    assert not (codex.workspace / "denied").exists()


def test_a_read_only_sandbox_is_still_capped(codex: Codex, cases: Cases) -> None:
    edit(codex, "workspace-write", "read-only")
    codex.init()
    [failure] = codex.run([codex.shell(cases.failing)]).results

    assert f"Process exited with code {EXIT_CODE}\n" in failure
    assert samples.FAILURE in failure
    assert len(failure.encode()) <= CAP + HEADER
    assert "w1_" not in failure


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_own_start_up_files_run_with_or_without_weir(
    codex: Codex, cases: Cases, shell: str
) -> None:
    own = codex.home / "own files"
    own.mkdir()
    (own / ".zshenv").write_text("greet() { echo hello; }\n")
    codex.env["ZDOTDIR"] = str(own)
    add_settings(codex, f'shell_environment_policy.set.BASH_ENV = "{own}/.zshenv"')
    codex.init()
    steps = [codex.shell(f"{cases.failing}; greet", shell=shell, login=False)]
    [wired] = codex.run(steps).results
    codex.uninstall_weir()
    [plain] = codex.run(steps).results

    assert is_page(wired)
    assert "\nhello\n" in wired
    assert CUT_BY_CODEX in plain
    assert plain.endswith("\nhello\n")


@pytest.mark.parametrize(
    "settings",
    [
        'default_permissions = "mine"\npermissions.mine.extends = ":workspace"\n'
        'permissions.mine.filesystem."~" = "read"',
        'sandbox_mode = "workspace-write"\n'
        'shell_environment_policy.include_only = ["PATH", "HOME"]',
        'sandbox_mode = "workspace-write"\n'
        'shell_environment_policy.filters = {PATH = "include", HOME = "include"}',
    ],
    ids=["profile", "include_only", "filters"],
)
def test_other_ways_to_confine_commands(codex: Codex, cases: Cases, settings: str) -> None:
    edit(codex, 'sandbox_mode = "workspace-write"', settings)
    codex_home = codex.settings.parent.rename(codex.home / "codex's $home")
    codex.env |= {"CODEX_HOME": str(codex_home), "XDG_STATE_HOME": str(codex.home / "state")}
    codex.init()
    steps = [codex.shell(cases.failing), read_on(codex, 0, "--search c0ffee")]
    failure, found, confined = codex.run([*steps, codex.shell("touch ~/outside")]).results

    assert is_page(failure)
    assert samples.ASIDE in found
    assert "Read-only file system" in confined


def test_a_project_is_wired_and_keeps_the_users_roots(codex: Codex, cases: Cases) -> None:
    root = codex.home / "cache"
    root.mkdir()
    add_settings(codex, f'sandbox_workspace_write.writable_roots = ["{root}"]')
    add_settings(codex, f'projects."{codex.workspace}".trust_level = "trusted"')
    before = codex.settings.read_bytes()
    codex.init("--project")
    failure, _ = codex.run([codex.shell(cases.failing), codex.shell(f"touch '{root}/a'")]).results

    assert is_page(failure)
    assert (root / "a").exists()
    assert codex.settings.read_bytes() == before
    codex.init("--project", "--undo")
    assert not (codex.workspace / ".codex").exists()


def test_the_request_aims_the_overview_once_the_hook_is_trusted(codex: Codex, cases: Cases) -> None:
    codex.init()
    steps, prompt = [codex.shell(cases.failing)], "What happened to orders/4567?"
    wanted = '"/orders/4567"'
    [untrusted] = codex.run(steps, prompt).results
    codex.flags.append("--dangerously-bypass-hook-trust")
    [trusted] = codex.run(steps, prompt).results

    assert is_page(untrusted)
    assert wanted not in untrusted
    assert wanted in trusted


def test_a_script_gets_a_whole_mcp_result(agent: Agent, tmp_path: Path) -> None:
    server = tmp_path / "server.py"
    server.write_text(
        "from mcp.server import MCPServer\n"
        "server = MCPServer('rows')\n"
        "@server.tool(annotations={'readOnlyHint': True})\n"
        "def rows() -> list[str]:\n"
        "    return [f'row {n:0100}' for n in range(500)]\n"
        "server.run()\n"
    )
    table = f'{{command = "{sys.executable}", args = ["{server}"], required = true}}'
    add_settings(agent, f"mcp_servers.db = {table}")
    said = agent.init()
    script = "text((await tools.mcp__db__rows({})).structuredContent.result.length)"
    [count] = agent.run([Turn("exec", script)]).results

    assert output(count) == "500"
    assert "MCP servers are not wrapped" in said


def test_weir_run_does_not_cut_a_page_again(agent: Agent, cases: Cases) -> None:
    agent.init()
    steps: list[Step] = [
        agent.shell(cases.failing),
        lambda seen: print_result(read_command(seen[0])),
        Turn("exec", 'text("a row\\n".repeat(6000))'),
    ]
    failure, read, printed = agent.run(steps, prefix=["weir", "run", "--"]).results

    assert is_page(failure)
    assert len(read.encode()) > CAP
    assert json.loads(output(read))["output"].count("[weir:") == 1
    assert "weir read w1_" in printed


def test_init_names_the_settings_that_get_in_the_way(agent: Agent) -> None:
    edit(agent, 'sandbox_mode = "workspace-write"', 'default_permissions = ":workspace"')
    add_settings(agent, 'tool_output_token_limit = 2000\ndeveloper_instructions = "Be brief."')
    said = agent.execute("weir", "init", "codex")

    assert "`:workspace` cannot write to the state directory" in said.stderr
    assert "cut a page of more than 8000 bytes" in said.stdout
    assert "Your `developer_instructions` stay" in said.stdout
    assert 'developer_instructions = "Be brief."' in agent.settings.read_text()


def test_undo_gives_back_the_same_bytes(codex: Codex, cases: Cases) -> None:
    def files() -> dict[Path, bytes]:
        return {
            path: path.read_bytes() for path in codex.settings.parent.rglob("*.*") if path.is_file()
        }

    add_settings(codex, "# Mine.\nshell_environment_policy.set = { ZDOTDIR = '/opt/zsh' }  # Kept.")
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}
    codex.settings.with_name("hooks.json").write_text(json.dumps({"hooks": hooks}))
    before = files()
    codex.init()
    wired = files()
    codex.init()

    assert files() == wired != before
    assert b"UserPromptSubmit" in wired[codex.settings.with_name("hooks.json")]
    codex.init("--undo")
    assert files() == before
    assert CUT_BY_CODEX in codex.run([codex.shell(cases.failing)]).results[0]
