//! One caller cannot reach another caller's results or sessions.

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::rpc::{call, page, response, said};
use crate::support::samples::prose;
use crate::support::{Call, Events, Home, Script, Weir, assert_contains, event};

const OWNER: &str = "the-key-of-the-owner";
const OTHER: &str = "the-key-of-the-other";

async fn with_callers(server: &Script, limits: Value) -> Weir {
    let home = Home::with_policy(json!({
        "rules": [{"tool": "build", "view": "tail"}],
        "delegation": {"enabled": true},
    }));
    let callers = [("owner", OWNER), ("other", OTHER)].map(|(name, key)| {
        home.write(name, key);
        json!({"name": name, "key_file": name})
    });
    let routes = json!([{"name": "server", "kind": "mcp", "upstream": server.url}]);
    let mut config = json!({"callers": callers, "routes": routes});
    config["limits"] = limits;
    home.serve_config(config).await
}

fn by(key: &str, weir: &Weir, path: &str) -> Call {
    weir.call(path).header("weir-key", key)
}

#[tokio::test]
async fn no_reading_tool_takes_anothers_token() {
    let server = Script::listen().await;
    let weir = with_callers(&server, json!({})).await;
    let post = by(OWNER, &weir, "/").post(call(1, "t", json!({})));
    let cut = server.exchange(post, response(1, said(&prose(200)))).await.1.json();
    let read = call(2, "read_more", json!({"token": token(page(&cut["result"])), "lines": "200"}));

    for path in ["/", "/_weir/mcp", "/_weir/s/s/_weir/mcp"] {
        weir.call(path).post(&read).send().await.problem(401);
        for (key, answer) in [(OTHER, "invalid_token"), (OWNER, "day 200")] {
            let reply = by(key, &weir, path).post(&read).send().await.json();
            assert_contains(page(&reply["result"]), answer);
        }
    }
}

#[tokio::test]
async fn a_plan_is_out_of_anothers_reach_even_with_its_parent_key() {
    let server = Script::listen().await;
    let weir = with_callers(&server, json!({})).await;
    let at = |key, route| by(key, &weir, &format!("/_weir/sessions/s/{route}"));
    let plan = json!({"tasks": [{
        "id": "scout", "goal": "Find it", "boundaries": "Read only", "output": "A list",
        "sizing": {"domains": 1, "artifacts": 2, "bytes": 9000, "calls": 3, "tree_search": false, "phases": ["discovery"]},
    }]});
    let planned = at(OWNER, "plan").post(plan).send().await.json();
    let report = json!({"result": "Found", "evidence": ["src/lib.rs:3"]});
    at(OWNER, "tasks/scout/start").post("{}").send().await;
    at(OWNER, "tasks/scout/report").post(&report).send().await;
    let verdict = json!({"parent_key": planned["parent_key"], "checks": ["read"], "passed": true});

    for list in ["tasks", "agents"] {
        assert_contains(at(OWNER, list).send().await.text(), "scout");
        assert!(!at(OTHER, list).send().await.text().contains("scout"), "{list}");
    }
    for call in [
        at(OTHER, "tasks/scout"),
        at(OTHER, "tasks/scout/start").post("{}"),
        at(OTHER, "tasks/scout/report").post(&report),
        at(OTHER, "tasks/scout/verify").post(&verdict),
    ] {
        assert!(matches!(call.send().await.status, 403 | 404));
    }
    assert_eq!(at(OWNER, "tasks/scout").send().await.json()["state"], "reported");
}

#[tokio::test]
async fn the_same_mcp_session_and_id_are_two_calls_for_two_callers() {
    let server = Script::listen().await;
    let weir = with_callers(&server, json!({})).await;
    let open = |key, tool| {
        let post = by(key, &weir, "/").header("mcp-session-id", "same");
        Events::open(&server, post.post(call(1, tool, json!({}))))
    };
    let (build, read) = (open(OWNER, "build").await, open(OTHER, "read").await);

    for ((mut events, mut peer), shown) in [(build, "day 200,"), (read, "day 1,")] {
        peer.chunk(event(response(1, said(&prose(200))))).await;
        assert_contains(page(&events.message().await["result"]), shown);
    }
    let owners: Vec<_> =
        weir.stop().await.iter().map(|it| json!([it["caller"], it["tool"]])).collect();
    assert_eq!(owners, [json!(["owner", "build"]), json!(["other", "read"])]);
}

#[tokio::test]
async fn weir_puts_no_reply_to_one_caller_on_anothers_stream() {
    let server = Script::listen().await;
    let weir = with_callers(&server, json!({})).await;
    let (mut events, mut peer) = Events::open(&server, by(OWNER, &weir, "/sse").listening()).await;
    peer.chunk("event: endpoint\ndata: /messages?session=1\n\n").await;
    events.through("\n\n").await;

    for (key, id) in [(OTHER, 1), (OWNER, 2)] {
        let read = call(id, "read_more", json!({"token": "w1_madeup"}));
        by(key, &weir, "/messages?session=1").post(read).send().await;
    }
    assert_eq!(events.message().await["id"], 2);
}

#[tokio::test]
async fn a_caller_with_many_sessions_pushes_out_its_own() {
    let server = Script::listen().await;
    let weir = with_callers(&server, json!({"sessions": 3})).await;
    let ledger = |key, id| by(key, &weir, &format!("/_weir/sessions/{id}/ledger"));
    for (key, id) in [(OWNER, "s"), (OTHER, "a"), (OTHER, "b"), (OTHER, "c")] {
        assert_eq!(ledger(key, id).method("PUT").body("{}").send().await.status, 200);
    }

    assert_eq!(ledger(OWNER, "s").send().await.status, 200);
}
