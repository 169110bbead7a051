"""The OAuth guide's examples, against the official SDK's authorization and the official clients."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from mcp_seam.sdks import SDKS, ClientError, Sdk
from servers.protected import SIDECAR_SECRET
from support import pages
from support.paths import PYTHON, ROOT
from support.processes import listening, spawn
from support.web import fetch
from support.weir import Weir

GUIDE = (ROOT / "docs/guide/oauth.md").read_text()
WITH_LOGIN, WITH_CREDENTIALS = re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)
LOGIN, SERVE = (shlex.split(it, comments=True) for it in re.findall(r"(?m)^weir .*", GUIDE))
PREFIX = re.findall(r"clients use http://127.0.0.1:8410(\S+)", GUIDE)[0]

# It follows the redirects of a user who consents.
BROWSER = shlex.join(
    [PYTHON, "-c", "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"]
)


@dataclass(frozen=True)
class Site:
    """The servers, and the folder in which the user works."""

    weir: Weir
    folder: Path
    origin: str
    issuer: str

    def configure(self, example: str) -> None:
        example = example.replace("http://127.0.0.1:3001", self.origin)
        (self.folder / "weir.yaml").write_text(
            example.replace("http://127.0.0.1:3002", self.issuer)
        )

    def run(self, command: list[str]) -> None:
        assert command[0] == "weir"
        env = {"BROWSER": BROWSER, "WEIR_STATE_DIR": str(self.weir.state)}
        command = [self.weir.binary, *command[1:]]
        with spawn(command, env, cwd=self.folder, stdout=subprocess.PIPE) as process:
            output, _ = process.communicate()
        assert process.returncode == 0
        assert "Logged in to tracker" in output

    def tokens(self) -> list[dict[str, str]]:
        return list(fetch(self.issuer, "/issued").json())


@pytest.fixture
def site(weir: Weir, tmp_path: Path) -> Iterator[Site]:
    with listening([PYTHON, "-m", "servers.protected"]) as urls:
        # The launcher makes the folder the working directory of `weir serve`.
        weir = replace(weir, state=tmp_path / "state", launcher=("env", "-C", str(tmp_path)))
        yield Site(weir, tmp_path, *urls.split())


@pytest.mark.parametrize("sdk", SDKS, ids=str)
def test_a_login_lasts_across_an_expired_access_token(sdk: Sdk, site: Site) -> None:
    site.configure(WITH_LOGIN)
    site.run(LOGIN)
    with site.weir.serve(*SERVE[2:]) as proxy, sdk.connect(proxy.url + PREFIX) as client:
        user = client.page("whoami")
        token = pages.token(client.page("log"))
        assert client.page("read_more", token=token)
        for renewals in (1, 2):
            fetch(site.issuer, "/expire")
            assert client.page("whoami") == user
            assert len(site.tokens()) == 1 + renewals

        # The client shows a command that works as it stands.
        fetch(site.issuer, "/revoke")
        with pytest.raises(ClientError, match="login_required") as refused:
            client.call("whoami")
        assert f"weir login tracker --config {site.folder}/weir.yaml" in str(refused.value)

    site.run(shlex.split(re.findall(r"run `(.*?)`", str(refused.value))[0]))
    with site.weir.serve(*SERVE[2:]) as proxy, sdk.connect(proxy.url + PREFIX) as client:
        assert client.page("whoami") != user


def test_a_running_weir_takes_up_a_first_login(site: Site) -> None:
    site.configure(WITH_LOGIN)
    with site.weir.serve(*SERVE[2:]) as proxy:
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        assert "weir login tracker" in fetch(proxy.url, PREFIX, ping).json()["error"]["message"]
        site.run(LOGIN)
        with SDKS[1].connect(proxy.url + PREFIX) as client:
            assert "whoami" in client.tools()


def test_client_credentials_need_no_login(site: Site) -> None:
    site.configure(WITH_CREDENTIALS)
    (site.folder / "tracker.secret").write_text(f"{SIDECAR_SECRET}\n")
    with site.weir.serve(*SERVE[2:]) as proxy, SDKS[1].connect(proxy.url + PREFIX) as client:
        assert client.page("whoami") == "sidecar"
        fetch(site.issuer, "/expire")
        assert client.page("whoami") == "sidecar"
    assert len(site.tokens()) == 2
