//! Servers and clients that stray from the protocol, without meaning harm.

use serde_json::json;

use crate::support::rpc::{assert_error, call, notification, page, request, response, said, tool};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Relay, Script, assert_contains};

const JSON: &str = "200 OK\r\ncontent-type: application/json";

#[tokio::test]
async fn a_log_line_that_quotes_json_fails_no_call() {
    let mut relay = Relay::start(&Home::new()).await;
    relay.up(call(1, "t", json!({}))).await;
    relay.server.send(r#"WARN retrying, the API said {"error":"rate limited"}"#).await;
    let reply = response(1, said("ok")).to_string();
    assert_eq!(relay.down(&reply).await, reply);
}

#[tokio::test]
async fn a_servers_unreadable_request_is_refused_in_enforce_and_passed_in_off() {
    let asking =
        r#"{"jsonrpc":"2.0","id":7,"method":"elicitation/create","params":{"max":Infinity}}"#;
    let mut relay = Relay::start(&Home::new()).await;
    relay.server.send(asking).await;
    assert_error(&relay.server.message().await, 7);
    assert_eq!(Relay::with_flags(&Home::new(), "--mode off").await.down(asking).await, asking);
}

#[tokio::test]
async fn a_result_of_no_known_shape_is_held_to_the_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    for result in [json!({"toolResult": prose(500)}), json!(prose(500))] {
        assert_contains(page(&relay.call("t", result).await), "on day 1,");
    }
}

#[tokio::test]
async fn an_empty_cursor_is_the_first_page_unless_the_server_gave_it() {
    let mut relay = Relay::start(&Home::new()).await;
    let list = || request(1, "tools/list", json!({"cursor": ""}));
    let first = relay.ask(list(), json!({"tools": [tool("a")], "nextCursor": ""})).await;
    assert_eq!(first["tools"][1]["name"], "read_more");
    assert_eq!(relay.ask(list(), json!({"tools": [tool("b")]})).await["tools"], json!([tool("b")]));
}

#[tokio::test]
async fn cancelling_part_of_a_batch_releases_weirs_own_replies() {
    let mut relay = Relay::start(&Home::new()).await;
    relay
        .up(json!([call(5, "t", json!({})), call(7, "read_more", json!({"token": "w1_x"}))]))
        .await;
    relay.up(notification("notifications/cancelled", json!({"requestId": 5}))).await;
    assert_eq!(relay.client.message().await[0]["id"], 7);
}

#[tokio::test]
async fn a_server_that_closed_its_input_fails_calls_at_once() {
    let mut relay = Relay::running(&Home::new(), "", r#"exec 0<&- 3> "$2"; cat "$1""#).await;
    for id in [1, 2] {
        relay.client.send(call(id, "t", json!({}))).await;
        assert_error(&relay.client.message().await, id);
    }
}

#[tokio::test]
async fn a_request_that_weir_cannot_parse_still_gets_an_mcp_page() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let asked = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"n":NaN}}}"#;
    let (_, reply) = server
        .exchange_as(weir.call("/").post(asked), JSON, response(1, said(&prose(500))).to_string())
        .await;
    assert_contains(page(&reply.json()["result"]), "call read_more");
}

#[tokio::test]
async fn an_error_without_an_id_reaches_its_call_and_a_gateways_is_capped() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));

    let nameless =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": 1, "message": "key expired"}});
    let reply = server.exchange_as(post(), JSON, nameless.to_string()).await.1.json();
    assert_eq!((&reply["id"], &reply["error"]["message"]), (&json!(1), &json!("key expired")));

    let gateway = json!({"id": "req_1", "error": {"message": "x"}, "trace": prose(500)});
    let (_, reply) = server.exchange_as(post(), "500 Oops", gateway.to_string()).await;
    assert!(reply.status == 500 && reply.body.len() <= CAP);
}
