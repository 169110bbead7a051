"""The image, the manifests and the configs, as data."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from support.paths import SUITE

ROOT = SUITE.parents[1]
DEPLOY = ROOT / "deploy"

STATE_DIR = "/var/lib/weir"


def load(path: Path) -> Any:
    return yaml.safe_load(path.read_text())


def instruction(name: str) -> str:
    """The arguments of the Dockerfile's last instruction of this name."""
    return str(re.findall(rf"^{name} (.+)$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1])


def default_config_path() -> Path:
    return config_path(json.loads(instruction("CMD")))


def config_path(args: list[str]) -> Path:
    return Path(args[args.index("--config") + 1])


def port(address: str) -> int:
    return int(address.rpartition(":")[2])


def only(entries: list[Any], **fields: Any) -> Any:
    [entry] = [each for each in entries if fields.items() <= each.items()]
    return entry


def secret_paths(node: Any) -> set[Path]:
    """Every file that a config reads a secret from."""
    if isinstance(node, list):
        return {path for each in node for path in secret_paths(each)}
    if isinstance(node, dict):
        named = {Path(value) for key, value in node.items() if key.endswith("file")}
        return named | secret_paths(list(node.values()))
    return set()


@dataclass(frozen=True)
class Kustomization:
    folder: Path

    @cached_property
    def document(self) -> Any:
        return load(self.folder / "kustomization.yaml")

    @cached_property
    def config(self) -> Any:
        return load(self.folder / "weir.yaml")

    @cached_property
    def resources(self) -> list[Any]:
        texts = [(self.folder / name).read_text() for name in self.document["resources"]]
        return [resource for text in texts for resource in yaml.safe_load_all(text)]

    def find(self, kind: str, name: str | None = None) -> Any:
        named = [each for each in self.resources if name in (None, each["metadata"]["name"])]
        return only(named, kind=kind)

    def labels(self, kind: str = "Deployment") -> Any:
        return self.find(kind)["spec"]["template"]["metadata"]["labels"]

    def pod(self, kind: str = "Deployment") -> Any:
        return self.find(kind)["spec"]["template"]["spec"]

    @property
    def weir(self) -> Any:
        return only(self.pod().get("initContainers", []) + self.pod()["containers"], name="weir")

    def port(self, name: str) -> int:
        return int(only(self.weir["ports"], name=name)["containerPort"])

    def volume_at(self, path: Path | str) -> Any:
        mount = only(self.weir["volumeMounts"], mountPath=str(path))
        return only(self.pod()["volumes"], name=mount["name"])


SIDECAR = Kustomization(DEPLOY / "kubernetes" / "sidecar")
SHARED = Kustomization(DEPLOY / "kubernetes" / "shared")
