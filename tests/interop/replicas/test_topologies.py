"""Replicas on a cluster and behind Sentinel."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from replicas.checks import CHECKS
from replicas.failover import survive
from replicas.pair import pair
from support.tls import certify
from support.topologies import Start, cluster, sentinel
from support.valkey import Access, Valkey
from support.weir import Weir


@pytest.mark.timeout(180)
@pytest.mark.parametrize("start", [cluster, sentinel])
def test_replicas_act_as_one_and_survive_a_killed_primary(
    weir: Weir, start: Start, tmp_path: Path, record_property: Callable[[str, str], None]
) -> None:
    certificate, key = certify(tmp_path, "store")
    trusting = replace(weir, env={"SSL_CERT_FILE": certificate})
    with start(tmp_path, Access("correct-horse-battery", (certificate, key))) as store:
        with pair(trusting, store.settings()) as replicas:
            for check in CHECKS:
                check(replicas)
        record_property("figure", survive(trusting, store, Valkey.kill))
