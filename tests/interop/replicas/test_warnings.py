"""What Weir logs about its store's server, at start-up and when the server comes back."""

from collections.abc import Callable

import pytest

from support import seams, web
from support.valkey import DURABLE, valkey
from support.waiting import until
from support.weir import Weir

EVICTS = "set `maxmemory-policy noeviction`"
SMALL = "has a `maxmemory` of 64 MiB, and Weir's limits need"
EMPTY = "the store came back empty"


@pytest.fixture
def logged(capfd: pytest.CaptureFixture[str]) -> Callable[[str], int]:
    parts: list[str] = []

    def count(text: str) -> int:
        parts.append(capfd.readouterr().err)
        return "".join(parts).count(text)

    return count


@pytest.mark.parametrize("is_durable", [False, True])
def test_warnings_are_repeated_when_the_server_comes_back(
    weir: Weir, logged: Callable[[str], int], is_durable: bool
) -> None:
    options = ["--maxmemory", "64mb", "--maxmemory-policy", "volatile-lru"]
    with (
        seams.routes() as routes,
        valkey(weir.root, *options, *(DURABLE if is_durable else ())) as store,
        weir.serve(config={"routes": routes, **store.settings()}) as server,
    ):
        assert web.metric(server, "weir_store_server_evicts") == 1
        assert [logged(text) for text in (EVICTS, SMALL, EMPTY)] == [1, 1, 0]
        store.stop()
        store.start()
        until(lambda: logged(EVICTS) == logged(SMALL) == 2, "the warnings again")
        resets = web.metric(server, "weir_store_resets_total")
        assert resets == logged(EMPTY) == (0 if is_durable else 1)


def test_a_sound_server_gets_no_warning_until_it_is_emptied(
    weir: Weir, logged: Callable[[str], int]
) -> None:
    limits = {"store_bytes": "8MiB", "forms_bytes": "8MiB"}
    with (
        seams.routes() as routes,
        valkey(weir.root, "--maxmemory", "64mb") as store,
        weir.serve(config={"routes": routes, "limits": limits, **store.settings()}) as server,
    ):
        assert web.ready(server)
        assert logged("maxmemory") == logged(EMPTY) == 0
        store.ask("FLUSHALL")
        assert web.metric(server, "weir_store_resets_total") == 1
        until(lambda: logged(EMPTY) == 1, "the warning")
