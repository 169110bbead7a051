//! The log of what passes unread.

use serde_json::{Value, json};

use crate::support::{Home, MESSAGES, Provider, Weir};

async fn logged(weir: Weir) -> Vec<String> {
    let log = weir.stop_for_log().await;
    assert!(!log.contains("hunter"), "{log}");
    let lines = log.lines().filter(|line| line.contains("uninspected"));
    let events = lines.map(|line| line.parse::<Value>().unwrap());
    events.map(|it| format!("{} {}", it["request"], it["cause"]).replace('"', "")).collect()
}

#[tokio::test]
async fn each_kind_is_logged_once_without_the_clients_own_words() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::with_policy(json!({"mode": "observe"}))).await;
    for n in 0..3 {
        weir.call(&format!("/v1/embeddings?key=hunter{n}")).post("{}").send().await;
        weir.call(&format!("/a/hunter/b/models/hunter{n}:predict")).method("hunter").send().await;
        weir.call(MESSAGES).post("hunter").send().await;
    }

    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 9);
    let expected = [
        "POST /v1/embeddings unknown_path",
        "* .../*/*/models/*:predict unknown_path",
        "POST /v1/messages unreadable_request",
    ];
    assert_eq!(logged(weir).await, expected);
}

#[tokio::test]
async fn many_kinds_make_a_bounded_log() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let words = ["v1", "v2", "api", "files", "audio", "images", "batches"];
    for n in 0..300 {
        let [a, b, c] = [1, 7, 49].map(|place| words[n / place % 7]);
        weir.get(&format!("/{a}/{b}/{c}")).await;
    }

    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 300);
    assert_eq!(logged(weir).await.len(), 256);
}
