"""Two replicas on one Valkey act as one Weir."""

import subprocess
from collections.abc import Callable

import pytest

from replicas.checks import CHECKS, one_mode
from replicas.pair import CAP, Pair, pair
from support import pages, samples, seams
from support.valkey import valkey
from support.weir import Weir


@pytest.mark.parametrize("check", CHECKS)
def test_replicas_hold(weir: Weir, check: Callable[[Pair], str]) -> None:
    with valkey(weir.root) as store, pair(weir, store.settings()) as replicas:
        check(replicas)


def test_an_override_outlives_an_emptied_server(weir: Weir) -> None:
    with valkey(weir.root) as store, pair(weir, store.settings()) as replicas:
        one_mode(replicas, store)


def test_the_command_in_a_notice_reads_from_the_shared_store(weir: Weir) -> None:
    with valkey(weir.root) as store, pair(weir, store.settings()) as replicas:
        page = seams.provider(replicas[0], 10 * CAP, tool="Bash")
        assert f"--url {replicas[0].url}" in page
        command = weir.command("read", pages.token(page), "--url", replicas[0].url, "--lines", "1")
        read = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert pages.content(read) == samples.log(10 * CAP).splitlines(keepends=True)[0]
