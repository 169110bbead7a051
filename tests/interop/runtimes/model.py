"""A model that takes a list of steps, in whichever dialect its runtime speaks."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from provider_seam.dialects import Turn
from provider_seam.provider import Request, scripted

Step = Turn | Callable[[list[str]], Turn]
"""A tool call, or a function that chooses one, given the results so far."""

# Gemini CLI's router wants JSON with these keys, and any text will do for a title.
_SIDE_ANSWER = json.dumps(
    {
        "complexity_reasoning": "Scripted.",
        "complexity_score": 1,
        "reasoning": "Scripted.",
        "model_choice": "flash",
        "next_speaker": "user",
    }
)


@dataclass
class Conversation:
    """`results` has each step's result as it first arrived, since runtimes mask old ones.

    `side_calls` are the requests that offer no tools, such as for a title or a route.
    """

    steps: Sequence[Step] = ()
    results: list[str] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    side_calls: list[Request] = field(default_factory=list)

    def answer(self, request: Request) -> Turn:
        if not _offers_tools(json.loads(request.body)):
            self.side_calls.append(request)
            return Turn(text=_SIDE_ANSWER)
        taken = len(self.requests)
        self.requests.append(request)
        if 0 < taken <= len(self.steps):
            self.results.append(_text(request.results[-1]) if request.results else "")
        if taken >= len(self.steps):
            return Turn()
        step = self.steps[taken]
        return step if isinstance(step, Turn) else step(self.results)


@dataclass
class Model:
    url: str = ""
    conversation: Conversation = field(default_factory=Conversation)


@contextmanager
def serve() -> Iterator[Model]:
    model = Model()
    with scripted(lambda request: model.conversation.answer(request)) as provider:
        model.url = provider.url
        yield model


def _offers_tools(body: dict[str, Any]) -> bool:
    # For some models, Codex lists the tools in the history.
    return bool(body.get("tools")) or any("tools" in item for item in body.get("input", []))


def _text(result: Any) -> str:
    """A result as the model reads it. An error of Gemini CLI's is an object, given as JSON."""
    if isinstance(result, list):
        return "".join(part.get("text", "") for part in result)
    return result if isinstance(result, str) else json.dumps(result)
