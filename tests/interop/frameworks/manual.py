"""Makes a program of each example in the manual's page on frameworks."""

import re
from textwrap import indent

from support.paths import ROOT

ADDRESS = "http://127.0.0.1:8410"

_PAGE = (ROOT / "docs" / "guide" / "frameworks.md").read_text()

EXAMPLES: dict[str, str] = dict(
    re.findall(r"^## (.+?)\n.*?^```python\n(.*?)^```", _PAGE, re.M | re.S)
)
"""The lines under each framework's heading."""

_FRAME = '''\
import asyncio
from pathlib import Path


def my_tool(path: str) -> str:
    """Reads a file."""
    return Path(path).read_text()


async def main(task: str) -> None:
{example}
    print(answer)


asyncio.run(main("Find the fault."))
'''


def program(framework: str, address: str = ADDRESS) -> str:
    """The example with what the page leaves to its reader, for a Weir at `address`."""
    return _FRAME.format(example=indent(EXAMPLES[framework].replace(ADDRESS, address), "    "))
