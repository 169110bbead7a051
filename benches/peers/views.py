"""What the overview and the evidence view cost."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import bodies
import peers
from measure import Figure, Series, in_turns
from proxying import MB, under_load

from support.processes import spawn
from support.weir import CAP, Weir, policy

SAMPLES = ["cargo", "run", "--quiet", "--locked", "-p", "weir-cut", "--example", "samples", "--"]
ABOUT = "why does parse_invoice fail for the refund of order 4711?"


def kinds(builds: list[Weir]) -> Iterator[Figure]:
    """Sets each kind's overview beside a log's evidence view, in the baseline if there is one."""
    root = builds[0].root
    samples = root / "samples"
    subprocess.run([*SAMPLES, str(MB), samples], check=True)
    files = {path.name: path.read_text(encoding="utf-8") for path in sorted(samples.iterdir())}
    files["build.log"] = bodies.build_log(MB)
    overview = policy(default={"initial": {"bytes": CAP, "items": 100}, "view": "overview"})
    with (
        peers.tool(root, files) as tool,
        peers.weirs(builds[:1], {"/": tool}, overview) as (weir,),
        peers.weirs(builds[-1:], {"/": tool}) as (other,),
    ):
        evidence, *overviews = in_turns(
            partial(under_load, other, "/build.log", 4),
            *(partial(under_load, weir, f"/{name}", 4, f"Weir-About: {ABOUT}") for name in files),
        )
    whose = "the baseline's" if builds[1:] else "this build's"
    for name, series in zip(files, overviews, strict=True):
        readings = f"{series.median * 1e3:.2f} ms, and {whose} log {evidence.median * 1e3:.2f} ms"
        work = f"The overview of 1 MB: {name}"
        yield Figure(work, readings, series.times(evidence), "times the log", 1)


def large_page(builds: list[Weir]) -> Iterator[Figure]:
    path = builds[0].root / "result.log"
    for kind, text in [
        ("a CI log", bodies.build_log(20 * MB)),
        ("a log of errors", bodies.error_log(20 * MB)),
    ]:
        path.write_text(text, encoding="utf-8")
        runs = [[_cut(build, path) for build in builds] for _ in range(3)]
        seconds, mebibytes = (
            [Series(tuple(run[at][part] for run in runs)) for at in range(len(builds))]
            for part in (0, 1)
        )
        work, command = f"An evidence page of 4 MB, from 20 MB of {kind}", "weir cut"
        yield Figure(work, command, seconds[0].median, "s", 1, costs={"Time": seconds})
        yield Figure(work, command, mebibytes[0].median, "MiB", 64, costs={"Memory": mebibytes})


def _cut(build: Weir, path: Path) -> tuple[float, float]:
    """The elapsed seconds and the peak of resident MiB, which include the mapped result."""
    command = build.command("cut", "--view", "evidence", "--bytes", "4MB", str(path))
    began = time.perf_counter()
    with spawn(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        # The page is made by now, and is too large for the pipe, so the process still lives.
        start = os.read(process.stdout.fileno(), 1)
        status = Path(f"/proc/{process.pid}/status").read_text()
        page = start + process.stdout.buffer.read()  # type: ignore[attr-defined]
        assert process.wait() == 0
    assert b"most telling lines" in page[-1000:]
    return time.perf_counter() - began, int(status.partition("VmHWM:")[2].split()[0]) / 1024
