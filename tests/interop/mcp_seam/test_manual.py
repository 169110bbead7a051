"""Each MCP example in the manual runs as written, but for its ports, against an official server."""

import json
import re
import shlex
import shutil
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

from mcp_seam import manual
from mcp_seam.manual import Example
from mcp_seam.sdks import HANDSHAKE_SDKS, SDKS, Sdk, Target
from provider_seam.dialects import Turn
from runtimes import servers
from runtimes.agent import Agent
from runtimes.drivers import Claude, OpenCode
from runtimes.model import Step
from support import pages, samples
from support.paths import PACKAGES, PYTHON, SUITE
from support.weir import CAP, Weir

EXAMPLES = manual.examples()
LOG = samples.log(500_000)
FILESYSTEM = "@modelcontextprotocol/server-filesystem"


@dataclass(frozen=True)
class Tool:
    """A call whose result is `LOG`."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


READ_FILE, READ_LOG = Tool("read_text_file", {"path": "build.log"}), Tool("log")
SEARCH = {"search": "migration 0042"}


@dataclass(frozen=True)
class Reader:
    """Someone who follows the manual, in a project that has the servers and the SDKs."""

    agent: Agent
    weir: Weir

    def set_up(self) -> None:
        project = self.agent.workspace
        (project / "build.log").write_text(LOG)
        (project / "node_modules").symlink_to(PACKAGES)
        (project / "server.js").write_text(
            f'process.argv.push(".");\nimport("{FILESYSTEM}/dist/index.js");\n'
        )
        (project / "server.py").write_text(
            f"import sys\nsys.path.append({str(SUITE)!r})\n"
            "from servers.reports import server\nserver.run()\n"
        )
        # The SDKs pass few variables on to a server, and `HOME` is one.
        (self.agent.home / ".npmrc").write_text("offline=true\nupdate-notifier=false\n")
        (self.agent.bin / "npx").symlink_to(shutil.which("npx") or "npx")
        self.agent.env["PATH"] = f"{Path(PYTHON).parent}:{self.agent.env['PATH']}"

    def run(self, *command: str) -> str:
        done = self.agent.execute(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def in_project(self, command: list[str]) -> list[str]:
        variables = [f"{name}={value}" for name, value in self.agent.env.items()]
        return ["env", "-C", str(self.agent.workspace), *variables, *command]

    @contextmanager
    def serving(self, example: Example) -> Iterator[Callable[[str], str]]:
        """Runs a `weir serve` line. Yields a function that puts the real ports in a text."""
        with servers.remote() as url:
            line = example.text.replace("127.0.0.1:3001", urlsplit(url).netloc)
            with self.weir.serve(*shlex.split(line, comments=True)[2:]) as proxy:
                yield lambda text: text.replace("127.0.0.1:8410", urlsplit(proxy.url).netloc)

    def assert_model_reads_on(self, server: str, tool: Tool) -> None:
        read_more = servers.tool_name(self.agent, server, "read_more")
        steps: list[Step] = [
            Turn(servers.tool_name(self.agent, server, tool.name), tool.arguments),
            lambda seen: Turn(read_more, {"token": pages.token(seen[0]), **SEARCH}),
        ]
        assert_read_on(*self.agent.run(steps).results)


def assert_read_on(first: str, found: str) -> None:
    assert "[weir:" in first
    assert len(first.encode()) <= CAP
    assert samples.FAILURE in found


def assert_client_reads_on(target: Target, tool: Tool, sdk: Sdk = HANDSHAKE_SDKS[2]) -> None:
    with sdk.connect(target) as client:
        assert "read_more" in client.tools()
        first = client.page(tool.name, **tool.arguments)
        assert_read_on(first, client.page("read_more", token=pages.token(first), **SEARCH))


def wrap(reader: Reader, example: Example) -> None:
    assert_client_reads_on(reader.in_project(shlex.split(example.text)), READ_FILE)


def capture(reader: Reader, example: Example) -> None:
    line = example.text.replace("COMMAND", f"npx -y {FILESYSTEM} .")
    assert_client_reads_on(reader.in_project(shlex.split(line)), READ_FILE)
    assert (
        json.loads(next(reader.agent.workspace.glob("corpus/*.json")).read_text())["tool"]
        == READ_FILE.name
    )


def serve(reader: Reader, example: Example) -> None:
    with reader.serving(example) as with_ports:
        for sdk in SDKS:
            assert_client_reads_on(with_ports(example.text.split()[-1]), READ_LOG, sdk)


def claude_stdio(reader: Reader, example: Example) -> None:
    reader.run("sh", "-c", example.text)
    reader.agent.flags.append("mcp__files")
    reader.assert_model_reads_on("files", READ_FILE)


def claude_http(reader: Reader, example: Example) -> None:
    [route] = (it for it in EXAMPLES if it.page == example.page and runner(it) is serve)
    with reader.serving(route) as with_ports:
        reader.run("sh", "-c", with_ports(example.text))
        reader.agent.flags.append("mcp__remote")
        reader.assert_model_reads_on("remote", READ_LOG)


def cursor(reader: Reader, example: Example) -> None:
    """Cursor cannot run here, so an SDK starts the server that its settings describe."""
    [server] = json.loads(example.text)["mcpServers"].values()
    assert_client_reads_on(reader.in_project([server["command"], *server["args"]]), READ_FILE)


def opencode(reader: Reader, example: Example) -> None:
    (reader.agent.workspace / "opencode.json").write_text(example.text)
    reader.assert_model_reads_on("files", READ_FILE)


def python(reader: Reader, example: Example) -> None:
    use = f"""\
    first = (await session.call_tool("log")).content[0].text
    token = re.findall(r"w1_[\\w-]+", first)[-1]
    found = (await session.call_tool("read_more", {{"token": token, **{SEARCH}}})).content[0].text
    print(json.dumps([first, found]))
"""
    body = textwrap.indent(example.text + use, "    ")
    program = f"import asyncio, json, re\nasync def main():\n{body}asyncio.run(main())"
    assert_read_on(*json.loads(reader.run("python", "-c", program)))


def typescript(reader: Reader, example: Example) -> None:
    use = f"""
const call = async (name, args) =>
  (await client.callTool({{ name, arguments: args }})).content[0].text;
const first = await call("{READ_FILE.name}", {READ_FILE.arguments});
const token = first.match(/w1_[\\w-]+/g).at(-1);
console.log(JSON.stringify([first, await call("read_more", {{ token, ...{SEARCH} }})]));
await client.close();
"""
    (reader.agent.workspace / "client.mts").write_text(example.text + use)
    assert_read_on(*json.loads(reader.run("node", "client.mts")))


Runner = Callable[[Reader, Example], None]

RUNNERS: dict[str, Runner] = {
    r": sh: weir mcp --capture corpus -- COMMAND$": capture,
    r": sh: weir mcp .*server-filesystem": wrap,
    r": sh: weir serve --kind mcp .*:3001.*# clients use": serve,
    r": sh: claude mcp add files ": claude_stdio,
    r": sh: claude mcp add --transport http remote ": claude_http,
    r': json: \{"mcpServers"': cursor,
    r': json: \{"mcp"': opencode,
    r": python: from mcp import": python,
    r": ts: import \{ Client \}": typescript,
}

NOT_RUN_HERE = [
    # These name the seam, and set up nothing.
    r"^architecture.md: : agent ─►",
    r"^benchmarks.md: sh: benches/run ",
    # The tests in `frameworks` and `oauth` run these.
    r"(?s)^frameworks.md: python: .*(MCPServerStreamableHttp|MCPToolset|MultiServerMCPClient)",
    r"^oauth.md: yaml: routes:\n  - name: tracker\n",
]


def runner(example: Example) -> Runner | None:
    return next((run for it, run in RUNNERS.items() if re.search(it, str(example))), None)


def test_every_example_is_run_and_every_runner_has_an_example() -> None:
    unrun = [str(it) for it in EXAMPLES if not runner(it)]
    assert [it for it in unrun if not any(re.search(known, it) for known in NOT_RUN_HERE)] == []
    for pattern in RUNNERS:
        assert any(re.search(pattern, str(it)) for it in EXAMPLES), pattern


def test_examples_are_found_in_blocks_and_in_sentences() -> None:
    page = "`weir mcp` or `weir mcp -- uvx a`\n```yaml\nkind: mcp\n```\n```sh\nls\nb mcp\n```\n"
    found = [it.text for it in manual.in_page("new.md", page)]
    assert found == ["kind: mcp\n", "b mcp", "weir mcp -- uvx a"]


@pytest.mark.parametrize(
    ("example", "run"),
    [
        pytest.param(it, run, id=f"{it.page}-{run.__name__}")
        for it in EXAMPLES
        if (run := runner(it))
    ],
)
def test_example(example: Example, run: Runner, weir: Weir, tmp_path: Path) -> None:
    with (OpenCode if run is opencode else Claude).installed(weir.binary, tmp_path) as agent:
        reader = Reader(agent, weir)
        reader.set_up()
        run(reader, example)
