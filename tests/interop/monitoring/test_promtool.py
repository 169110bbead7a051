import re
import subprocess

from monitoring.shipped import ALERT_TESTS, ALERTS, CONFIG


def promtool(*args: str) -> None:
    done = subprocess.run(["promtool", *args], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_config_and_its_rules_are_valid() -> None:
    promtool("check", "config", "--lint-fatal", str(CONFIG))


def test_the_rules_pass_their_tests() -> None:
    promtool("test", "rules", str(ALERT_TESTS))


def test_each_alert_is_tested_both_firing_and_quiet() -> None:
    alerts = set(re.findall(r"- alert: (\w+)", ALERTS.read_text()))
    tests = ALERT_TESTS.read_text()
    assert alerts
    assert set(re.findall(r"alertname: (\w+)\s+exp_alerts:\s+- ", tests)) == alerts
    assert set(re.findall(r"alertname: (\w+),?\s+exp_alerts: \[\]", tests)) == alerts
