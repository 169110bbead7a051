"""A Redis or Valkey server of the test's own, which can stop and come back on the same port."""

import signal
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from support.processes import await_line, spawn
from support.weir import Json

DURABLE = ("--appendonly", "yes")
ADMIN_TOKEN = "admin-token-for-tests-0123456789"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Access:
    """What servers ask of their clients, and of each other. `tls` is a certificate and its key."""

    password: str = ""
    tls: tuple[str, str] | None = None

    def url(self, topology: str, addresses: str) -> str:
        scheme = "rediss" if self.tls else "redis"
        return f"{scheme}{topology}://{f':{self.password}@' if self.password else ''}{addresses}"

    def server_flags(self, port: int) -> list[str]:
        flags = ["--port", "0" if self.tls else str(port)]
        if self.tls:
            flags += ["--tls-port", str(port), "--tls-auth-clients", "no"]
            flags += ["--tls-cert-file", self.tls[0], "--tls-key-file", self.tls[1]]
            flags += ["--tls-ca-cert-file", self.tls[0]]
            flags += ["--tls-cluster", "yes", "--tls-replication", "yes"]
        if self.password:
            flags += ["--requirepass", self.password, "--masterauth", self.password]
        return flags

    def client_flags(self) -> list[str]:
        flags = ["--tls", "--cacert", self.tls[0]] if self.tls else []
        return flags + (["--no-auth-warning", "-a", self.password] if self.password else [])


OPEN = Access()


class Valkey:
    """Comes back empty, unless `options` are `DURABLE`."""

    def __init__(self, root: Path, options: Sequence[str], access: Access = OPEN) -> None:
        self.directory = Path(mkdtemp(dir=root))
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = access.url("", self.address)
        self.client = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), *access.client_flags()]
        self._options = [*access.server_flags(self.port), *options]
        self._running = ExitStack()
        # A sentinel needs a file to write to.
        (self.directory / "conf").touch()

    def start(self) -> None:
        command = ["redis-server", str(self.directory / "conf"), "--bind", "127.0.0.1"]
        command += ["--save", "", "--dir", str(self.directory), *self._options]
        self._process = self._running.enter_context(spawn(command, stdout=subprocess.PIPE))
        await_line(self._process.stdout, lambda it: "Ready to accept" in it or "Sentinel ID" in it)

    def kill(self) -> None:
        self._running.close()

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
        client = [*self.client, *command]
        return subprocess.run(client, check=True, capture_output=True, text=True).stdout

    def info(self) -> dict[str, str]:
        return dict(line.split(":", 1) for line in self.ask("INFO").splitlines() if ":" in line)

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
def valkey(root: Path, *options: str, access: Access = OPEN) -> Iterator[Valkey]:
    server = Valkey(root, options, access)
    server.start()
    try:
        yield server
    finally:
        server.stop()
