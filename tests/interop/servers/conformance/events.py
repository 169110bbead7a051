"""Keeps events, so that a client can resume a stream."""

from mcp.server.streamable_http import EventCallback, EventMessage, EventStore
from mcp.types import JSONRPCMessage


class MemoryEventStore(EventStore):
    def __init__(self) -> None:
        self._events: list[tuple[str, JSONRPCMessage | None]] = []

    async def store_event(self, stream_id: str, message: JSONRPCMessage | None) -> str:
        self._events.append((stream_id, message))
        return str(len(self._events) - 1)

    async def replay_events_after(self, last_event_id: str, send_callback: EventCallback) -> str:
        last = int(last_event_id)
        resumed, _ = self._events[last]
        for number, (stream, message) in enumerate(self._events[last + 1 :], last + 1):
            if stream == resumed and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return resumed
