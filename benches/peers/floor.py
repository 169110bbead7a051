"""The least that a proxy which hashes a result can cost: HAProxy's relay, plus this."""

import hashlib
import os
import ssl
import time
from pathlib import Path


def sha256_seconds(body: bytes) -> float:
    """OpenSSL's CPU time for one SHA-256 of `body`, without Python's time for the call."""
    assert hashlib.sha256.__name__ == "openssl_sha256", "this Python does not hash with OpenSSL"
    batch = body * max(1, 1_000_000 // len(body))
    began = time.thread_time()
    for _ in range(50):
        hashlib.sha256(batch)
    return (time.thread_time() - began) / 50 * len(body) / len(batch)


def describe_machine() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    info = {name.strip(): value.strip() for name, _, value in lines}
    features = info.get("flags", info.get("Features", "")).split()
    if "WITHOUT_SHA" in os.environ:
        sha = "with its SHA instructions hidden"
    else:
        sha = f"{'with' if {'sha_ni', 'sha2'} & {*features} else 'without'} SHA instructions"
    speed = 1 / sha256_seconds(bytes(1_000_000))
    name = info.get("model name", "A CPU")
    return f"{name}, {sha}. {ssl.OPENSSL_VERSION} hashes {speed:.0f} MB/s."
