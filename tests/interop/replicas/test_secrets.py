"""The secret that replicas share, and the password and certificate of their store."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from support import seams, web
from support.tls import certify
from support.valkey import Valkey, free_port, valkey
from support.waiting import until
from support.weir import CAP, Json, Server, Weir

PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="module")
def routes() -> Iterator[list[Json]]:
    with seams.routes() as routes:
        yield routes


def refusal(weir: Weir, config: Json) -> tuple[int, str]:
    with weir.start(config=config) as process:
        _, log = process.communicate(timeout=30)
        return process.returncode, log


def test_a_replica_needs_a_secret(weir: Weir, routes: list[Json]) -> None:
    with valkey(weir.root) as store:
        config = {"routes": routes, **store.settings()}
        del config["secret_file"]
        code, log = refusal(weir, config)
    assert code == 2
    assert "secret_file" in log


def test_replicas_need_the_same_secret(weir: Weir, routes: list[Json]) -> None:
    other = "a secret that no other replica has"
    with (
        valkey(weir.root) as store,
        weir.serve(config={"routes": routes, **store.settings()}) as first,
    ):
        code, log = refusal(weir, {"routes": routes, **store.settings(other)})
        assert seams.read_on(first, seams.http(first, 2 * CAP)).status == 200
    assert code == 2
    assert "secret" in log
    assert other not in log


@dataclass(frozen=True)
class Guarded:
    """A server behind TLS and a password, and a Weir that trusts its certificate."""

    store: Valkey
    weir: Weir
    config: Json


@pytest.fixture
def guarded(weir: Weir, routes: list[Json], tmp_path: Path) -> Iterator[Guarded]:
    certificate, key = certify(tmp_path, "store")
    port = free_port()
    options = ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", certificate, "--tls-key-file", key, "--requirepass", PASSWORD]
    with valkey(tmp_path, *options) as store:
        url = f"rediss://:{PASSWORD}@127.0.0.1:{port}/0"
        env = {"SSL_CERT_FILE": certificate, "WEIR_LOG": "trace"}
        trusting = replace(weir, env=env, state=tmp_path / "state")
        yield Guarded(store, trusting, {"routes": routes, **store.settings(), "store": url})


def whole_log(server: Server, capfd: pytest.CaptureFixture[str]) -> str:
    server.process.terminate()
    until(lambda: server.process.stderr and server.process.stderr.closed, "the log's end")
    log = capfd.readouterr().err
    assert '"level":"DEBUG"' in log
    return log


def test_tls_works_and_the_password_shows_nowhere(
    guarded: Guarded, capfd: pytest.CaptureFixture[str]
) -> None:
    with guarded.weir.serve(config=guarded.config) as server:
        page = seams.http(server, 2 * CAP)
        assert seams.read_on(server, page).status == 200

        guarded.store.stop()
        errors = [seams.read_on(server, page), web.fetch(server.ops_url, "/readyz")]
        assert [reply.status for reply in errors] == [503, 503]
        shown = [reply.text for reply in errors]
        shown += [seams.http(server, 2 * CAP), web.fetch(server.ops_url, "/metrics").text]
        guarded.store.start()
        until(lambda: web.ready(server), "a new connection")
        shown.append(whole_log(server, capfd))
    assert guarded.weir.state
    shown.append((guarded.weir.state / "receipts.jsonl").read_text())
    assert not [text for text in shown if PASSWORD in text]


@pytest.mark.parametrize(("old", "new"), [("/0", "/zero"), ("rediss:", "https:")])
def test_a_malformed_url_stops_weir_and_is_not_quoted(guarded: Guarded, old: str, new: str) -> None:
    url = guarded.config["store"].replace(old, new)
    code, log = refusal(guarded.weir, {**guarded.config, "store": url})
    assert code == 2
    assert log
    assert PASSWORD not in log


def why_unready(weir: Weir, config: Json, capfd: pytest.CaptureFixture[str]) -> str:
    with weir.serve(config=config) as server:
        readiness = web.fetch(server.ops_url, "/readyz")
        page = seams.http(server, 2 * CAP)
        assert readiness.status == 503
        assert PASSWORD not in readiness.text + page + whole_log(server, capfd)
    return readiness.text.lower()


def test_a_wrong_password_leaves_weir_unready(
    guarded: Guarded, capfd: pytest.CaptureFixture[str]
) -> None:
    config = {**guarded.config, "store": guarded.config["store"].replace("@", "-not@")}
    assert "password" in why_unready(guarded.weir, config, capfd)


def test_an_unknown_certificate_leaves_weir_unready(
    guarded: Guarded, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    env = {**guarded.weir.env, "SSL_CERT_FILE": certify(tmp_path, "other")[0]}
    assert "certificate" in why_unready(replace(guarded.weir, env=env), guarded.config, capfd)
