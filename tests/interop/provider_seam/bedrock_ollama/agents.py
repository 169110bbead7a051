"""A tool loop on each official client of Bedrock and Ollama, with its default retries."""

import json
from typing import Any, ClassVar

import anthropic
import boto3
import ollama
from botocore.config import Config
from botocore.exceptions import ClientError
from mypy_boto3_bedrock_runtime import BedrockRuntimeClient

from provider_seam.agents import KEY, PROMPT, SCHEMA, TOOL, Agent, Tool, chat_exchange

REGION = "us-east-1"
# An inference profile's ARN has colons and a slash, which each client encodes in its own way.
MODEL = f"arn:aws:bedrock:{REGION}:111122223333:inference-profile/us.vendor.scripted-v1:0"


class Client(Agent):
    def __init__(self, streams: bool) -> None:
        super().__init__(streams)
        self.headers: dict[str, str] = {}
        self.config = Config()

    def bedrock(self, url: str) -> BedrockRuntimeClient:
        client = boto3.client(
            "bedrock-runtime",
            endpoint_url=url,
            region_name=REGION,
            aws_access_key_id=KEY,
            aws_secret_access_key=KEY,
            config=self.config,
        )
        client.meta.events.register("before-call", self._add_headers)
        return client

    def _add_headers(self, params: Any, **_: Any) -> None:
        params["headers"].update(self.headers)

    def invoke(self, url: str, body: dict[str, Any]) -> list[Any]:
        """The model's own chunks, or its one answer."""
        client, request = self.bedrock(url), json.dumps(body)
        if not self.streams:
            return [json.load(client.invoke_model(modelId=MODEL, body=request)["body"])]
        events = client.invoke_model_with_response_stream(modelId=MODEL, body=request)["body"]
        return [json.loads(event["chunk"]["bytes"]) for event in events]


class Converse(Client):
    refusal = ClientError

    def prompt(self) -> Any:
        return {"role": "user", "content": [{"text": PROMPT}]}

    def turn(self, url: str, tool: Tool) -> None:
        client = self.bedrock(url)
        tools = {"tools": [{"toolSpec": {"name": TOOL, "inputSchema": {"json": SCHEMA}}}]}
        request: dict[str, Any] = {"modelId": MODEL, "messages": self.history, "toolConfig": tools}
        call: Any
        if self.streams:
            _, start, *events = client.converse_stream(**request)["stream"]
            deltas = [
                it["contentBlockDelta"]["delta"] for it in events if "contentBlockDelta" in it
            ]
            arguments = json.loads("".join(delta["toolUse"]["input"] for delta in deltas))
            call = {**start["contentBlockStart"]["start"]["toolUse"], "input": arguments}
        else:
            call = client.converse(**request)["output"]["message"]["content"][0]["toolUse"]
        result = {"toolUseId": call["toolUseId"], "content": [{"text": tool(**call["input"])}]}
        self.history += [
            {"role": "assistant", "content": [{"toolUse": call}]},
            {"role": "user", "content": [{"toolResult": result}]},
        ]


class InvokeMessages(Client):
    refusal: ClassVar[type[Exception]] = ClientError

    def call(self, url: str, request: dict[str, Any]) -> Any:
        chunks = self.invoke(url, {**request, "anthropic_version": "bedrock-2023-05-31"})
        if not self.streams:
            return chunks[0]["content"][0]
        [call] = (chunk["content_block"] for chunk in chunks if "content_block" in chunk)
        arguments = "".join(chunk.get("delta", {}).get("partial_json", "") for chunk in chunks)
        return {**call, "input": json.loads(arguments)}

    def turn(self, url: str, tool: Tool) -> None:
        tools = [{"name": TOOL, "input_schema": SCHEMA}]
        call = self.call(url, {"messages": self.history, "tools": tools, "max_tokens": 1024})
        output = tool(**call["input"])
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        self.history += [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]


class AnthropicBedrock(InvokeMessages):
    refusal = anthropic.BadRequestError

    def call(self, url: str, request: dict[str, Any]) -> Any:
        with anthropic.AnthropicBedrock(
            base_url=url, api_key=KEY, aws_region=REGION, default_headers=self.headers
        ) as client:
            if self.streams:
                with client.messages.stream(model=MODEL, **request) as stream:
                    return stream.get_final_message().content[0].to_dict()
            return client.messages.create(model=MODEL, **request).content[0].to_dict()


class InvokeChat(Client):
    refusal = ClientError

    def turn(self, url: str, tool: Tool) -> None:
        tools = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
        chunks = self.invoke(url, {"messages": self.history, "tools": tools})
        said = [chunk["choices"][0]["delta" if self.streams else "message"] for chunk in chunks]
        pieces = [piece for message in said for piece in message.get("tool_calls", [])]
        self.history += chat_exchange(pieces, tool)


class Ollama(Client):
    refusal = ollama.ResponseError

    def turn(self, url: str, tool: Tool) -> None:
        tools = [{"type": "function", "function": {"name": TOOL, "parameters": SCHEMA}}]
        with ollama.Client(host=url, headers=self.headers) as client:
            if self.streams:
                reply, _ = client.chat(MODEL, self.history, tools=tools, stream=True)
            else:
                reply = client.chat(MODEL, self.history, tools=tools)
        [call] = reply.message.tool_calls or []
        output = tool(**call.function.arguments)
        self.history += [reply.message, {"role": "tool", "tool_name": TOOL, "content": output}]


AGENTS: list[type[Client]] = [Converse, InvokeMessages, AnthropicBedrock, InvokeChat, Ollama]
