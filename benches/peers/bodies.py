"""Results of a given size. They are seeded, so every run measures the same bytes."""

import json
import random

WORDS = ["cache", "parser", "token", "route", "store", "budget", "page", "policy", "stream"]
FAILURE = "error[E0308]: mismatched types"


def issues(size: int) -> str:
    """A JSON array of records like a tracker's, of about 330 bytes each."""
    dice = random.Random(1)
    records: list[str] = []
    while size > 0:
        number = len(records) + 1
        record = {
            "id": 1_000_000 + number,
            "title": " ".join(dice.choices(WORDS, k=6)),
            "state": dice.choice(["open", "closed"]),
            "url": f"https://tracker.example/projects/weir/issues/{number}",
            "user": {"login": f"user{dice.randrange(500)}", "admin": False},
            "labels": dice.sample(WORDS, 2),
            "comments": dice.randrange(40),
            "created_at": f"2026-01-{number % 28 + 1:02}T12:00:00Z",
            "body": " ".join(dice.choices(WORDS, k=10)),
        }
        records.append(json.dumps(record, separators=(",", ":")))
        size -= len(records[-1]) + 1
    return f"[{','.join(records)}]"


def build_log(size: int) -> str:
    """A CI job's output, with timestamps, some colour, warnings, and `FAILURE` in its middle."""
    dice = random.Random(2)
    lines: list[str] = []
    while size > 0:
        number, (one, two, three) = len(lines), dice.sample(WORDS, 3)
        shapes = [
            f"test {one}::{two}::keeps_its_{three}_{number} ... \x1b[32mok\x1b[0m",
            f"   Compiling {one}-{two} v0.{number % 40}.{number % 9}",
            f"INFO {one}: {two} {three} finished in {dice.randrange(900)} ms (job {number})",
            f"warning: unused variable: `{one}_{two}`",
            f"  --> src/{one}/{two}.rs:{dice.randrange(900)}:{dice.randrange(80)}",
        ]
        (text,) = dice.choices(shapes, weights=[50, 15, 31, 2, 2])
        time = f"2026-01-01T00:{number // 600 % 60:02}:{number // 10 % 60:02}.{number:07}Z"
        lines.append(f"{time} {text}\n")
        size -= len(lines[-1])
    lines.insert(len(lines) // 2, f"2026-01-01T00:30:00.0000000Z {FAILURE}\n")
    return "".join(lines)


def error_log(size: int) -> str:
    """A log whose every line is an error, and in which few lines are alike."""
    dice = random.Random(3)
    lines: list[str] = []
    while size > 0:
        name = "".join(dice.choices("ghijklmnopqrstuvwxyz", k=6))
        lines.append(f"ERROR {name} {' '.join(dice.choices(WORDS, k=4))}\n")
        size -= len(lines[-1])
    return "".join(lines)


def conversation(size: int, results: int, oversized: int) -> str:
    """A request to Anthropic's API with shell results, of which the first few have 64 KiB."""
    large = 64 * 1024
    small = (size - oversized * large) // (results - oversized)
    messages: list[object] = [{"role": "user", "content": "Find the fault."}]
    for number in range(results):
        output = ""
        while len(output) < (large if number < oversized else small):
            output += f'2030-01-01T00:00:00Z INFO worker {number} ran "job {len(output)}"\n'
        key = f"toolu_{number}"
        call = {"type": "tool_use", "id": key, "name": "Bash", "input": {"command": "make"}}
        result = {"type": "tool_result", "tool_use_id": key, "content": output}
        messages += [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]
    tools = [{"name": "Bash", "input_schema": {"type": "object"}}]
    request = {"model": "claude-haiku-4-5", "max_tokens": 1024, "tools": tools}
    return json.dumps({**request, "messages": messages}, separators=(",", ":"))
