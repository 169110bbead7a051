"""Two replicas on one Valkey act as one Weir."""

from collections.abc import Callable

import pytest

from replicas.checks import CHECKS
from replicas.pair import Pair, pair
from support.weir import Weir


@pytest.mark.parametrize("check", CHECKS)
def test_replicas_hold(weir: Weir, check: Callable[[Pair], str]) -> None:
    with pair(weir) as replicas:
        check(replicas)
