"""How each of the four runtimes is run offline."""

from typing import Any

from provider_seam import codex
from provider_seam.dialects import Turn
from runtimes.agent import Agent


class Claude(Agent):
    name = "claude"
    settings_path = ".claude/settings.json"
    default_flags = ("--allowedTools", "Bash")

    def set_up(self) -> None:
        self.env |= {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt, *self.flags]

    def shell(self, command: str, **options: Any) -> Turn:
        return Turn("Bash", {"command": command, **options})


class Codex(Agent):
    """Codex with its sandbox on. `calling` is the model that it is told to use."""

    name = "codex"
    settings_path = ".codex/config.toml"
    calling = codex.Model("gpt-6.2-sol", scripts=True)

    def set_up(self) -> None:
        self.env["OPENAI_API_KEY"] = "dummy"
        provider = f"""
model_provider = "mock"
sandbox_mode = "workspace-write"

[model_providers.mock]
name = "Mock"
base_url = "{self.model.url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
"""
        self.settings.write_text(codex.OFFLINE + codex.SHELL + provider)

    def arguments(self, prompt: str) -> list[str]:
        model = ["--model", self.calling.name]
        return ["exec", "--skip-git-repo-check", "--json", *model, *self.flags, prompt]

    def shell(self, command: str, **options: Any) -> Turn:
        return self.calling.shell(command, **options)


class OpenCode(Agent):
    name = "opencode"
    settings_path = ".config/opencode/opencode.json"

    def set_up(self) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"):
            self.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        self.env["npm_config_offline"] = "true"
        mock = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {"limit": {"context": 1_000_000, "output": 8000}}},
        }
        self.configure(model="mock/scripted", enabled_providers=["mock"], provider={"mock": mock})

    def arguments(self, prompt: str) -> list[str]:
        return ["run", *self.flags, prompt]

    def shell(self, command: str, **options: Any) -> Turn:
        return Turn("bash", {"command": command, "description": "A step", **options})

    def unhurried(self, command: str) -> Turn:
        # OpenCode drops what it has not read when a command ends, so the shell waits for it. Of a
        # burst it may show only the last read, so the log's end is printed again on its own.
        saved = "grep -qsr $1 ~/.local/share/opencode/tool-output"
        wait = f"read_up() {{ echo $1; until {saved}; do sleep 0.1; done; }}"
        end = "read_up the-burst; tail -n 400 tests.log; read_up the-end"
        return self.shell(f"{wait}; {command}; code=$?; {end}; exit $code")


class Gemini(Agent):
    name = "gemini"
    settings_path = ".gemini/settings.json"
    default_flags = ("--yolo",)

    def set_up(self) -> None:
        self.env |= {
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
        }
        self.configure(
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            privacy={"usageStatisticsEnabled": False},
            security={"auth": {"selectedType": "gemini-api-key"}},
            telemetry={"enabled": False},
        )

    def arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt, *self.flags]

    def shell(self, command: str, **options: Any) -> Turn:
        return Turn("run_shell_command", {"command": command, **options})
