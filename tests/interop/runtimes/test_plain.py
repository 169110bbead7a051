"""What each runtime shows its model without Weir, which the other tests improve on."""

from runtimes.agent import Agent
from runtimes.cases import Cases
from support import samples


def test_the_error_in_the_middle_is_lost(agent: Agent, cases: Cases) -> None:
    small, failure = agent.run([agent.shell("pwd"), agent.unhurried(cases.failing)]).results

    assert str(agent.workspace) in small
    assert "INFO worker-1 served" in failure
    assert samples.FAILURE not in failure
