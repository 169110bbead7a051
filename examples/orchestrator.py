#!/usr/bin/env python3
"""An orchestrator under Weir: a refused plan, a graph, a timeout, a postmortem and verification.

It starts its own Weir ($WEIR, or `weir` on the PATH) and a stand-in provider, so it needs no key.
"""

import argparse
import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

WEIR = os.environ.get("WEIR", "weir")
POLICY = Path(__file__).resolve().parents[1] / "config" / "delegation.yaml"
SHORT_TIMEOUT = 5
SESSION = "audit"

Json = dict[str, Any]


class Provider(BaseHTTPRequestHandler):
    """Gives every chat the same answer."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": "parse() has one caller."}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 40, "completion_tokens": 250}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice], "usage": usage}).encode())

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def running(*args: str) -> Iterator[IO[str]]:
    """Runs a command of Weir's for as long as the block, which gets its output."""
    env = {**os.environ, "WEIR_LOG_FORMAT": "json"}
    with subprocess.Popen(
        [WEIR, *args], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as process:
        assert process.stdout
        try:
            yield process.stdout
        finally:
            process.terminate()


@dataclass
class Session:
    url: str
    state_dir: str

    def post(self, step: str, path: str, body: Json, agent: str | None = None) -> Json:
        """Prints Weir's verdict on a step, and returns its answer."""
        headers = {"Content-Type": "application/json", "Weir-Session": SESSION}
        if agent:
            headers["Weir-Agent"] = agent
        request = Request(self.url + path, json.dumps(body).encode(), headers)
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                answer: Json = json.load(response)
            print(f"{step}: {answer.get('state', 'ok')}")
        except HTTPError as error:
            answer = json.load(error)
            code = error.headers["Weir-Refusal"] or answer["code"]
            print(
                f"{step}: refused, {code}\n    {answer.get('detail') or answer['error']['message']}"
            )
        return answer

    def plan(self, step: str, *tasks: Json) -> Json:
        return self.post(step, f"/_weir/sessions/{SESSION}/plan", {"tasks": tasks})

    def order(self, verb: str, task: str, agent: str | None = None, **body: Any) -> Json:
        path = f"/_weir/sessions/{SESSION}/tasks/{task}/{verb}"
        return self.post(f"{verb} {task}", path, body, agent)

    def ask_model(self, task: str) -> Json:
        chat = {"model": "stand-in", "messages": [{"role": "user", "content": f"Do {task}."}]}
        return self.post(f"{task} asks the model", "/v1/chat/completions", chat, task)

    def run_child(self, task: str) -> None:
        self.order("start", task)
        result = self.ask_model(task)["choices"][0]["message"]["content"]
        self.order("report", task, agent=task, result=result, evidence=["src/main.rs:12"])

    def verify(self, task: str, key: str) -> None:
        self.order("verify", task, parent_key=key, checks=["read src/main.rs:12"], passed=True)

    def await_timeout(self, task: str) -> None:
        with running("agents", SESSION, "--state-dir", self.state_dir, "--watch", "--json") as out:
            for team in map(json.loads, out):
                if any((it["id"], it["state"]) == (task, "timed_out") for it in team["agents"]):
                    return

    def show(self) -> None:
        print(f"\n$ weir agents {SESSION}", flush=True)
        subprocess.run([WEIR, "agents", SESSION, "--state-dir", self.state_dir], check=True)


def task(name: str, goal: str, artifacts: int, *depends_on: str) -> Json:
    size = {"domains": 1, "artifacts": artifacts, "bytes": 4000 * artifacts, "calls": artifacts}
    return {
        "id": name,
        "goal": goal,
        "boundaries": "Read only",
        "output": "Findings, each with its file and line",
        "depends_on": depends_on,
        "sizing": {**size, "tree_search": False, "phases": ["discovery"]},
    }


def orchestrate(session: Session) -> None:
    print("\n1. The work is too large for one child")
    session.plan("plan one task", task("everything", "Audit parse()", 12))

    print("\n2. As a graph it is admitted, and its order holds")
    key = session.plan(
        "plan a graph",
        task("scout", "Find the callers of parse()", 2),
        task("survey", "Read every test of parse()", 4),
        task("summary", "Say what is untested", 1, "scout", "survey"),
    )["parent_key"]
    session.run_child("scout")
    session.verify("scout", key)
    session.order("start", "summary")

    print("\n3. A child goes silent and times out, and a new name does not get it a retry")
    session.order("start", "survey")
    session.await_timeout("survey")
    session.ask_model("survey")
    session.plan("plan it again", task("retry", "Read every test of parse(), but faster", 4))
    session.order("start", "retry")
    session.show()

    print("\n4. A postmortem splits the task")
    halves = [task(name, f"Read the {name} tests of parse()", 2) for name in ("unit", "system")]
    change = "One child for each kind of test"
    session.order(
        "postmortem", "survey", parent_key=key, cause="oversized_scope", change=change, tasks=halves
    )
    session.run_child("unit")
    session.run_child("system")

    print("\n5. A report counts only once the parent has verified it")
    session.order("start", "summary")
    session.verify("unit", key)
    session.verify("system", key)
    session.run_child("summary")
    session.verify("summary", key)
    session.show()


def shortened(policy: Path, directory: str) -> Path:
    print(f"This is {policy.name} with a timeout of {SHORT_TIMEOUT} s; see --real-timeout.")
    copy = Path(directory) / policy.name
    copy.write_text(re.sub(r"timeout: \d+", f"timeout: {SHORT_TIMEOUT}", policy.read_text()))
    return copy


def await_url(log: IO[str]) -> str:
    for line in log:
        if '"message":"listening"' in line:
            return f"http://{json.loads(line)['listen']}"
        print(line, end="")
    raise SystemExit("Weir did not start.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real-timeout", action="store_true", help="keep the policy's timeout")
    args = parser.parse_args()
    with TemporaryDirectory() as state, HTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        policy = POLICY if args.real_timeout else shortened(POLICY, state)
        with running(
            "serve",
            *("--policy", str(policy), "--state-dir", state),
            *("--kind", "provider", "--upstream", f"http://127.0.0.1:{provider.server_port}"),
            *("--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"),
        ) as log:
            orchestrate(Session(await_url(log), state))


if __name__ == "__main__":
    main()
