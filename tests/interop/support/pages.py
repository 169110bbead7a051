"""Takes a page apart, as a model would."""

import json
import re
from typing import Any


def token(page: str) -> str:
    tokens = re.findall(r"w1_[A-Za-z0-9_-]+", page)
    assert tokens, f"no token in {page[-500:]!r}"
    return str(tokens[-1])


def content(page: str) -> str:
    """A text page without its notice."""
    text, _, notice = page.rpartition("\n")
    assert notice.startswith("[weir:"), notice
    return text


def items(page: str) -> tuple[list[Any], dict[str, Any]]:
    """The items of a page that is a JSON array, and its notice."""
    *shown, last = json.loads(page)
    return shown, last["_weir"]
