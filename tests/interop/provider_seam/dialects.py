"""How each provider's API words a model's turn, and where its requests hold tool results."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

CACHED_TOKENS = 100


@dataclass(frozen=True)
class Turn:
    """A call of `tool`, or with no tool the answer `text`. `tokens` is the size of the context."""

    tool: str | None = None
    input: Json | str = ""
    tokens: int = 1000
    output: int = 10
    text: str = "Done."


@dataclass(frozen=True)
class Dialect:
    history: str
    results: Callable[[list[Json]], list[Any]]
    plain: Callable[[Turn, str], Json]
    stream: Callable[[Turn, str, Json], Iterator[Json | str]]


def _halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _chat(turn: Turn, key: str) -> Json:
    function = {"name": turn.tool, "arguments": json.dumps(turn.input)}
    call = {"id": f"call_{key}", "type": "function", "function": function}
    said = {"tool_calls": [call]} if turn.tool else {"content": turn.text}
    choice = {
        "index": 0,
        "message": {"role": "assistant", **said},
        "finish_reason": "tool_calls" if turn.tool else "stop",
    }
    usage = {
        "prompt_tokens": turn.tokens - turn.output,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": turn.output,
        "total_tokens": turn.tokens,
    }
    return {"id": f"chat_{key}", "object": "chat.completion", "choices": [choice], "usage": usage}


def _chat_stream(turn: Turn, key: str, request: Json) -> Iterator[Json | str]:
    whole = _chat(turn, key)
    chunk = {"id": whole["id"], "object": "chat.completion.chunk"}
    [choice] = whole["choices"]
    deltas: list[Json] = [choice["message"]]
    if turn.tool:
        [call] = choice["message"]["tool_calls"]
        first, second = _halves(call["function"]["arguments"])
        opening = {**call, "index": 0, "function": {"name": turn.tool, "arguments": first}}
        deltas = [
            {"role": "assistant", "tool_calls": [opening]},
            {"tool_calls": [{"index": 0, "function": {"arguments": second}}]},
        ]
    for delta, reason in [*((delta, None) for delta in deltas), ({}, choice["finish_reason"])]:
        yield {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
    if request.get("stream_options", {}).get("include_usage"):
        yield {**chunk, "choices": [], "usage": whole["usage"]}
    yield "[DONE]"


def _response(turn: Turn, key: str) -> Json:
    call = {"call_id": f"call_{key}", "name": turn.tool}
    item: Json
    if not turn.tool:
        text = {"type": "output_text", "text": turn.text, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    elif isinstance(turn.input, str):
        item = {"type": "custom_tool_call", **call, "input": turn.input}
    else:
        item = {"type": "function_call", **call, "arguments": json.dumps(turn.input)}
    usage = {
        "input_tokens": turn.tokens - turn.output,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": turn.output,
        "total_tokens": turn.tokens,
    }
    output = [{"id": f"item_{key}", **item}]
    return {"id": f"resp_{key}", "status": "completed", "output": output, "usage": usage}


def _response_stream(turn: Turn, key: str, _: Json) -> Iterator[Json]:
    whole = _response(turn, key)
    begun: Json = {**whole, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    for stage in ("added", "done"):
        item = whole["output"][0]
        yield {"type": f"response.output_item.{stage}", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": whole}


def _message(turn: Turn, key: str) -> Json:
    call = {"type": "tool_use", "id": f"toolu_{key}", "name": turn.tool, "input": turn.input}
    return {
        "id": f"msg_{key}",
        "type": "message",
        "role": "assistant",
        "content": [call if turn.tool else {"type": "text", "text": turn.text}],
        "stop_reason": "tool_use" if turn.tool else "end_turn",
        "usage": {
            "input_tokens": turn.tokens - turn.output - CACHED_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "output_tokens": turn.output,
        },
    }


def _message_stream(turn: Turn, key: str, _: Json) -> Iterator[Json]:
    whole = _message(turn, key)
    usage = {**whole["usage"], "output_tokens": 1}
    yield {"type": "message_start", "message": {**whole, "content": [], "usage": usage}}
    if turn.tool:
        block = {**whole["content"][0], "input": {}}
        halves = _halves(json.dumps(turn.input))
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
    else:
        block = {"type": "text", "text": ""}
        deltas = [{"type": "text_delta", "text": turn.text}]
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    usage = {"output_tokens": turn.output}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def _candidate(part: Json, turn: Turn, output_tokens: int, **fields: str) -> Json:
    prompt = turn.tokens - turn.output
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, **fields}],
        "usageMetadata": {
            "promptTokenCount": prompt,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": output_tokens,
            "totalTokenCount": prompt + output_tokens,
        },
    }


def _content(turn: Turn, _: str) -> Json:
    # The call has no id, so Weir must know its result by the history before it.
    call = {"functionCall": {"name": turn.tool, "args": turn.input}, "thoughtSignature": "c2ln"}
    part = call if turn.tool else {"text": turn.text}
    return _candidate(part, turn, turn.output, finishReason="STOP")


def _content_stream(turn: Turn, key: str, _: Json) -> Iterator[Json]:
    if turn.tool:
        yield _candidate({"text": "Running it."}, turn, 1)
    yield _content(turn, key)


def _interaction(turn: Turn, key: str) -> Json:
    call = {"type": "function_call", "id": f"fc_{key}", "name": turn.tool, "arguments": turn.input}
    output = {"type": "model_output", "content": [{"type": "text", "text": turn.text}]}
    return {
        "id": f"v1_{key}",
        "status": "requires_action" if turn.tool else "completed",
        "steps": [{"type": "thought", "signature": "c2ln"}, call if turn.tool else output],
        "usage": {
            "total_input_tokens": turn.tokens - turn.output,
            "total_cached_tokens": CACHED_TOKENS,
            "total_output_tokens": turn.output - 1,
            "total_thought_tokens": 1,
            "total_tokens": turn.tokens,
        },
    }


def _interaction_stream(turn: Turn, key: str, _: Json) -> Iterator[Json | str]:
    whole = _interaction(turn, key)
    begun = {"id": whole["id"], "status": "in_progress"}
    yield {"event_type": "interaction.created", "interaction": begun}
    for index, step in enumerate(whole.pop("steps")):
        is_call = step["type"] == "function_call"
        opening = {**step, "arguments": {}} if is_call else step
        yield {"event_type": "step.start", "index": index, "step": opening}
        for half in _halves(json.dumps(turn.input)) if is_call else []:
            delta = {"type": "arguments_delta", "arguments": half}
            yield {"event_type": "step.delta", "index": index, "delta": delta}
        yield {"event_type": "step.stop", "index": index}
    yield {"event_type": "interaction.completed", "interaction": whole}
    yield "[DONE]"


def _interaction_results(steps: list[Json]) -> list[Any]:
    return [step["result"] for step in steps if step["type"] == "function_result"]


def _chat_results(messages: list[Json]) -> list[Any]:
    return [message["content"] for message in messages if message["role"] == "tool"]


def _response_results(items: list[Json]) -> list[Any]:
    return [item["output"] for item in items if item.get("type", "").endswith("_call_output")]


def _message_results(messages: list[Json]) -> list[Any]:
    contents = (message["content"] for message in messages)
    blocks = (block for content in contents if isinstance(content, list) for block in content)
    return [block["content"] for block in blocks if block["type"] == "tool_result"]


def _content_results(contents: list[Json]) -> list[Any]:
    replies = (part.get("functionResponse") for turn in contents for part in turn["parts"])
    # A call that failed has `error` in place of `output`, and is given whole.
    return [reply["response"].get("output", reply["response"]) for reply in replies if reply]


_GEMINI = Dialect("contents", _content_results, _content, _content_stream)

BY_PATH_END = {
    "/chat/completions": Dialect("messages", _chat_results, _chat, _chat_stream),
    "/responses": Dialect("input", _response_results, _response, _response_stream),
    "/messages": Dialect("messages", _message_results, _message, _message_stream),
    "/interactions": Dialect("input", _interaction_results, _interaction, _interaction_stream),
    ":generateContent": _GEMINI,
    ":streamGenerateContent": _GEMINI,
}
