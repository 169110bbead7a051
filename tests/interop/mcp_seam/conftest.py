from collections.abc import Iterator

import pytest

from mcp_seam import commands
from support.processes import listening


@pytest.fixture(scope="session")
def orders_url() -> Iterator[str]:
    with listening(commands.orders("http")) as url:
        yield url
