//! Over HTTP, what a handshake says of the client holds for its later requests.

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::rpc::{call, request, response, said};
use crate::support::samples::array;
use crate::support::{Home, Script};

const GEMINI: &str = "gemini-cli-mcp-client";

fn hello(name: &str) -> Value {
    request(1, "initialize", json!({"clientInfo": {"name": name}}))
}

#[tokio::test]
async fn a_servers_session_keeps_its_client_across_a_restart() {
    let (server, home) = (Script::listen().await, Home::new());
    let weir = home.proxy_mcp(&server.url).await;
    for name in [GEMINI, "another"] {
        let head = format!("200 OK\r\nmcp-session-id: {name}-1");
        let (post, offer) = (weir.call("/").post(hello(name)), response(1, json!({})).to_string());
        let (_, reply) = server.exchange_as(post, &head, offer).await;
        assert_eq!(reply.header("mcp-session-id"), format!("{name}-1"));
    }
    weir.stop().await;

    let weir = home.proxy_mcp(&server.url).await;
    for (name, structured) in [(GEMINI, json!({})), ("another", Value::Null)] {
        let post = weir.call("/").header("mcp-session-id", &format!("{name}-1"));
        let post = post.post(call(1, "t", json!({})));
        let (_, reply) = server.exchange(post, response(1, said(&array(500)))).await;
        assert_eq!(reply.json()["result"]["structuredContent"], structured);
    }
}

#[tokio::test]
async fn without_a_session_a_known_client_gets_an_id_that_the_server_never_sees() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let greet = async |name| {
        server.exchange(weir.call("/").post(hello(name)), response(1, json!({}))).await.1
    };
    assert_eq!(greet("another").await.find_header("mcp-session-id"), None);
    let greeted = greet(GEMINI).await;
    let at = |path| weir.call(path).header("mcp-session-id", greeted.header("mcp-session-id"));

    let post = at("/").post(call(1, "t", json!({})));
    let (seen, cut) = server.exchange(post, response(1, said(&array(500)))).await;
    assert_eq!(seen.header("mcp-session-id"), None);
    assert_eq!(cut.json()["result"]["structuredContent"], json!({}));

    let own = weir.call("/_weir/mcp").post(hello(GEMINI)).send().await;
    assert_eq!(own.header("mcp-session-id"), greeted.header("mcp-session-id"));
    for path in ["/", "/_weir/mcp"] {
        let read = call(2, "read_more", json!({"token": token(cut.text())}));
        assert_eq!(
            at(path).post(read).send().await.json()["result"]["structuredContent"],
            json!({})
        );
    }
    assert_eq!(at("/").method("DELETE").send().await.status, 202);

    weir.set_mode("observe").await;
    assert_eq!(greet(GEMINI).await.find_header("mcp-session-id"), None);
}
