"""The real Codex CLI, with its sandbox on and nothing to talk to but Weir."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from provider_seam.dialects import Turn
from support.paths import CACHE, NODE, PACKAGES
from support.processes import spawn

OUTPUT_TOKENS = 200_000

# As in docs/guide/provider-routes.md, less the instructions that a scripted model has no use for.
_SET_UP = """
model_provider = "weir"
sandbox_mode = "workspace-write"
sandbox_workspace_write.network_access = true
tool_output_token_limit = {output_tokens}

[model_providers.weir]
name = "Weir"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""

OFFLINE = """
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.api_key_model_discovery = false
features.apps = false
features.daemon_auto_start = false
features.daemon_updates = false
features.plugins = false
features.remote_plugin = false
"""

# A login shell would take its PATH from the machine's profile, and lose the binary under test.
SHELL = "allow_login_shell = false\n"


@dataclass(frozen=True)
class Model:
    """Most of Codex's models call its tools from a script, and the others call them directly."""

    name: str
    scripts: bool

    def shell(self, command: str, **options: Any) -> Turn:
        arguments = {"cmd": command, **options}
        if not self.scripts:
            return Turn("exec_command", arguments)
        pragma = f"// @exec: {json.dumps(options)}\n" if options else ""
        call = f"await tools.exec_command({json.dumps(arguments)})"
        return Turn("exec", f"{pragma}text(({call}).output)")


def text(result: Any) -> str:
    """A result as the model reads it."""
    return result if isinstance(result, str) else "".join(part["text"] for part in result)


def run(model: Model, url: str, workspace: Path, weir: str) -> list[Mapping[str, Any]]:
    """Runs one task to its end, and returns Codex's events."""
    # Codex makes no helper programs in a home that is under the temporary directory.
    with TemporaryDirectory(dir=CACHE) as directory:
        home = Path(directory)
        set_up = _SET_UP.format(url=url, output_tokens=OUTPUT_TOKENS)
        (home / "config.toml").write_text(OFFLINE + SHELL + set_up)
        (home / "bin").mkdir()
        (home / "bin" / "weir").symlink_to(weir)
        env = {
            "CODEX_HOME": directory,
            "OPENAI_API_KEY": "dummy",
            "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}",
        }
        command = [NODE, str(PACKAGES / ".bin" / "codex"), "exec", "--skip-git-repo-check"]
        command += ["--json", "--model", model.name, "--cd", str(workspace), "Find the fault."]
        with spawn(command, env, stdout=subprocess.PIPE) as process:
            output, _ = process.communicate()
    return [json.loads(line) for line in output.splitlines()]
