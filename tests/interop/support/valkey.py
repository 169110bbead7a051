"""A Redis or Valkey server of the test's own, which can stop and come back on the same port."""

import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import mkdtemp

from support.processes import await_line, spawn
from support.weir import Json

DURABLE = ("--appendonly", "yes")
ADMIN_TOKEN = "admin-token-for-tests-0123456789"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Valkey:
    """Comes back empty, unless `options` are `DURABLE`."""

    def __init__(self, root: Path, options: Sequence[str]) -> None:
        self.directory = Path(mkdtemp(dir=root))
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._options = options
        self._running = ExitStack()

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--dir", str(self.directory), *self._options]
        self._process = self._running.enter_context(spawn(command, stdout=subprocess.PIPE))
        await_line(self._process.stdout, lambda line: "Ready to accept" in line)

    def stop(self) -> None:
        self._process.terminate()
        self.thaw()
        self._process.wait(timeout=30)
        self._running.close()

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def ask(self, *command: str) -> str:
        client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *command]
        return subprocess.run(client, check=True, capture_output=True, text=True).stdout

    def settings(self, secret: str = "the secret that the replicas share") -> Json:
        """What the config of a replica on this server needs."""
        directory = Path(mkdtemp(dir=self.directory))
        (directory / "secret").write_text(secret)
        (directory / "admin").write_text(ADMIN_TOKEN)
        return {
            "store": self.url,
            "secret_file": str(directory / "secret"),
            "admin_token_file": str(directory / "admin"),
        }


@contextmanager
def valkey(root: Path, *options: str) -> Iterator[Valkey]:
    server = Valkey(root, options)
    server.start()
    try:
        yield server
    finally:
        server.stop()
