"""Floods that could fill a proxy's memory. Each function returns its outcome, or raises."""

import select
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from resilience.claims import MIB
from support import seams, web
from support.waiting import until
from support.weir import CAP, Server

CLIENTS = 200
SIZE = 10 * MIB
# A provider route discards a refused request for ten seconds before it answers.
UPLOAD_SECONDS = 20
# Small calls that must be answered while the clients that never read stay connected.
WITNESSES = 500


def _page(server: Server, text: str) -> int:
    size = len(text.encode())
    assert size <= CAP, f"a page of {size} bytes"
    seams.accepted(seams.read_on(server, text))
    return size


def crowd(server: Server, seam: seams.Seam) -> str:
    together = threading.Barrier(CLIENTS)

    def client(_: int) -> str:
        together.wait()
        return seam(server, SIZE)

    with ThreadPoolExecutor(CLIENTS) as pool:
        texts = list(pool.map(client, range(CLIENTS)))
    largest = max(_page(server, text) for text in texts)
    return f"{len(texts)} pages of at most {largest} bytes, whose tokens read"


def never_read(server: Server) -> str:
    """The image is within `media.bytes`, so it is large even in `enforce`."""
    with ExitStack() as stack:
        answered = select.poll()
        for n in range(CLIENTS):
            connection = stack.enter_context(closing(web.connect(server.url)))
            if n % 4 < 2:
                web.send(connection, [f"/http/log/{SIZE}", f"/http/image/{4 * MIB}"][n % 2])
            else:
                web.send(connection, "/mcp", seams.mcp_call(SIZE, n % 2 == 1), seams.MCP_HEADERS)
            answered.register(connection.sock, select.POLLIN)
        until(lambda: len(answered.poll(0)) == CLIENTS, "every answer to begin", patience=240)
        goal = web.metric(server, "weir_results_total") + WITNESSES
        until(lambda: web.metric(server, "weir_results_total") >= goal, "calls", patience=240)
    return f"{CLIENTS} answers begun and left unread"


def one_result(server: Server, path: str) -> str:
    text = seams.accepted(web.fetch(server.url, path)).text
    return f"a page of {_page(server, text)} bytes, whose token reads"


def _upload(server: Server, path: str) -> tuple[int, bool]:
    """Sends for up to `UPLOAD_SECONDS`. Returns the MiB sent, and whether Weir put an end to it."""
    chunk, sent = b"%x\r\n%b\r\n" % (MIB, b" " * MIB), 0
    deadline = time.monotonic() + UPLOAD_SECONDS
    with closing(web.connect(server.url)) as connection, suppress(ConnectionError):
        connection.putrequest("POST", path)
        connection.putheader("Content-Type", "application/json")
        connection.putheader("Transfer-Encoding", "chunked")
        connection.endheaders()
        answered = select.poll()
        answered.register(connection.sock, select.POLLIN)
        while not answered.poll(0):
            if time.monotonic() > deadline:
                return sent, False
            connection.send(chunk)
            sent += 1
    return sent, True


def endless_requests(server: Server) -> str:
    """An `http` route streams a request. The others hold it, and so must refuse it."""
    paths = ["/http/sink", "/mcp", "/provider/v1/chat/completions"]
    with ThreadPoolExecutor() as pool:
        sent, ended = zip(*pool.map(lambda path: _upload(server, path), paths), strict=True)
    assert ended == (False, True, True), f"{paths} ended: {ended}"
    assert min(sent) >= 64, f"{sent} MiB sent, which is below message_bytes"
    return "http streamed {} MiB; mcp refused it after {} MiB, provider after {} MiB".format(*sent)
