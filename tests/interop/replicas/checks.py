"""The state that two replicas share. Each check returns what it measured, or raises."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from replicas.pair import CAP, PAGES, SLOTS, Pair
from support import pages, samples, seams, web
from support.valkey import ADMIN_TOKEN, Valkey
from support.waiting import until
from support.weir import Json, Server

SIZE = 10 * CAP
CHILDREN = 12


def same_pages(replicas: Pair) -> str:
    source = samples.log(SIZE)
    read = [seams.http(replicas[0], SIZE)]
    while len("".join(map(pages.content, read))) < len(source):
        turns = (len(read), len(read) + 1)
        one, two = (seams.accepted(seams.read_on(replicas[n], read[-1])).text for n in turns)
        assert one == two
        read.append(one)
    assert "".join(map(pages.content, read)) == source

    # This one is stored in several chunks.
    large = seams.http(replicas[0], 3 * 1024 * 1024)
    one, two = (seams.read_on(replicas[n], large, "?search=c0ffee").text for n in (1, 0))
    assert one == two
    assert samples.ASIDE in one
    return f"{len(read)} pages read in turn are the same on both, and join to the source"


def one_allowance(replicas: Pair) -> str:
    def spend(readers: int) -> Counter[int]:
        first = seams.http(replicas[0], SIZE)

        def read(n: int) -> int:
            return seams.read_on(replicas[n], first, f"?lines={n}-{n}").status

        with ThreadPoolExecutor(readers) as pool:
            return Counter(pool.map(read, range(1, 3 * PAGES + 1)))

    in_turn, at_once = spend(1), spend(3 * PAGES)
    assert in_turn == at_once == {200: PAGES, 403: 2 * PAGES}, (in_turn, at_once)
    return f"{at_once[200]} of {3 * PAGES} reads, in turn or at once, fit an allowance of {PAGES}"


def one_max_concurrent(replicas: Pair) -> str:
    def ask(n: int) -> str:
        return seams.provider(replicas[n], 200, {"Weir-Session": "team", "Weir-Agent": f"a{n}"})

    def all_arrived(server: Server) -> bool:
        agents = web.fetch(server.url, "/_weir/sessions/team/agents").json().get("agents", [])
        counts = [sum(agent[key] for agent in agents) for key in ("live", "queued")]
        return counts == [SLOTS, CHILDREN - SLOTS] and replicas.model.open >= SLOTS

    replicas.model.go.clear()
    with ThreadPoolExecutor(CHILDREN) as pool:
        answers = pool.map(ask, range(CHILDREN))
        try:
            until(lambda: all(map(all_arrived, replicas.servers)), "full slots and a queue")
        finally:
            replicas.model.go.set()
        assert list(answers) == [samples.log(200)] * CHILDREN
    peak = replicas.model.peak
    assert peak == SLOTS, peak
    return f"at most {peak} of {CHILDREN} children are at the provider, with max_concurrent {SLOTS}"


def _mode(server: Server, change: Json | None = None) -> str:
    admin = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    return str(
        seams.accepted(web.fetch(server.ops_url, "/admin/mode", change, admin)).json()["mode"]
    )


def switch(replicas: Pair, mode: str) -> None:
    _mode(replicas[0], {"mode": mode, "reason": "a test"})
    _await_mode(replicas, mode)


def _await_mode(replicas: Pair, mode: str) -> float:
    def follows(server: Server) -> bool:
        return bool(web.fetch(server.url, "/http/log/200").headers["Weir-Mode"] == mode)

    return until(lambda: all(map(follows, replicas.servers)), f"both to be in {mode}")


def same_first_forms(replicas: Pair) -> str:
    """Resends each result in the mode that would change it, since equal cuts prove nothing."""
    cut = seams.provider(replicas[0], SIZE, call="enforced")
    assert len(cut.encode()) <= CAP
    _mode(replicas[0], {"mode": "observe", "reason": "a rollback"})
    _await_mode(replicas, "observe")
    assert seams.provider(replicas[1], SIZE, call="enforced") == cut
    whole = seams.provider(replicas[1], SIZE, call="observed")
    assert whole == samples.log(SIZE)
    _mode(replicas[1], {"mode": "clear", "reason": "the rollback is over"})
    _await_mode(replicas, "enforce")
    assert seams.provider(replicas[0], SIZE, call="observed") == whole
    return "a cut form and a whole one are kept by the other replica, in the other mode"


def one_session(replicas: Pair) -> str:
    turns = 4
    for n in range(turns):
        seams.provider(replicas[n], 200, {"Weir-Session": "one", "Weir-Agent": "child"})

    def charged(server: Server) -> int:
        return int(web.fetch(server.url, "/_weir/sessions/one/agents").json()["tokens"])

    # The model reports ten tokens of output for each turn.
    until(lambda: {*map(charged, replicas.servers)} == {10 * turns}, "every turn to be charged")
    return f"both charge one session {charged(replicas[0])} tokens for {turns} turns taken in turn"


def one_mode(replicas: Pair, store: Valkey) -> str:
    _mode(replicas[0], {"mode": "observe", "reason": "a rollback"})
    reached = _await_mode(replicas, "observe")
    store.stop()
    store.start()
    until(lambda: all(map(web.ready, replicas.servers)), "both to be ready")
    # A replica that starts now can learn the mode only from the store.
    until(lambda: _newcomers_mode(replicas) == "observe", "the override to be written back")
    assert [_mode(server) for server in replicas.servers] == ["observe"] * 2
    _mode(replicas[1], {"mode": "clear", "reason": "the rollback is over"})
    _await_mode(replicas, "enforce")
    return f"an override reaches both in {reached:.1f} s, and outlives an emptied server"


def _newcomers_mode(replicas: Pair) -> str:
    with replicas.another() as server:
        return _mode(server)


CHECKS: list[Callable[[Pair], str]] = [
    same_pages,
    one_allowance,
    one_max_concurrent,
    same_first_forms,
    one_session,
]
