"""Two replicas that share a store and a secret, and nothing else."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial

from provider_seam.dialects import Turn
from provider_seam.provider import Request
from support import seams
from support.weir import Json, Server, Weir, policy

CAP = 4096
PAGES = 20
SLOTS = 3
POLICY = policy(
    default={"initial": {"bytes": CAP, "items": 100}, "continuation": {"pages": PAGES}},
    rules=[{"tool": "http", "view": "head"}],
    delegation={"max_concurrent": SLOTS},
)


class Model:
    """A model that echoes while `go` is set, and holds requests while it is not."""

    def __init__(self) -> None:
        self.go = threading.Event()
        self.go.set()
        self.open = self.peak = 0
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Turn:
        with self._lock:
            self.open += 1
            self.peak = max(self.peak, self.open)
        self.go.wait()
        with self._lock:
            self.open -= 1
        return seams.echo(request)


@dataclass(frozen=True)
class Pair:
    servers: tuple[Server, Server]
    model: Model
    another: Callable[[], AbstractContextManager[Server]]

    def __getitem__(self, turn: int) -> Server:
        return self.servers[turn % 2]


@contextmanager
def pair(weir: Weir, settings: Json) -> Iterator[Pair]:
    """`settings` name the store."""
    model = Model()
    with seams.routes(model) as routes:
        config = {"routes": routes, **settings}
        replica = partial(weir.serve, config=config, policy=POLICY)
        with replica() as one, replica() as two:
            yield Pair((one, two), model, replica)
