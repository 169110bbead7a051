//! A client that listed the tools before `enforce` began still expects their output schemas.

use serde_json::{Value, json};

use crate::support::rpc::{call, page, request, response, said, tool, with};
use crate::support::samples::prose;
use crate::support::{Call, Events, Home, Script, Weir, assert_contains, event};

fn of(weir: &Weir, session: &str) -> Call {
    weir.call("/").header("mcp-session-id", session)
}

async fn list(server: &Script, from: Call) {
    let tools = json!({"tools": [with(tool("t"), "outputSchema", json!({"type": "object"}))]});
    server.exchange(from.post(request(1, "tools/list", json!({}))), response(1, tools)).await;
}

async fn result(server: &Script, from: Call, lines: usize) -> Value {
    let result = with(said(&prose(lines)), "structuredContent", json!({"text": prose(lines)}));
    let (_, reply) = server.exchange(from.post(call(2, "t", json!({}))), response(2, result)).await;
    reply.json()["result"].clone()
}

/// A Weir in `enforce`, started after a Weir in `observe` saw the session `old` list the tools.
async fn after_observing(server: &Script, flags: &str) -> Weir {
    let home = Home::new();
    let weir = home.proxy_mcp(&format!("{} --mode observe {flags}", server.url)).await;
    list(server, of(&weir, "old")).await;
    weir.stop().await;
    home.proxy_mcp(&server.url).await
}

#[tokio::test]
async fn its_cut_results_are_errors_until_it_lists_again() {
    let server = Script::listen().await;
    let weir = after_observing(&server, "").await;

    let cut = result(&server, of(&weir, "old"), 200).await;
    assert_eq!(cut["isError"], true);
    assert_contains(page(&cut), "succeeded");
    assert_eq!(result(&server, of(&weir, "old"), 2).await.get("isError"), None);
    assert_eq!(result(&server, of(&weir, "new"), 200).await.get("isError"), None);

    list(&server, of(&weir, "old")).await;
    assert_eq!(result(&server, of(&weir, "old"), 200).await.get("isError"), None);
}

#[tokio::test]
async fn it_is_told_on_a_stream_that_the_list_changed() {
    let server = Script::listen().await;
    let weir = after_observing(&server, "").await;
    let post = of(&weir, "old").post(call(2, "t", json!({})));
    let (events, mut peer) = Events::open(&server, post).await;
    peer.chunk(event(response(2, said(&prose(200))))).await;
    peer.finish().await;

    // A client stops reading at the reply, so the notification must come first.
    let [news, reply] = Events::messages(&events.rest().await).try_into().unwrap();
    assert_eq!(news["method"], "notifications/tools/list_changed");
    assert_eq!(reply["result"]["isError"], true);
}

#[tokio::test]
async fn announcing_in_observe_avoids_it() {
    let server = Script::listen().await;
    let weir = after_observing(&server, "--announce").await;
    let cut = result(&server, of(&weir, "old"), 200).await;
    assert_contains(page(&cut), "[weir:");
    assert_eq!(cut.get("isError"), None);
}
