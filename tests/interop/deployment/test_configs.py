"""The real binary, on the shipped configs. No request goes to a route's upstream."""

import json
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

from deployment.shipped import (
    DEPLOY,
    SHARED,
    SIDECAR,
    STATE_DIR,
    Kustomization,
    load,
    only,
    secret_paths,
)
from support.processes import await_line, spawn
from support.weir import Weir

FOLDERS = [SIDECAR.folder, SHARED.folder, DEPLOY / "compose" / "weir"]
SECRET = "0123456789abcdef" * 4

each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=["sidecar", "shared", "compose"])


def run(weir: Weir, *args: str) -> str:
    return subprocess.check_output([weir.binary, *args], text=True).strip()


def mount(folder: Path, root: Path) -> Path:
    """Lays a config out as the kubelet does, with secrets under `root`, and returns its path."""
    text = (folder / "weir.yaml").read_text()
    for path in secret_paths(load(folder / "weir.yaml")):
        (root / path.name).write_text(SECRET)
        text = text.replace(str(path), str(root / path.name))
    (root / "first").mkdir()
    (root / "first" / "weir.yaml").write_text(text)
    shutil.copy(folder / "policy.yaml", root / "first")
    (root / "..data").symlink_to("first")
    for name in ("weir.yaml", "policy.yaml"):
        (root / name).symlink_to(f"..data/{name}")
    return root / "weir.yaml"


@contextmanager
def serve(weir: Weir, config: Path, env: dict[str, str]) -> Iterator[str]:
    """Yields the URL of the ops port."""
    flags = ["--config", str(config), "--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"]
    env = {"WEIR_LOG_FORMAT": "json", **env}
    with spawn(weir.command("serve", *flags), env, stderr=subprocess.PIPE) as process:
        ready = await_line(process.stderr, lambda line: '"message":"listening"' in line)
        yield f"http://{json.loads(ready)['ops_listen']}"


@contextmanager
def valkey(data: Path) -> Iterator[dict[str, str]]:
    """Runs a server with the StatefulSet's arguments, and yields the variable that leads to it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    [container] = SHARED.pod("StatefulSet")["containers"]
    args = [
        {"$(VALKEY_PASSWORD)": SECRET, "/data": str(data)}.get(arg, arg)
        for arg in container["args"]
    ]
    service = SHARED.find("Service", "weir-valkey")
    address = f"{service['metadata']['name']}:{service['spec']['ports'][0]['port']}"
    variable = only(SHARED.weir["env"], name=SHARED.config["store"]["env"])
    assert f"@{address}/" in variable["value"]
    url = variable["value"].replace(address, f"127.0.0.1:{port}")
    command = ["redis-server", *args, "--bind", "127.0.0.1", "--port", str(port)]
    with spawn(command, stdout=subprocess.PIPE) as process:
        await_line(process.stdout, lambda line: "Ready to accept" in line)
        yield {variable["name"]: url.replace("$(VALKEY_PASSWORD)", SECRET)}


def probe(ops_url: str, path: str) -> int:
    with urlopen(ops_url + path) as response:
        return int(response.status)


def test_no_config_or_policy_is_left_out() -> None:
    for mark, name in (("routes:", "weir.yaml"), ("kind: fak/", "policy.yaml")):
        found = {path for path in DEPLOY.rglob("*.yaml") if mark in path.read_text()}
        assert found == {folder / name for folder in FOLDERS}


@each_folder
def test_the_policy_is_valid_and_pinned(weir: Weir, folder: Path) -> None:
    policy = load(folder / "weir.yaml")["policy"]
    path = str(folder / policy["path"])
    run(weir, "policy", "check", path)
    assert run(weir, "policy", "digest", path) == policy["digest"]


@each_folder
def test_the_config_starts_and_is_ready(weir: Weir, folder: Path, tmp_path: Path) -> None:
    config = load(folder / "weir.yaml")
    # These tests listen on loopback, where Weir needs neither `callers` nor `allow_anonymous`.
    if not config["listen"].startswith("127.0.0.1:"):
        assert config.get("callers") or config.get("allow_anonymous")
    with valkey(tmp_path) as env, serve(weir, mount(folder, tmp_path), env) as ops_url:
        assert run(weir, "health", "--ready", "--ops-url", ops_url) == "ready"
        for pod in (SIDECAR, SHARED):
            paths = [each["httpGet"]["path"] for key, each in pod.weir.items() if "Probe" in key]
            assert {probe(ops_url, path) for path in paths} == {200}


def test_valkey_has_room_for_the_limits(weir: Weir, tmp_path: Path) -> None:
    config = mount(SHARED.folder, tmp_path)
    command = weir.command("store", "stats", "--json", "--config", str(config))
    with valkey(tmp_path) as env, serve(weir, config, env):
        stats = json.loads(subprocess.check_output(command, env=env))
    [server] = stats["volumes"]
    assert server["needed_bytes"] <= server["capacity_bytes"]
    assert stats["warnings"] == []


@pytest.mark.parametrize("pod", [SIDECAR, SHARED], ids=["sidecar", "shared"])
def test_the_state_volume_has_room_for_the_limits(pod: Kustomization) -> None:
    def size(text: str) -> int:
        return int(text.rstrip("MGiB")) << (30 if "G" in text else 20)

    # With a shared store, the volume holds a cache of results, and no first forms.
    keys = ["store_bytes", "spool_bytes"] + ([] if "store" in pod.config else ["forms_bytes"])
    needed = 1.5 * sum(size(pod.config["limits"][key]) for key in keys)
    assert needed <= size(pod.volume_at(STATE_DIR)["emptyDir"]["sizeLimit"])


def test_replicas_stay_in_service_without_valkey(weir: Weir, tmp_path: Path) -> None:
    with valkey(tmp_path) as env:
        pass
    with serve(weir, mount(SHARED.folder, tmp_path), env) as ops_url:
        for name in ("readinessProbe", "livenessProbe"):
            assert probe(ops_url, SHARED.weir[name]["httpGet"]["path"]) == 200
        with pytest.raises(OSError, match="503"):
            probe(ops_url, SHARED.weir["startupProbe"]["httpGet"]["path"])


def test_an_updated_config_map_is_reloaded(weir: Weir, tmp_path: Path) -> None:
    with serve(weir, mount(SIDECAR.folder, tmp_path), {}) as ops_url:
        second = shutil.copytree(tmp_path / "first", tmp_path / "second")
        policy, config = second / "policy.yaml", second / "weir.yaml"
        policy.write_text(policy.read_text().replace("version: 1.0.0", "version: 1.0.1"))
        digest = run(weir, "policy", "digest", str(policy))
        assert digest != SIDECAR.config["policy"]["digest"]
        config.write_text(re.sub(r"sha256:\w+", digest, config.read_text()))
        (tmp_path / "..next").symlink_to("second")
        (tmp_path / "..next").replace(tmp_path / "..data")

        token = tmp_path / Path(only(SIDECAR.weir["env"], name="WEIR_TOKEN_FILE")["value"]).name
        while digest not in run(weir, "mode", "--ops-url", ops_url, "--token-file", str(token)):
            time.sleep(0.2)
