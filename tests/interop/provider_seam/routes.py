"""A provider route's config, and what Weir reports of it."""

import json
from typing import Any
from urllib.request import ProxyHandler, build_opener

from provider_seam.provider import Provider
from support.weir import Json, Server


def config(provider: Provider, **settings: Any) -> Json:
    route = {"name": "model", "kind": "provider", "prefix": "/", "upstream": provider.url}
    return {"routes": [route], **settings}


def session(server: Server, name: str) -> Any:
    return json.loads(_get(f"{server.url}/_weir/sessions/{name}"))


def refusals(server: Server) -> float:
    samples = _get(f"{server.ops_url}/metrics").splitlines()
    return sum(
        float(line.split()[-1]) for line in samples if line.startswith("weir_refusals_total")
    )


def _get(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url) as response:
        return str(response.read().decode())
