"""One request of a sub-agent, on an official client with its default retries."""

from typing import Any

import anthropic
import openai

from provider_seam.agents import KEY, MODEL, PROMPT

SESSION = "team"
LIMIT = 100
LIMIT_FIELDS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
APIS = ("chat", "responses", "messages")
REFUSALS = (openai.BadRequestError, anthropic.BadRequestError)


class Children:
    def __init__(self, url: str) -> None:
        self.openai = openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=KEY)
        self.anthropic = anthropic.AsyncAnthropic(base_url=url, api_key=KEY)

    async def aclose(self) -> None:
        await self.openai.close()
        await self.anthropic.close()

    async def ask(self, name: str, api: str, streams: bool = False) -> None:
        headers = {"Weir-Session": SESSION, "Weir-Agent": name}
        request: dict[str, Any] = {"model": MODEL, "stream": streams, "extra_headers": headers}
        messages: Any = [{"role": "user", "content": [{"type": "text", "text": PROMPT}]}]
        if api == "chat":
            answer = await self.openai.chat.completions.create(
                **request, messages=messages, max_completion_tokens=LIMIT
            )
        elif api == "responses":
            answer = await self.openai.responses.create(
                **request, input=PROMPT, max_output_tokens=LIMIT
            )
        else:
            answer = await self.anthropic.messages.create(
                **request, messages=messages, max_tokens=LIMIT
            )
        if streams:
            async for _ in answer:
                pass
