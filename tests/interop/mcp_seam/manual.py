"""Finds the manual's MCP examples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from support.paths import ROOT

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"`([^`]+)`")
_MCP = re.compile(r"mcp|modelcontextprotocol", re.IGNORECASE)
# In a sentence, a command is an example if it names a real server.
_WHOLE_COMMAND = re.compile(r"weir mcp\s.*--\s+[a-z]|--kind mcp\s.*http|\bmcp add\s", re.DOTALL)


@dataclass(frozen=True)
class Example:
    page: str
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}: {self.language}: {self.text}"


def in_page(page: str, markdown: str) -> Iterator[Example]:
    """Each command, and each other block of code, that concerns MCP."""
    for language, code in _FENCED.findall(markdown):
        parts = code.replace("\\\n", "").splitlines() if language == "sh" else [code]
        yield from (Example(page, language, part) for part in parts if _MCP.search(part))
    for span in _SPAN.findall(_FENCED.sub("", markdown)):
        if _WHOLE_COMMAND.search(span):
            yield Example(page, "sh", span)


def examples() -> list[Example]:
    paths = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    return [it for path in paths for it in in_page(path.name, path.read_text())]
