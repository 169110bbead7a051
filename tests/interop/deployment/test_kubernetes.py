"""The manifests agree with their configs and with the image."""

import re
from typing import Any

import pytest

from deployment.shipped import (
    SHARED,
    SIDECAR,
    STATE_DIR,
    Kustomization,
    config_path,
    instruction,
    only,
    port,
    secret_paths,
)

DRAIN_SECONDS = 25
"""The default of `limits.drain_timeout`."""


@pytest.fixture(params=[SIDECAR, SHARED], ids=["sidecar", "shared"])
def each(request: pytest.FixtureRequest) -> Kustomization:
    assert isinstance(request.param, Kustomization)
    return request.param


def mebibytes(size: str) -> int:
    match = re.fullmatch(r"(\d+)([MG])i?B?", size, re.IGNORECASE)
    assert match, size
    return int(match[1]) * (1 if match[2].upper() == "M" else 1024)


def test_every_file_is_used(each: Kustomization) -> None:
    [generator] = each.document["configMapGenerator"]
    used = {"kustomization.yaml", *each.document["resources"], *generator["files"]}
    assert used == {path.name for path in each.folder.iterdir()}


def test_probes_and_scrapes_reach_the_ops_port(each: Kustomization) -> None:
    monitor = each.find("PodMonitor")["spec"]
    assert monitor["selector"]["matchLabels"] == each.labels()
    probes = [probe["httpGet"] for key, probe in each.weir.items() if key.endswith("Probe")]
    for target in probes + monitor["podMetricsEndpoints"]:
        assert each.config["ops_listen"] == f"0.0.0.0:{each.port(target['port'])}"


def test_the_config_is_mounted_so_that_it_reloads(each: Kustomization) -> None:
    path = config_path(each.weir["args"])
    name = each.volume_at(path.parent)["configMap"]["name"]
    generator = only(each.document["configMapGenerator"], name=name)
    assert generator["files"] == [path.name, each.config["policy"]["path"]]
    assert generator["options"]["disableNameSuffixHash"]
    assert not any("subPath" in mount for mount in each.weir["volumeMounts"])


def test_the_images_user_can_read_the_secrets(each: Kustomization) -> None:
    context = each.pod()["securityContext"] | each.weir["securityContext"]
    assert instruction("USER") == f"{context['runAsUser']}:{context['runAsGroup']}"
    assert context["fsGroup"] == context["runAsGroup"]
    [folder] = {path.parent for path in secret_paths(each.config)}
    assert each.volume_at(folder)["secret"]["defaultMode"] == 0o440
    token = only(each.weir["env"], name="WEIR_TOKEN_FILE")["value"]
    assert token == each.config["admin_token_file"]


def test_the_state_fits_its_volume(each: Kustomization) -> None:
    assert each.weir["securityContext"]["readOnlyRootFilesystem"]
    assert instruction("VOLUME") == STATE_DIR
    limits = each.config["limits"]
    needed = mebibytes(limits["store_bytes"]) + mebibytes(limits["spool_bytes"])
    assert needed < mebibytes(each.volume_at(STATE_DIR)["emptyDir"]["sizeLimit"])


def test_there_is_time_to_drain(each: Kustomization) -> None:
    assert "drain_timeout" not in each.config["limits"]
    pause = each.weir["lifecycle"]["preStop"]["sleep"]["seconds"] if each is SHARED else 0
    assert pause + DRAIN_SECONDS < each.pod()["terminationGracePeriodSeconds"]


def test_the_sidecar_starts_first_and_never_gates_readiness() -> None:
    assert SIDECAR.weir in SIDECAR.pod()["initContainers"]
    assert SIDECAR.weir["restartPolicy"] == "Always"
    assert "startupProbe" in SIDECAR.weir
    assert "readinessProbe" not in SIDECAR.weir


def test_the_agent_has_the_sidecars_address_and_nothing_else_of_it() -> None:
    [agent] = SIDECAR.pod()["containers"]
    url = f"http://{SIDECAR.config['listen']}"
    assert SIDECAR.config["public_url"] == only(agent["env"], name="WEIR_URL")["value"] == url
    prefix = only(SIDECAR.config["routes"], name="anthropic")["prefix"]
    assert only(agent["env"], name="ANTHROPIC_BASE_URL")["value"] == url + prefix
    assert "volumeMounts" not in agent
    assert agent["securityContext"]["runAsUser"] != SIDECAR.weir["securityContext"]["runAsUser"]
    assert SIDECAR.pod()["automountServiceAccountToken"] is False


def test_the_service_leads_to_the_replicas() -> None:
    service = SHARED.find("Service", "weir")["spec"]
    [entry] = service["ports"]
    assert service["selector"] == SHARED.labels()
    assert SHARED.config["listen"] == f"0.0.0.0:{SHARED.port(entry['targetPort'])}"
    assert SHARED.config["public_url"] == f"http://weir:{entry['port']}"
    assert SHARED.find("PodDisruptionBudget")["spec"]["selector"]["matchLabels"] == SHARED.labels()


def test_valkey_has_room_for_the_store() -> None:
    [valkey] = SHARED.pod("StatefulSet")["containers"]
    maxmemory = mebibytes(valkey["args"][valkey["args"].index("--maxmemory") + 1])
    assert mebibytes(SHARED.config["limits"]["store_bytes"]) < maxmemory
    assert maxmemory < mebibytes(valkey["resources"]["limits"]["memory"])


def test_both_ends_allow_each_hop() -> None:
    def ports(own: Any, direction: str, peer: Any) -> set[int]:
        policies = [each["spec"] for each in SHARED.resources if each["kind"] == "NetworkPolicy"]
        rules = only(policies, podSelector={"matchLabels": own})[direction]
        side = "to" if direction == "egress" else "from"
        rule = only(rules, **{side: [{"podSelector": {"matchLabels": peer}}]})
        return {each["port"] for each in rule["ports"]}

    [valkey] = SHARED.pod("StatefulSet")["containers"]
    for source, target, number in (
        ({"weir-client": "true"}, SHARED.labels(), port(SHARED.config["listen"])),
        (SHARED.labels(), SHARED.labels("StatefulSet"), valkey["ports"][0]["containerPort"]),
    ):
        assert ports(source, "egress", target) == ports(target, "ingress", source) == {number}
