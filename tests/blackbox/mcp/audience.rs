//! What a client keeps from its model counts as media.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::rpc::{block, page, request, with};
use crate::support::samples::prose;
use crate::support::{Home, Relay, assert_contains};

const MEDIA_BYTES: usize = 64 * 1024;

async fn start() -> Relay {
    Relay::start(&Home::with_policy(json!({"media": {"bytes": MEDIA_BYTES}}))).await
}

fn meant_for(audience: &Value, text: &str) -> Value {
    with(block(text), "annotations", json!({"audience": audience}))
}

fn read(uri: &str) -> Value {
    request(1, "resources/read", json!({"uri": uri}))
}

fn app(member: &str, value: &str) -> Value {
    let entry = json!({"uri": "ui://a/b", "mimeType": "text/html;profile=mcp-app"});
    json!({"contents": [with(entry, member, value)]})
}

#[tokio::test]
async fn a_block_for_the_user_passes_and_leaves_the_cap_to_the_model() {
    let mut relay = start().await;
    let shown = meant_for(&json!(["user"]), &"A chart. ".repeat(5000));
    let fits = json!({"content": [shown, block("Done.")]});
    assert_eq!(relay.call("t", fits.clone()).await, fits);

    let cut = relay.call("t", json!({"content": [shown, block(&prose(200))]})).await;
    assert_eq!(cut["content"][1], shown);
    assert_eq!(relay.read_on(cut["content"][0]["text"].as_str().unwrap()).await, prose(200));
}

#[tokio::test]
async fn any_other_audience_counts_as_text() {
    let mut relay = start().await;
    for audience in [json!(["user", "assistant"]), json!(["assistant"]), json!([]), json!("user")] {
        let cut = relay.call("t", json!({"content": [meant_for(&audience, &prose(200))]})).await;
        assert_contains(page(&cut), "[weir:");
    }
}

#[tokio::test]
async fn blocks_for_the_user_are_withheld_over_the_limit_on_media() {
    let mut relay = start().await;
    let (user, large) = (json!(["user"]), "a".repeat(MEDIA_BYTES));
    for mut blocks in [
        vec![meant_for(&user, &large)],
        vec![meant_for(&user, "Some words."); 1000],
        vec![with(meant_for(&user, ""), "note", &*large)],
    ] {
        blocks.push(block("Done."));
        let cut = relay.call("t", json!({"content": blocks})).await;
        assert!(page(&cut).starts_with("Done."), "{cut}");
        assert_contains(page(&cut), "withheld");
    }
}

#[tokio::test]
async fn an_apps_page_passes_within_the_limit_on_media() {
    let (mut relay, html) = (start().await, prose(200));
    for whole in [app("text", &html), app("blob", &STANDARD.encode(&html))] {
        assert_eq!(relay.ask(read("ui://a/b"), whole.clone()).await, whole);
    }
    let cut = relay.ask(read("ui://a/b"), app("text", &"a".repeat(MEDIA_BYTES))).await;
    let [only] = &cut["contents"].as_array().unwrap()[..] else { panic!("{cut}") };
    assert_contains(only["text"].as_str().unwrap(), "withheld");
}

#[tokio::test]
async fn a_server_cannot_pass_off_another_result_as_a_page() {
    let (mut relay, posing) = (start().await, app("text", &prose(200)));
    let embedded = json!({"content": [{"type": "resource", "resource": posing["contents"][0]}]});
    assert_contains(&relay.ask(read("file:///a"), posing.clone()).await.to_string(), "[weir:");
    for result in [posing, embedded] {
        assert_contains(&relay.call("t", result).await.to_string(), "[weir:");
    }
}

#[tokio::test]
async fn a_runtime_that_shows_its_model_everything_gets_a_page_of_the_models_blocks_first() {
    let mut relay = start().await;
    let hello = request(1, "initialize", json!({"clientInfo": {"name": "claude-code"}}));
    relay.ask(hello, json!({})).await;
    let blocks = [meant_for(&json!(["user"]), &prose(200)), block("Done.")];
    let cut = relay.call("t", json!({"content": blocks})).await;
    assert!(page(&cut).starts_with("Done.\n"), "{cut}");
    let cut = relay.ask(read("ui://a/b"), app("text", &prose(200))).await;
    assert_contains(&cut.to_string(), "[weir:");
}
