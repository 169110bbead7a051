"""A prompt is within `max_input_tokens` as the model's own tokenizer counts it."""

import base64
import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from model.llama import KEY, Asker, llama
from resilience.claims import claim, run
from support import samples, web
from support.paths import ROOT
from support.weir import Weir

BUDGETS = (1000, 30_000)
SIZE = 200_000


def results() -> dict[str, str]:
    """Each is larger than the largest budget."""
    rng, corpus = random.Random(0), ROOT / "crates/cut/tests/overview/corpus"
    lines = range(SIZE // 40)
    texts = {path.stem: path.read_text() for path in sorted(corpus.glob("*.txt"))}
    texts |= {
        "log": samples.log(SIZE),
        "numbers": "".join(",".join(f"{rng.random():.4f}" for _ in "123456") + "\n" for _ in lines),
        "hashes": "".join(rng.randbytes(20).hex() + "\n" for _ in lines),
        "base64": base64.encodebytes(rng.randbytes(SIZE)).decode(),
        "russian": "Посылка пришла на две недели позже, и коробка насквозь промокла.\n",
        "chinese": "包裹晚了两个星期才到、箱子也湿透了。\n",
    }
    return {name: text * (SIZE // len(text.encode()) + 1) for name, text in texts.items()}


@contextmanager
def counting(url: str) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """An extractor that keeps the bytes of each prompt, and its tokens by the server at `url`."""
    sizes: list[tuple[int, int]] = []

    class Counter(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            count = web.fetch(url, "/v1/messages/count_tokens", request, {"x-api-key": KEY})
            prompt = request["system"] + "".join(it["content"] for it in request["messages"])
            sizes.append((len(prompt.encode()), count.json()["input_tokens"]))
            self.send_response(400)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Counter) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", sizes
        finally:
            server.shutdown()


def main(weir: Weir) -> None:
    with llama(window=256) as url, counting(url) as (counter, sizes):
        askers = {it: Asker.of(weir, counter, "messages", max_input_tokens=it) for it in BUDGETS}
        for name, result in results().items():
            for budget, asker in askers.items():
                asker.read(asker.cut(result), "--ask", "What went wrong?")
                size, tokens = sizes.pop()
                measured = f"{tokens} tokens of {budget}, at {size / tokens:.2f} bytes each"
                claim(tokens <= budget, f"{name}: {measured}")


if __name__ == "__main__":
    run(main)
