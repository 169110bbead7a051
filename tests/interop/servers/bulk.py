"""A tool that gives results of any size, over HTTP and MCP. Prints its URL."""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat

from support import samples

MIB = 1024 * 1024
BOMB_BYTES = 10 * 1024 * MIB


@cache
def log(size: int) -> bytes:
    return samples.log(size).encode()


@cache
def rows(count: int) -> bytes:
    return json.dumps([{"id": n, "title": f"Order {n}"} for n in range(count)]).encode()


@cache
def mcp_result(size: int) -> bytes:
    return json.dumps({"content": [{"type": "text", "text": log(size).decode()}]}).encode()


@cache
def bomb() -> bytes:
    """One gzip member of 10 MiB or so, which decodes to `BOMB_BYTES`."""
    block = b"a" * (16 * MIB)
    encoder = zlib.compressobj(9, wbits=-15)
    # A full flush makes the piece stand alone, so it can be repeated.
    piece = encoder.compress(block) + encoder.flush(zlib.Z_FULL_FLUSH)
    count, crc = BOMB_BYTES // len(block), 0
    for _ in range(count):
        crc = zlib.crc32(block, crc)
    trailer = crc.to_bytes(4, "little") + (BOMB_BYTES % 2**32).to_bytes(4, "little")
    return b"\x1f\x8b\x08\0\0\0\0\0\0\xff" + piece * count + encoder.flush() + trailer


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        match self.path.split("/")[1:]:
            case ["log", size]:
                self.reply("text/plain", [log(int(size))])
            case ["rows", count]:
                self.reply("application/json", [rows(int(count))])
            case ["image", size]:
                self.reply("image/png", [b"\x89PNG\r\n\x1a\n", bytes(int(size))])
            case ["endless"]:
                self.reply("text/plain", repeat(log(MIB)))
            case ["bomb"]:
                self.reply("text/plain", [bomb()], encoding="gzip")
            case _:
                self.send_error(404)

    def do_POST(self) -> None:
        if self.path == "/sink":
            while self.rfile.read(MIB):
                pass
            return
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        arguments = call["params"]["arguments"]
        head = f'{{"jsonrpc":"2.0","id":{json.dumps(call["id"])},"result":'.encode()
        message = [head, mcp_result(arguments["size"]), b"}"]
        if arguments["sse"]:
            self.reply("text/event-stream", iter([b"data: ", *message, b"\n\n"]))
        else:
            self.reply("application/json", message)

    def reply(self, content_type: str, pieces: Iterable[bytes], encoding: str = "") -> None:
        """Sends `pieces`, with a declared length only if they are a list."""
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        if encoding:
            self.send_header("Content-Encoding", encoding)
        if isinstance(pieces, list):
            self.send_header("Content-Length", str(sum(map(len, pieces))))
        with suppress(ConnectionError):
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


if __name__ == "__main__":
    with Server(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
