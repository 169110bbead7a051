"""A loopback Bedrock and Ollama that follow a script, in each of their formats and framings."""

import base64
import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler
from typing import Any

from provider_seam.dialects import BY_PATH_END, CACHED_TOKENS, Dialect, Json, Turn
from provider_seam.provider import Provider, Request, Script, listening


def _converse(turn: Turn, key: str) -> Json:
    call = {"toolUseId": f"tooluse_{key}", "name": turn.tool, "input": turn.input}
    usage = {
        "inputTokens": turn.tokens - turn.output - CACHED_TOKENS,
        "cacheReadInputTokens": CACHED_TOKENS,
        "outputTokens": turn.output,
        "totalTokens": turn.tokens,
    }
    message = {"role": "assistant", "content": [{"toolUse": call}]}
    return {"output": {"message": message}, "stopReason": "tool_use", "usage": usage}


def _converse_stream(turn: Turn, key: str, _request: Json) -> Iterator[Json | str]:
    start = {"toolUse": {"toolUseId": f"tooluse_{key}", "name": turn.tool}}
    yield {"messageStart": {"role": "assistant"}}
    yield {"contentBlockStart": {"contentBlockIndex": 0, "start": start}}
    for letter in json.dumps(turn.input):
        delta = {"toolUse": {"input": letter}}
        yield {"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}}
    yield {"contentBlockStop": {"contentBlockIndex": 0}}
    yield {"messageStop": {"stopReason": "tool_use"}}
    yield {"metadata": {"usage": _converse(turn, key)["usage"], "metrics": {"latencyMs": 1}}}


def _converse_results(messages: list[Json]) -> list[Any]:
    blocks = (block for message in messages for block in message["content"])
    return [block["toolResult"]["content"][0]["text"] for block in blocks if "toolResult" in block]


def _ollama(turn: Turn, _key: str) -> Json:
    call = {"function": {"name": turn.tool, "arguments": turn.input}}
    return {
        "message": {"role": "assistant", "content": "", "tool_calls": [call]},
        "done": True,
        "prompt_eval_count": turn.tokens - turn.output,
        "prompt_eval_cached_count": CACHED_TOKENS,
        "eval_count": turn.output,
    }


def _ollama_stream(turn: Turn, key: str, _request: Json) -> Iterator[Json | str]:
    whole = _ollama(turn, key)
    yield {"message": whole["message"], "done": False}
    yield {**whole, "message": {"role": "assistant", "content": ""}}


CHAT = BY_PATH_END["/chat/completions"]
MESSAGES = BY_PATH_END["/messages"]
CONVERSE = Dialect("messages", _converse_results, _converse, _converse_stream)
OLLAMA = replace(CHAT, plain=_ollama, stream=_ollama_stream)


def _aws_event(name: str, payload: Json) -> bytes:
    fields = {":message-type": "event", ":event-type": name, ":content-type": "application/json"}
    headers = b"".join(
        struct.pack(f"!B{len(key)}sBH", len(key), key.encode(), 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    message = struct.pack("!II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack("!I", zlib.crc32(message)) + headers + body
    return message + struct.pack("!I", zlib.crc32(message))


def _invoke_stream(chunks: list[Json], turn: Turn) -> Iterator[bytes]:
    chunks[-1]["amazon-bedrock-invocationMetrics"] = {
        "inputTokenCount": turn.tokens - turn.output - CACHED_TOKENS,
        "cacheReadInputTokenCount": CACHED_TOKENS,
        "outputTokenCount": turn.output,
    }
    for chunk in chunks:
        yield _aws_event("chunk", {"bytes": base64.b64encode(json.dumps(chunk).encode()).decode()})


def _dialect(action: str, body: Json) -> Dialect:
    if action == "chat":
        return OLLAMA
    if action.startswith("converse"):
        return CONVERSE
    return MESSAGES if "anthropic_version" in body else CHAT


def _answer(request: Request, action: str, turn: Turn, key: str) -> tuple[str, list[bytes]]:
    """The media type of the answer, and its pieces."""
    body = json.loads(request.body)
    events = [it for it in request.dialect.stream(turn, key, body) if not isinstance(it, str)]
    binary = "application/vnd.amazon.eventstream"
    if action == "converse-stream":
        return binary, [_aws_event(*named) for event in events for named in event.items()]
    if action == "invoke-with-response-stream":
        return binary, list(_invoke_stream(events, turn))
    if action == "chat" and body.get("stream", True):
        return "application/x-ndjson", [f"{json.dumps(event)}\n".encode() for event in events]
    return "application/json", [json.dumps(request.dialect.plain(turn, key)).encode()]


def _count(body: Json) -> tuple[str, list[bytes]]:
    """Takes each byte of the request for a token."""
    encoded = body["input"].get("invokeModel", {}).get("body")
    counted = base64.b64decode(encoded) if encoded else json.dumps(body["input"]["converse"])
    return "application/json", [json.dumps({"inputTokens": len(counted)}).encode()]


@contextmanager
def scripted(script: Script) -> Iterator[Provider]:
    provider = Provider()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
            action, body = self.path.rpartition("/")[2], json.loads(sent)
            if action == "count-tokens":
                media_type, pieces = _count(body)
            else:
                request = Request(_dialect(action, body), sent, self.path, self.headers)
                provider.requests.append(request)
                key = str(len(provider.requests))
                media_type, pieces = _answer(request, action, script(request), key)
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.writelines(pieces)

    with listening(provider, Handler):
        yield provider
