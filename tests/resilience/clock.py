"""A jump of Weir's clock loses no result, form or session, and elapsed time still expires them."""

import subprocess
from dataclasses import replace
from email.utils import parsedate_to_datetime
from time import time

from resilience.claims import KIB, claim, run
from support import seams, web
from support.valkey import valkey
from support.waiting import until
from support.weir import Json, Server, Weir

SIZE = 64 * KIB
DAY = 86_400
SESSION = {"Weir-Session": "kept"}


def audit(name: str, weir: Weir, config: Json) -> None:
    offset = weir.root / "offset"
    ask = ["faketime", "-m", "now", "printenv", "LD_PRELOAD"]
    env = {
        "LD_PRELOAD": subprocess.run(
            ask, check=True, capture_output=True, text=True
        ).stdout.strip(),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    weir = replace(weir, state=weir.root / name, env=env)

    def set_clock(days: int) -> None:
        (weir.root / "next").write_text(f"+{days}d\n")
        (weir.root / "next").replace(offset)

    def has_jumped(server: Server, days: int) -> bool:
        date = parsedate_to_datetime(web.fetch(server.ops_url, "/healthz").headers["Date"])
        return round((date.timestamp() - time()) / DAY) == days

    def check(server: Server, days: int, when: str) -> None:
        if days:
            until(lambda: has_jumped(server, days), "the clock to jump")
        kept = {
            "ready": web.ready(server),
            "result": seams.read_on(server, page).status == 200,
            "session": web.fetch(server.url, "/_weir/sessions/kept").status == 200,
            "form": seams.provider(server, SIZE, call="first") == form,
        }
        claim(all(kept.values()), f"{name}: {when}: {kept}")

    set_clock(0)
    with weir.serve(config=config) as server:
        page, form = seams.http(server, SIZE), seams.provider(server, SIZE, SESSION, "first")
    # `observe` would let the result through whole if its form were lost.
    with weir.serve("--mode", "observe", config=config) as server:
        for days in (3, 3650):
            set_clock(days)
            check(server, days, f"{days} days ahead")
    with weir.serve("--mode", "observe", config=config) as server:
        check(server, 3650, "started 3650 days ahead")
        set_clock(0)
        check(server, 0, "the clock is back")

    set_clock(3650)
    with weir.serve(config={**config, "limits": {"result_ttl": "1s"}}) as server:
        before = web.metric(server, "weir_store_bytes")
        page = seams.http(server, SIZE)
        waited = until(lambda: web.metric(server, "weir_store_bytes") == before, "expiry")
        status = seams.read_on(server, page).status
        claim(status == 410, f"{name}: a result with a TTL of 1 s gave {status} at {waited:.1f} s")


def main(weir: Weir) -> None:
    with seams.routes() as routes, valkey(weir.root) as store:
        audit("embedded", weir, {"routes": routes})
        audit("valkey", weir, {"routes": routes, **store.settings()})


if __name__ == "__main__":
    run(main)
