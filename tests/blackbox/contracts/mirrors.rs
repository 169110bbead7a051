//! A server refuses a call whose `Mcp-Param-*` header differs from the argument that it mirrors.

use serde_json::{Value, json};

use super::limiting;
use crate::support::rpc::{MODERN, call, modern, request, response, said};
use crate::support::{Script, Weir};

/// The `limit` and the values of these headers, as the server receives them.
async fn received(
    weir: &Weir,
    server: &Script,
    arguments: Value,
    headers: &[(&str, &str)],
) -> Value {
    let post = weir.call("/").header("mcp-protocol-version", MODERN);
    let post = post.header("mcp-method", "tools/call").header("mcp-name", "search");
    let post = headers.iter().fold(post, |post, (name, value)| post.header(name, value));
    let post = post.post(modern(call(1, "search", arguments)));
    let (seen, _) = server.exchange(post, response(1, said("ok"))).await;
    let values: Vec<_> = headers.iter().map(|(name, _)| seen.header(name)).collect();
    json!([seen.json()["params"]["arguments"]["limit"], values])
}

#[tokio::test]
async fn the_listed_schema_says_which_header_to_lower() {
    let server = Script::listen().await;
    let weir = limiting("search").proxy_mcp(&server.url).await;
    let mirrored = |header| json!({"type": "integer", "x-mcp-header": header});
    let properties = json!({"limit": mirrored("Size"), "offset": mirrored("Limit")});
    let tools = json!({"tools": [{"name": "search", "inputSchema": {"properties": properties}}]});
    let list = weir.call("/").post(modern(request(1, "tools/list", json!({}))));
    server.exchange(list, response(1, tools)).await;

    let headers = [("mcp-param-size", "500"), ("mcp-param-limit", "500")];
    let got = received(&weir, &server, json!({"limit": 500, "offset": 500}), &headers).await;
    assert_eq!(got, json!([10, ["10", "500"]]));
}

#[tokio::test]
async fn without_a_list_the_header_is_known_by_its_value() {
    let server = Script::listen().await;
    let weir = limiting("search").proxy_mcp(&server.url).await;

    let headers = [("mcp-param-size", "500"), ("mcp-param-from", "20")];
    let got = received(&weir, &server, json!({"limit": 500, "offset": 20}), &headers).await;
    assert_eq!(got, json!([10, ["10", "20"]]));

    // Either header could be the mirror, and a wrong guess would fail the call.
    let headers = [("mcp-param-size", "500"), ("mcp-param-from", "500")];
    let got = received(&weir, &server, json!({"limit": 500, "offset": 500}), &headers).await;
    assert_eq!(got, json!([500, ["500", "500"]]));
}

#[tokio::test]
async fn the_intent_header_lifts_the_clamp_and_goes_no_further() {
    let server = Script::listen().await;
    let weir = limiting("search").proxy_mcp(&server.url).await;
    let headers = [("mcp-param-size", "500"), ("weir-intent", "exhaustive")];
    let got = received(&weir, &server, json!({"limit": 500}), &headers).await;
    assert_eq!(got, json!([500, ["500", null]]));
}
