"""Certificates for servers on loopback."""

import subprocess
from pathlib import Path


def certify(directory: Path, name: str) -> tuple[str, str]:
    """A self-signed certificate for the loopback address, and its key."""
    certificate, key = (str(directory / f"{name}.{suffix}") for suffix in ("pem", "key"))
    command = ["openssl", "req", "-x509", "-nodes", "-days", "1", "-subj", f"/CN={name}"]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True)
    return certificate, key
