//! Who may call: callers' keys, and the checks that keep web pages out.

use serde_json::json;

use crate::support::samples::prose;
use crate::support::{Home, Upstream, Weir};

async fn with_callers(tool: &Upstream) -> Weir {
    let home = Home::new();
    home.write("ann.key", "the-key-that-ann-holds\n");
    home.write("bob.key", "the-key-that-bob-holds\n");
    home.serve_config(json!({
        "callers": [{"name": "ann", "key_file": "ann.key"}, {"name": "bob", "key_file": "bob.key"}],
        "routes": [{"name": "tool", "upstream": tool.url}],
    }))
    .await
}

#[tokio::test]
async fn with_callers_every_request_needs_a_key() {
    let tool = Upstream::answering("ok").await;
    let weir = with_callers(&tool).await;

    weir.get("/").await.problem(401);
    for key in ["", "the-key-that-ann-hold", "the-key-that-ann-holds!"] {
        weir.call("/").header("weir-key", key).send().await.problem(401);
    }
    assert_eq!(
        weir.call("/").header("weir-key", "the-key-that-ann-holds").send().await.text(),
        "ok"
    );
    assert!(!tool.only_request().headers.contains_key("weir-key"));
}

#[tokio::test]
async fn a_token_belongs_to_its_caller() {
    let tool = Upstream::answering(prose(200)).await;
    let weir = with_callers(&tool).await;
    let get = |path, caller| {
        weir.call(path).header("weir-key", &format!("the-key-that-{caller}-holds")).send()
    };
    let first = get("/", "ann").await;
    let next = first.header("weir-next");

    weir.get(next).await.problem(401);
    assert_eq!(get(next, "bob").await.problem(404), "invalid_token");
    assert_eq!(get(next, "ann").await.status, 200);
}

#[tokio::test]
async fn foreign_hosts_and_origins_are_refused_unless_listed() {
    let tool = Upstream::answering("ok").await;
    let config = json!({
        "allowed_hosts": ["weir.example"],
        "allowed_origins": ["https://app.example"],
        "routes": [{"name": "tool", "upstream": tool.url}],
    });
    let weir = Home::new().serve_config(config).await;
    let localhost = format!("localhost:{}", weir.client.address.port());

    for (name, value, status) in [
        ("host", &*localhost, 200),
        ("host", "weir.example", 200),
        ("host", "other.example", 403),
        ("host", "localhost.other.example", 403),
        ("origin", "https://app.example", 200),
        ("origin", "https://other.example", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(weir.call("/").header(name, value).send().await.status, status, "{value}");
    }
    assert_eq!(tool.seen().len(), 3);
}
