from collections.abc import Iterator
from pathlib import Path

import pytest

from runtimes.agent import Agent
from runtimes.cases import Cases, plant
from runtimes.drivers import Claude, Codex, Gemini, OpenCode
from support.weir import Weir


@pytest.fixture(params=[Claude, Codex, OpenCode, Gemini], ids=lambda driver: driver.name)
def driver(request: pytest.FixtureRequest) -> type[Agent]:
    """Each runtime in turn. A module about one runtime overrides this fixture."""
    chosen: type[Agent] = request.param
    return chosen


@pytest.fixture
def agent(driver: type[Agent], weir: Weir, tmp_path: Path) -> Iterator[Agent]:
    with driver.installed(weir.binary, tmp_path) as installed:
        yield installed


@pytest.fixture
def cases(agent: Agent) -> Cases:
    return plant(agent.workspace)
