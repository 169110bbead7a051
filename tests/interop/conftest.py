import os
import signal

import pytest

pytest.register_assert_rewrite(
    "support",
    "deployment",
    "frameworks",
    "mcp_seam",
    "monitoring",
    "provider_seam",
    "replicas",
    "runtimes",
)

from support.weir import Weir  # noqa: E402


def pytest_configure() -> None:
    # Child processes have their own sessions, so only the fixtures' teardown ends them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def weir(tmp_path_factory: pytest.TempPathFactory) -> Weir:
    return Weir(os.environ["WEIR"], tmp_path_factory.mktemp("weir"))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Shows what tests recorded as a `figure`; a worker's own output is not shown."""
    for outcome in ("passed", "failed"):
        for report in terminalreporter.stats.get(outcome, []):
            if figure := dict(report.user_properties).get("figure"):
                terminalreporter.write_line(figure)
