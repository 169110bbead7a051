"""Conversations that grow by one result a turn, and what their provider sees of them."""

import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import count, pairwise

from provider_seam.dialects import Turn
from provider_seam.provider import Request
from support import seams, web
from support.weir import Json, Server

TURNS = 3
LEASE = 2
"""The seconds for which a turn may wait for one that was killed while it stored its forms."""


def history(prompt: str, results: list[str]) -> Json:
    messages: list[Json] = [{"role": "user", "content": prompt}]
    for turn, result in enumerate(results):
        call, function = f"call_{turn}", {"name": "log", "arguments": "{}"}
        calls = [{"id": call, "type": "function", "function": function}]
        messages.append({"role": "assistant", "tool_calls": calls})
        messages.append({"role": "tool", "tool_call_id": call, "content": result})
    return {"model": "mock", "messages": messages}


@dataclass
class Conversation:
    name: str
    turns: int = 1
    broken_at: float = 0

    def request(self, result: str) -> Json:
        return history(self.name, [result] * self.turns)


class Conversations:
    """All of them have the same call ids and results, so each must get forms of its own."""

    def __init__(self, result: str) -> None:
        self.result = result
        self.all: list[Conversation] = []
        self.seen: defaultdict[str, list[list[str]]] = defaultdict(list)
        """The results in each request that reached the provider, answered or not."""
        self.retries = 0
        self._broken: deque[Conversation] = deque()
        self._numbers = count()

    def model(self, request: Request) -> Turn:
        self.seen[json.loads(request.body)["messages"][0]["content"]].append(request.results)
        return Turn("echo", {})

    def send(self, server: Server, conversation: Conversation) -> None:
        turn = conversation.request(self.result)
        seams.accepted(web.fetch(server.url, "/provider/v1/chat/completions", turn))

    def talk(self, server: Server, delay: float = LEASE) -> None:
        """Goes on with a conversation that broke `delay` seconds ago, or else starts one."""
        conversation = self._take_broken(delay) or self._start()
        try:
            self.send(server, conversation)
            while conversation.turns < TURNS:
                conversation.turns += 1
                self.send(server, conversation)
        except web.BROKEN:
            conversation.broken_at = time.monotonic()
            self._broken.append(conversation)
            raise

    def changed(self) -> list[str]:
        """The conversations in which two requests disagree on a result."""
        return [
            name
            for name, histories in self.seen.items()
            if any(a != b[: len(a)] for a, b in pairwise(sorted(histories, key=len)))
        ]

    def pages(self) -> set[str]:
        histories = (history for seen in self.seen.values() for history in seen)
        return {result for history in histories for result in history} - {self.result}

    def _start(self) -> Conversation:
        self.all.append(conversation := Conversation(f"job {next(self._numbers)}"))
        return conversation

    def _take_broken(self, delay: float) -> Conversation | None:
        try:
            oldest = self._broken.popleft()
        except IndexError:
            return None
        if oldest.broken_at + delay > time.monotonic():
            self._broken.appendleft(oldest)
            return None
        self.retries += 1
        return oldest
