"""compose.yaml agrees with the files that it mounts and with the image."""

from pathlib import Path

from deployment.shipped import DEPLOY, default_config_path, instruction, load, port

COMPOSE = load(DEPLOY / "compose.yaml")
SERVICES = COMPOSE["services"]


def mounts(service: str) -> dict[str, str]:
    """Maps each mounted path in the container to its source."""
    entries = [entry.split(":") for entry in SERVICES[service]["volumes"]]
    return {target: source for source, target, *_ in entries}


def mounted(service: str, path: Path | str) -> Path:
    return DEPLOY / mounts(service)[str(path)]


CONFIG = load(mounted("weir", default_config_path().parent) / default_config_path().name)


def test_every_mount_exists_and_every_port_is_on_loopback() -> None:
    for name, service in SERVICES.items():
        for source in mounts(name).values():
            assert source in COMPOSE["volumes"] or (DEPLOY / source).exists()
        assert all(entry.startswith("127.0.0.1:") for entry in service["ports"])


def test_weir_listens_where_its_ports_and_its_health_check_lead() -> None:
    published = [f"0.0.0.0:{port(entry)}" for entry in SERVICES["weir"]["ports"]]
    assert published == [CONFIG["listen"], CONFIG["ops_listen"]]
    assert port(CONFIG["ops_listen"]) == 9410, "`weir health` asks the default port"
    assert mounts("weir")[instruction("VOLUME")] in COMPOSE["volumes"]


def test_prometheus_has_the_shipped_config_with_weirs_address() -> None:
    expected = load(DEPLOY / "prometheus" / "prometheus.yaml")
    [job] = expected["scrape_configs"]
    job["static_configs"] = [{"targets": [f"weir:{port(CONFIG['ops_listen'])}"]}]
    assert load(mounted("prometheus", "/etc/prometheus/prometheus.yml")) == expected
    for name in expected["rule_files"]:
        assert mounted("prometheus", f"/etc/prometheus/{name}") == DEPLOY / "prometheus" / name


def test_grafana_finds_prometheus_and_the_dashboard() -> None:
    provisioning = mounted("grafana", "/etc/grafana/provisioning")
    [source] = load(provisioning / "datasources" / "prometheus.yaml")["datasources"]
    assert source["url"] == f"http://prometheus:{port(SERVICES['prometheus']['ports'][0])}"
    [provider] = load(provisioning / "dashboards" / "weir.yaml")["providers"]
    home = Path(SERVICES["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert str(home.parent) == provider["options"]["path"]
    assert (mounted("grafana", home.parent) / home.name).exists()
