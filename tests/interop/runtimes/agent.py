"""A real runtime in a home of its own, with a scripted model and the `weir` under test."""

import json
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

from provider_seam.dialects import Turn
from provider_seam.provider import Request
from runtimes import model
from runtimes.model import Conversation, Model, Step
from support.paths import CACHE, PACKAGES
from support.processes import spawn

PROMPT = "Find the fault."

Process = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Run:
    """What the model saw of one task, and how the runtime's process ended."""

    results: list[str]
    requests: list[Request]
    side_calls: list[Request]
    process: Process


class Agent(ABC):
    """A test may change `env`, `flags` and the `settings` file before it calls `run`.

    The names of both `home` and `workspace` have a space.
    """

    name: ClassVar[str]
    settings_path: ClassVar[str]
    default_flags: ClassVar[tuple[str, ...]] = ()
    """The flags that let the agent run commands unasked."""

    def __init__(self, home: Path, workspace: Path, model: Model) -> None:
        self.home, self.workspace, self.model = home, workspace, model
        self.bin = home / "bin"
        self.settings = home / self.settings_path
        self.flags = list(self.default_flags)
        self.env = {
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join([str(self.bin), "/usr/local/bin", "/usr/bin", "/bin"]),
            "SHELL": "/bin/bash",
            "TMPDIR": str(workspace.with_name("tmp")),
        }

    @classmethod
    @contextmanager
    def installed(cls, weir: str, directory: Path) -> Iterator[Self]:
        # Codex makes no helper programs in a home that is under the temporary directory.
        with TemporaryDirectory(prefix="a home ", dir=CACHE.parent) as home, model.serve() as mock:
            agent = cls(Path(home), directory / "a project", mock)
            for made in (agent.bin, agent.settings.parent, agent.workspace, directory / "tmp"):
                made.mkdir(parents=True)
            for program in ("node", cls.name):
                (agent.bin / program).symlink_to(PACKAGES / ".bin" / program)
            # A runtime that finds no ripgrep would download one.
            (agent.bin / "rg").symlink_to(next(PACKAGES.glob("@openai/codex-*/vendor/*/*/rg")))
            # Weir would see through a symbolic link, and `uninstall_weir` would remove nothing.
            try:
                os.link(weir, agent.bin / "weir")
            except OSError:
                shutil.copy(weir, agent.bin / "weir")
            agent.set_up()
            yield agent

    @abstractmethod
    def set_up(self) -> None:
        """Points the runtime at the model, and turns off all else that uses the network."""

    @abstractmethod
    def arguments(self, prompt: str) -> list[str]:
        """The arguments that run one task to its end."""

    @abstractmethod
    def shell(self, command: str, **options: Any) -> Turn:
        """A call of the shell tool, whose other arguments are `options`."""

    def unhurried(self, command: str) -> Turn:
        """As `shell`, for a command that prints `tests.log`, all of which the runtime must read."""
        return self.shell(command)

    def configure(self, **sections: Any) -> None:
        """Sets top-level keys of a settings file that is plain JSON."""
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.settings.write_text(json.dumps(before | sections, indent=2) + "\n")

    def execute(self, *command: str) -> Process:
        """Runs any program in the workspace, with the agent's environment."""
        env = {"PWD": str(self.workspace), **self.env}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with spawn(command, env, cwd=self.workspace, **pipes) as process:
            output, errors = process.communicate()
        return Process(command, process.returncode, output, errors)

    def weir(self, *args: str) -> str:
        """What a `weir` command prints. It must succeed."""
        done = self.execute("weir", *args)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def init(self, *flags: str) -> str:
        return self.weir("init", self.name, *flags)

    def assert_undone(self) -> None:
        """Wires Weir in and takes it out, which must leave only the settings file."""
        before = self.settings.read_text()
        self.init()
        assert self.settings.read_text() != before
        self.init("--undo")
        assert self.settings.read_text() == before
        assert list(self.settings.parent.iterdir()) == [self.settings]

    def uninstall_weir(self) -> None:
        (self.bin / "weir").unlink()

    def run(self, steps: Sequence[Step], prompt: str = PROMPT, prefix: Sequence[str] = ()) -> Run:
        """Runs one task, in which every step must get a result. `prefix` starts the runtime."""
        seen = self.model.conversation = Conversation(steps)
        process = self.execute(*prefix, self.name, *self.arguments(prompt))
        assert len(seen.requests) > len(steps), process.stdout[-2000:] + process.stderr[-2000:]
        return Run(seen.results, seen.requests, seen.side_calls, process)
