"""A tool loop on each official client, with its default retries."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import anthropic
import openai
from google import genai
from google.genai import _interactions, errors, types

MODEL = "scripted"
KEY = "dummy"
TOOL = "run"
PROMPT = "Find the fault."
SCHEMA: Any = {"type": "object", "properties": {"step": {"type": "integer"}}}

Tool = Callable[..., str]


class Agent(ABC):
    refusal: ClassVar[type[Exception]]

    def __init__(self, streams: bool) -> None:
        self.streams = streams
        self.history: list[Any] = [self.prompt()]

    def prompt(self) -> Any:
        return {"role": "user", "content": PROMPT}

    @abstractmethod
    def turn(self, url: str, tool: Tool) -> None:
        """Sends the history, and adds the model's call and the tool's result to it."""


def chat_exchange(pieces: list[Any], tool: Tool) -> list[Any]:
    """The Chat Completions messages for a call that came in `pieces`, and for its result."""
    arguments = "".join(piece["function"]["arguments"] for piece in pieces)
    call_id, function = pieces[0]["id"], {"name": TOOL, "arguments": arguments}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": tool(**json.loads(arguments))},
    ]


class Chat(Agent):
    refusal = openai.BadRequestError

    def turn(self, url: str, tool: Tool) -> None:
        tools: Any = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
        request: dict[str, Any] = {"model": MODEL, "messages": self.history, "tools": tools}
        with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY) as client:
            if self.streams:
                # Like much real code, this assumes that every chunk has a choice.
                chunks = client.chat.completions.create(**request, stream=True)
                deltas = [chunk.choices[0].delta for chunk in chunks]
                pieces = [piece.to_dict() for delta in deltas for piece in delta.tool_calls or []]
            else:
                message = client.chat.completions.create(**request).choices[0].message
                pieces = [call.to_dict() for call in message.tool_calls]
        self.history += chat_exchange(pieces, tool)


class Responses(Agent):
    refusal = openai.BadRequestError

    def turn(self, url: str, tool: Tool) -> None:
        tools = [{"type": "function", "name": TOOL, "parameters": SCHEMA}]
        request: dict[str, Any] = {"model": MODEL, "input": self.history, "tools": tools}
        with openai.OpenAI(base_url=f"{url}/v1", api_key=KEY) as client:
            if self.streams:
                *_, completed = client.responses.create(**request, stream=True)
                [call] = completed.response.output
            else:
                [call] = client.responses.create(**request).output
        output = tool(**json.loads(call.arguments))
        self.history += [
            call,
            {"type": "function_call_output", "call_id": call.call_id, "output": output},
        ]


class Messages(Agent):
    refusal = anthropic.BadRequestError

    def prompt(self) -> Any:
        return {"role": "user", "content": [{"type": "text", "text": PROMPT}]}

    def turn(self, url: str, tool: Tool) -> None:
        tools = [{"name": TOOL, "input_schema": SCHEMA}]
        request: dict[str, Any] = {"model": MODEL, "messages": self.history, "tools": tools}
        with anthropic.Anthropic(base_url=url, api_key=KEY) as client:
            if self.streams:
                with client.messages.stream(**request, max_tokens=1024) as stream:
                    [call] = stream.get_final_message().content
            else:
                [call] = client.messages.create(**request, max_tokens=1024).content
        assert call.type == "tool_use"
        result = {"type": "tool_result", "tool_use_id": call.id, "content": tool(**call.input)}
        self.history += [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]


class Gemini(Agent):
    refusal = errors.ClientError

    def prompt(self) -> Any:
        return types.UserContent(PROMPT)

    def turn(self, url: str, tool: Tool) -> None:
        declaration = types.FunctionDeclaration(name=TOOL, parameters_json_schema=SCHEMA)
        config = types.GenerateContentConfig(
            tools=[types.Tool(function_declarations=[declaration])]
        )
        request: dict[str, Any] = {"model": MODEL, "contents": self.history, "config": config}
        with gemini_client(url) as client:
            if self.streams:
                replies = list(client.models.generate_content_stream(**request))
            else:
                replies = [client.models.generate_content(**request)]
        [call] = replies[-1].function_calls or []
        response = {"output": tool(**call.args or {})}
        self.history += [
            types.ModelContent([part for reply in replies for part in reply.parts or []]),
            types.UserContent(types.Part.from_function_response(name=TOOL, response=response)),
        ]


class Interactions(Agent):
    """Keeps the history itself, and has the provider store nothing."""

    refusal = _interactions.BadRequestError

    def prompt(self) -> Any:
        return {"type": "user_input", "content": [{"type": "text", "text": PROMPT}]}

    def turn(self, url: str, tool: Tool) -> None:
        _, steps = self.create(url, input=self.history, store=False)
        self.history += [*steps, self.answer(steps[-1], tool)]

    def create(self, url: str, **request: Any) -> tuple[str, list[Any]]:
        """Returns the new interaction's id and its steps."""
        request |= {"model": MODEL, "tools": [{"type": "function", "name": TOOL}]}
        with gemini_client(url) as client:
            reply: Any = client.interactions.create(**request, stream=self.streams)
            if not self.streams:
                return reply.id, reply.steps
            events = list(reply)
        steps = [event.step for event in events if event.event_type == "step.start"]
        pieces = [event.delta.arguments for event in events if event.event_type == "step.delta"]
        steps[-1].arguments = json.loads("".join(pieces))
        return events[-1].interaction.id, steps

    @staticmethod
    def answer(call: Any, tool: Tool) -> Any:
        return {"type": "function_result", "call_id": call.id, "result": tool(**call.arguments)}


def gemini_client(url: str) -> genai.Client:
    return genai.Client(vertexai=False, api_key=KEY, http_options=types.HttpOptions(base_url=url))


AGENTS: list[type[Agent]] = [Chat, Responses, Messages, Gemini, Interactions]
