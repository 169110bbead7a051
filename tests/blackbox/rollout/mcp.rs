//! MCP conversations that outlast a change of mode or a reload.

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{call, modern, page, request, response, said, tool, with};
use crate::support::samples::{prose, prose_lines};
use crate::support::{Call, Events, Home, Relay, Script, Weir, assert_contains, event};

const CHANGED: &str = "notifications/tools/list_changed";

fn list() -> Value {
    request(1, "tools/list", json!({}))
}

fn tools() -> Value {
    json!({"tools": [tool("t")]})
}

fn in_session(weir: &Weir) -> Call {
    weir.call("/").header("mcp-session-id", "s")
}

async fn set_locally(home: &Home, mode: &str) {
    home.run(&format!("mode {mode} --reason why --local --policy policy.json")).await.success();
}

#[tokio::test]
async fn an_idle_stdio_client_is_told_when_enforce_begins() {
    let home = Home::new();
    set_locally(&home, "observe").await;
    let mut relay = Relay::start(&home).await;
    assert_eq!(relay.ask(list(), tools()).await, tools());
    assert_eq!(relay.call("t", said(&prose(200))).await, said(&prose(200)));
    relay.up(call(3, "t", json!({}))).await;

    set_locally(&home, "enforce").await;
    assert_eq!(relay.client.message().await["method"], CHANGED);
    let in_flight = response(3, said(&prose(200)));
    assert_eq!(relay.down(&in_flight).await, in_flight.to_string());
    assert_eq!(relay.ask(list(), tools()).await["tools"][1]["name"], "read_more");
    let cut = relay.call("t", said(&prose(200))).await;
    assert_eq!(cut.get("isError"), None);
    assert_eq!(relay.read_on(page(&cut)).await, prose(200));
}

#[tokio::test]
async fn an_http_client_is_told_on_its_open_stream_and_reads_on_after_a_rollback() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&format!("{} --mode observe", server.url)).await;
    let ask = async |request, result| {
        server.exchange(in_session(&weir).post(request), response(1, result)).await.1.json()
    };
    assert_eq!(ask(list(), tools()).await["result"], tools());
    let (mut events, _peer) = Events::open(&server, in_session(&weir).listening()).await;

    weir.set_mode("enforce").await;
    assert_eq!(events.message().await["method"], CHANGED);
    assert_eq!(ask(list(), tools()).await["result"]["tools"][1]["name"], "read_more");
    let cut = ask(call(1, "t", json!({})), said(&prose(200))).await;
    assert_eq!(cut["result"].get("isError"), None);

    for mode in ["observe", "off"] {
        weir.set_mode(mode).await;
        let query = json!({"token": token(page(&cut["result"])), "lines": "1-2"});
        let read = in_session(&weir).post(call(2, "read_more", query)).send().await.json();
        assert_eq!(content(page(&read["result"])), prose_lines(1..=2));
    }
}

#[tokio::test]
async fn a_session_keeps_its_stream_and_its_calls_across_a_reload() {
    let server = Script::listen().await;
    let home = Home::with_policy(json!({"rules": [{"tool": "build", "view": "tail"}]}));
    let routes = json!([{"name": "old", "kind": "mcp", "upstream": server.url}]);
    let mut weir = home.serve_config(json!({"routes": routes})).await;
    let (mut events, mut peer) = Events::open(&server, weir.call("/sse").listening()).await;
    peer.chunk("event: endpoint\ndata: /messages?session=1\n\n").await;
    events.through("\n\n").await;
    let post = |weir: &Weir, message| weir.call("/messages?session=1").post(message);
    server.exchange_as(post(&weir, call(1, "build", json!({}))), "202 Accepted", "").await;

    home.set_config(json!({"routes": routes, "allowed_hosts": ["weir.example"]}));
    weir.hang_up();
    weir.logged("reloaded").await;
    peer.chunk(event(response(1, said(&prose(200))))).await;
    let cut = events.message().await;
    assert_contains(page(&cut["result"]), "day 200,");
    let query = json!({"token": token(page(&cut["result"])), "lines": "1-2"});
    assert_eq!(post(&weir, call(2, "read_more", query)).send().await.status, 202);
    assert_eq!(content(page(&events.message().await["result"])), prose_lines(1..=2));
}

#[tokio::test]
async fn over_stdio_read_more_outlasts_a_rollback_on_its_own_route_and_policy() {
    let home = Home::new();
    let mut relay = Relay::start(&home).await;
    let cut = relay.call("t", said(&prose(200))).await;
    relay.stop().await;

    let typed = json!({"tools": [with(tool("t"), "outputSchema", json!({}))], "ttlMs": 9000});
    for mode in ["observe", "off"] {
        set_locally(&home, mode).await;
        let mut relay = Relay::start(&home).await;
        let hello = request(1, "initialize", json!({}));
        let offer = relay.ask(hello, json!({"capabilities": {}})).await;
        assert_eq!(offer["capabilities"]["tools"], json!({}));
        let listed = relay.ask(list(), typed.clone()).await;
        assert_eq!((&listed["tools"][0], &listed["ttlMs"]), (&typed["tools"][0], &json!(0)));
        assert_eq!(listed["tools"][1]["name"], "read_more");
        let read = relay.read_more(page(&cut), json!({"lines": "1-2"})).await;
        assert_eq!(content(page(&read)), prose_lines(1..=2));
        relay.stop().await;
    }

    let mut other_route = Relay::with_flags(&home, "--name other").await;
    assert_eq!(other_route.ask(list(), typed.clone()).await, typed);
    home.set_policy(json!({"mode": "observe"}));
    assert_eq!(Relay::start(&home).await.ask(list(), typed.clone()).await, typed);
}

#[tokio::test]
async fn over_http_read_more_outlasts_a_rollback_in_any_process_on_the_store() {
    let (server, home) = (Script::listen().await, Home::new());
    let weir = home.proxy_mcp(&server.url).await;
    let ask = async |weir: &Weir, request, result| {
        let (_, reply) = server.exchange(weir.call("/").post(request), response(1, result)).await;
        reply.json()["result"].clone()
    };
    let cut = ask(&weir, call(1, "t", json!({})), said(&prose(200))).await;
    weir.set_mode("observe").await;
    let bad_read = call(2, "read_more", json!({"token": "w1_madeup"}));
    assert_contains(weir.call("/").post(bad_read).send().await.text(), "invalid_token");
    assert_eq!(ask(&weir, list(), tools()).await["tools"][1]["name"], "read_more");
    weir.stop().await;

    let next = home.proxy_mcp(&server.url).await;
    assert_eq!(ask(&next, list(), tools()).await["tools"][1]["name"], "read_more");
    let read = call(2, "read_more", json!({"token": token(page(&cut)), "lines": "1-2"}));
    let read = next.call("/").post(read).send().await;
    assert_eq!(read.header("weir-mode"), "observe");
    assert_eq!(content(page(&read.json()["result"])), prose_lines(1..=2));
}

#[tokio::test]
async fn read_more_is_listed_for_as_long_as_a_result_is_kept() {
    let server = Script::listen().await;
    for (expires, listed) in [("session_ttl", 2), ("result_ttl", 1)] {
        let route = json!({"name": "tools", "kind": "mcp", "upstream": server.url});
        let config = json!({"routes": [route], "limits": {expires: "1ms"}});
        let weir = Home::new().serve_config(config).await;
        let post = weir.call("/").post(call(1, "t", json!({})));
        server.exchange(post, response(1, said(&prose(200)))).await;
        weir.set_mode("observe").await;
        let (_, reply) = server.exchange(weir.call("/").post(list()), response(1, tools())).await;
        assert_eq!(reply.json()["result"]["tools"].as_array().unwrap().len(), listed, "{expires}");
    }
}

#[tokio::test]
async fn keeping_read_more_listed_takes_one_write_for_many_cuts_and_reads() {
    let home = Home::new();
    let mut relay = Relay::start(&home).await;
    let first = relay.call("t", said(&prose(200))).await;
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    let erase = || database.execute("DELETE FROM tallies WHERE key LIKE '%live tokens%'", []);
    assert_eq!(erase(), Ok(1));

    relay.call("t", said(&prose(201))).await;
    relay.read_on(page(&first)).await;
    assert_eq!(erase(), Ok(0));

    // Another process has not written yet, and a read is reason enough.
    Relay::start(&home).await.read_more(page(&first), json!({"lines": "1"})).await;
    assert_eq!(erase(), Ok(1));
}

#[tokio::test]
async fn a_client_is_told_only_if_its_handshake_declared_that_the_list_may_change() {
    let server = Script::listen().await;
    for declared in [true, false] {
        let home = Home::new();
        let weir = home.proxy_mcp(&format!("{} --mode observe", server.url)).await;
        let offer = response(1, json!({"capabilities": {"tools": {"listChanged": declared}}}));
        let hello = weir.call("/").post(request(1, "initialize", json!({})));
        let (reply, ()) = tokio::join!(hello.send(), async {
            let head = "HTTP/1.1 200 OK\r\nconnection: close\r\nmcp-session-id: s";
            server.receive().await.1.send(format!("{head}\r\n\r\n{offer}")).await;
        });
        assert_eq!(reply.json(), offer);
        server.exchange(in_session(&weir).post(list()), response(1, tools())).await;
        weir.stop().await;

        let weir = home.proxy_mcp(&server.url).await;
        let post = in_session(&weir).post(call(2, "t", json!({})));
        let (mut events, mut peer) = Events::open(&server, post).await;
        peer.chunk(event(response(2, said("ok")))).await;
        assert_eq!(events.message().await["method"] == CHANGED, declared);
    }
}

#[tokio::test]
async fn a_stateless_client_gets_no_notification_that_it_did_not_subscribe_to() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&format!("{} --mode observe", server.url)).await;
    server.exchange(in_session(&weir).post(modern(list())), response(1, tools())).await;
    weir.set_mode("enforce").await;

    let post = in_session(&weir).post(modern(call(2, "t", json!({}))));
    let (mut events, mut peer) = Events::open(&server, post).await;
    peer.chunk(event(response(2, said("ok")))).await;
    assert_eq!(events.message().await, response(2, said("ok")));
}
