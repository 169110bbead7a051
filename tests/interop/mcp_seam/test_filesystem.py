"""Large results of the reference filesystem server."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pytest

from mcp_seam import commands
from mcp_seam.routes import through
from mcp_seam.sdks import (
    HANDSHAKE,
    HANDSHAKE_SDKS,
    SDKS,
    STATELESS_SDKS,
    Client,
    ClientError,
    Sdk,
    Target,
)
from support import pages, samples
from support.processes import listening
from support.weir import Weir

LOG = samples.log(6 * 1024 * 1024)


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory) -> Path:
    root = tmp_path_factory.mktemp("files")
    (root / "build.log").write_text(LOG, encoding="utf-8")
    (root / "note.txt").write_text("short")
    samples.plant_tree(root / "tree")
    return root


@pytest.fixture(scope="module")
def bridge_url(root: Path) -> Iterator[str]:
    with listening(commands.bridge("http", commands.filesystem(root))) as url:
        yield url


@pytest.fixture(
    scope="module",
    params=list(product(SDKS, ["stdio", "http"])),
    ids=lambda case: "{}-{}".format(*case),
)
def client(
    request: pytest.FixtureRequest, weir: Weir, root: Path, bridge_url: str
) -> Iterator[Client]:
    sdk, transport = request.param
    server: Target
    if transport == "http":
        server = bridge_url
    elif sdk.revision == HANDSHAKE:
        server = commands.filesystem(root)
    else:
        # The filesystem server does not speak the stateless revision itself.
        server = commands.bridge("stdio", commands.filesystem(root))
    with through(weir, server) as target, sdk.connect(target) as client:
        # A client checks results against the schemas that it has listed.
        assert {"read_text_file", "read_more"} <= client.tools().keys()
        yield client


def test_a_log_is_cut_searched_and_paged(client: Client, root: Path) -> None:
    first = client.page("read_text_file", path=str(root / "build.log"))
    assert samples.FAILURE in first
    assert samples.ASIDE not in first
    token = pages.token(first)

    assert samples.ASIDE in client.page("read_more", token=token, search="cache key")
    lines = client.page("read_more", token=token, lines="50001-50003")
    assert pages.content(lines) == "".join(LOG.splitlines(keepends=True)[50000:50003])

    read = ""
    for _ in range(3):
        page = client.page("read_more", token=token)
        read += pages.content(page)
        token = pages.token(page)
    assert len(read) > 40_000
    assert read == LOG[: len(read)]


def test_a_tree_is_cut_searched_and_paged(client: Client, root: Path) -> None:
    shown, notice = pages.items(client.page("directory_tree", path=str(root / "tree")))
    assert notice["total"] == 100

    found, _ = pages.items(client.page("read_more", token=notice["token"], search="file-77-42"))
    assert [directory["name"] for directory in found] == ["dir-77"]

    for _ in range(3):
        more, notice = pages.items(client.page("read_more", token=notice["token"]))
        assert more
        shown += more
    names = [file["name"] for directory in shown for file in directory["children"]]
    assert names == [f"file-{n // 100:02}-{n % 100:02}.txt" for n in range(100 * len(shown))]


def test_a_small_file_keeps_both_copies(client: Client, root: Path) -> None:
    result = client.call("read_text_file", path=str(root / "note.txt"))
    assert result["content"] == [{"type": "text", "text": "short"}]
    assert result["structuredContent"] == {"content": "short"}


@pytest.mark.parametrize("sdk", STATELESS_SDKS, ids=str)
def test_a_newer_client_falls_back_to_the_handshake(sdk: Sdk, weir: Weir, root: Path) -> None:
    with (
        through(weir, commands.filesystem(root)) as target,
        sdk.connect(target, agreeing=HANDSHAKE) as client,
    ):
        assert samples.FAILURE in client.page("read_text_file", path=str(root / "build.log"))


@pytest.mark.parametrize(
    "sdk", [sdk for sdk in HANDSHAKE_SDKS if sdk.name.startswith("typescript")], ids=str
)
def test_without_weir_the_log_ends_the_connection(sdk: Sdk, root: Path) -> None:
    with sdk.connect(commands.filesystem(root)) as client:
        assert client.call("read_text_file", path=str(root / "note.txt"))["content"]
        with pytest.raises(ClientError, match="Connection closed"):
            client.call("read_text_file", path=str(root / "build.log"))
        with pytest.raises(ClientError, match="Not connected"):
            client.call("read_text_file", path=str(root / "note.txt"))
