//! What a client learns about the server's tools.

use serde_json::{Value, json};

use crate::support::pages::{notice, token};
use crate::support::rpc::{call, modern, page, request, said, tool, with};
use crate::support::samples::prose;
use crate::support::{Home, Relay, assert_contains, assert_includes};

fn list(params: Value) -> Value {
    request(1, "tools/list", params)
}

fn typed(name: &str) -> Value {
    with(tool(name), "outputSchema", json!({"type": "object", "required": ["rows"]}))
}

fn names(result: &Value) -> Vec<&str> {
    result["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn read_more_is_on_the_first_page_and_output_schemas_are_on_none() {
    let mut relay = Relay::start(&Home::new()).await;
    let listed = json!({"tools": [typed("a")], "nextCursor": "", "ttlMs": 5});
    let first = relay.ask(list(json!({})), listed).await;
    assert_eq!(names(&first), ["a", "read_more"]);
    assert_eq!(first["tools"][0], tool("a"));
    assert_includes(&first, &json!({"nextCursor": "", "ttlMs": 5}));

    let own = &first["tools"][1];
    let schema = json!({"type": "object", "required": ["token"]});
    assert_includes(own, &json!({"annotations": {"readOnlyHint": true}, "inputSchema": schema}));
    assert_eq!(own.get("outputSchema"), None);
    for query in ["token", "search", "lines", "items", "select", "fields", "count_by"] {
        assert_eq!(own["inputSchema"]["properties"][query]["type"], "string", "{query}");
    }

    let second = relay.ask(list(json!({"cursor": ""})), json!({"tools": [typed("b")]})).await;
    assert_eq!(second, json!({"tools": [tool("b")]}));
    let empty = relay.ask(list(json!({"cursor": null})), json!({"tools": []})).await;
    assert_eq!(names(&empty), ["read_more"]);
}

#[tokio::test]
async fn an_input_schema_keeps_its_bytes() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.up(list(json!({}))).await;
    let schema = r#"{"properties": {"why":{"maximum":1e2}, "outputSchema":{}, "answer":{}}}"#;
    let tools = format!(r#"[{{"outputSchema":{{}},"name":"a","inputSchema":{schema}}}]"#);
    let reply = relay.down(format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"tools":{tools}}}}}"#));
    assert_contains(&reply.await, &format!(r#"[{{"name":"a","inputSchema":{schema}}},"#));
}

#[tokio::test]
async fn a_server_keeps_its_own_read_more() {
    let mut relay = Relay::start(&Home::new()).await;
    let listed = relay.ask(list(json!({})), json!({"tools": [tool("read_more")]})).await;
    assert_eq!(names(&listed), ["read_more", "weir_read_more"]);

    let theirs = relay.ask(call(1, "read_more", json!({"token": "p2"})), said(&prose(200))).await;
    assert_contains(notice(page(&theirs)), "call weir_read_more ");
    let query = json!({"token": token(page(&theirs)), "lines": "200-200"});
    let ours = relay.ask_weir(call(2, "weir_read_more", query)).await;
    assert_contains(page(&ours), "day 200,");
}

#[tokio::test]
async fn a_read_more_on_a_later_page_is_not_listed_twice_or_shadowed() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.ask(list(json!({})), json!({"tools": [tool("a")], "nextCursor": "2"})).await;
    relay.ask(list(json!({"cursor": "2"})), json!({"tools": [tool("read_more")]})).await;
    assert_eq!(relay.ask(call(1, "read_more", json!({"page": 2})), said("ok")).await, said("ok"));

    let again = relay.ask(list(json!({})), json!({"tools": [tool("a")], "nextCursor": "2"})).await;
    assert_eq!(names(&again), ["a", "weir_read_more"]);
}

#[tokio::test]
async fn announce_makes_observe_list_as_enforce_does() {
    let listed = json!({"tools": [typed("a")]});
    let mut enforcing = Relay::start(&Home::new()).await;
    let mut announcing = Relay::with_flags(&Home::new(), "--mode observe --announce").await;
    assert_eq!(
        announcing.ask(list(json!({})), listed.clone()).await,
        enforcing.ask(list(json!({})), listed).await
    );
    assert_eq!(announcing.call("a", said(&prose(200))).await, said(&prose(200)));
}

#[tokio::test]
async fn a_server_without_tools_gains_read_more() {
    for opening in
        [request(1, "initialize", json!({})), modern(request(1, "server/discover", json!({})))]
    {
        let mut relay = Relay::start(&Home::new()).await;
        let offer =
            json!({"capabilities": {"resources": {"subscribe": true}}, "instructions": "a"});
        let offered = relay.ask(opening.clone(), offer.clone()).await;
        assert_includes(&offered, &offer);
        assert!(offered["capabilities"]["tools"].is_object(), "{offered}");

        let is_modern = opening["method"] == "server/discover";
        relay.up(list(opening["params"].clone())).await;
        let unknown = json!({"code": -32601, "message": "Method not found"});
        relay.server.send(json!({"jsonrpc": "2.0", "id": 1, "error": unknown})).await;
        let listed = &relay.client.message().await["result"];
        assert_eq!(names(listed), ["read_more"]);
        if is_modern {
            assert_eq!(listed["resultType"], "complete");
            assert!(listed["ttlMs"].is_u64() && listed["cacheScope"].is_string(), "{listed}");
        }
    }
}

#[tokio::test]
async fn a_handshake_declares_that_the_list_may_change_only_where_lists_are_edited() {
    for (flags, declares) in
        [("off", false), ("observe", false), ("observe --announce", true), ("enforce", true)]
    {
        let mut relay = Relay::with_flags(&Home::new(), &format!("--mode {flags}")).await;
        let offer = |tools: &Value| json!({"capabilities": {"tools": tools, "logging": {}}});
        let declared = json!({"listChanged": true});
        for tools in [&json!({}), &json!({"listChanged": false}), &declared] {
            let offered = relay.ask(request(1, "initialize", json!({})), offer(tools)).await;
            assert_eq!(offered, offer(if declares { &declared } else { tools }), "{flags}");
        }
    }
}

#[tokio::test]
async fn an_edited_list_is_cached_for_a_second_at_most() {
    let mut relay = Relay::start(&Home::new()).await;
    for (given, kept) in [(1000, 1000), (1001, 0), (u64::MAX, 0)] {
        let listed = relay.ask(list(json!({})), json!({"tools": [], "ttlMs": given})).await;
        assert_eq!(listed["ttlMs"], kept);
    }
}

#[tokio::test]
async fn a_stateless_handshake_is_not_cached_if_weir_edited_it() {
    let mut relay = Relay::start(&Home::new()).await;
    let discover = || modern(request(1, "server/discover", json!({})));
    let with_tools = |ttl: u64| json!({"capabilities": {"tools": {}}, "ttlMs": ttl});
    assert_eq!(relay.ask(discover(), with_tools(60_000)).await, with_tools(60_000));
    let without = json!({"capabilities": {}, "ttlMs": 60_000});
    assert_eq!(relay.ask(discover(), without).await, with_tools(0));
}
