//! `weir policy` and `weir demo`.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::{Client, Home, assert_contains, assert_includes, terminate, within};

async fn json_of(home: &Home, arguments: &str) -> Value {
    home.run(arguments).await.success().parse().unwrap()
}

#[tokio::test]
async fn the_starter_policy_checks_clean() {
    let home = Home::new();
    home.write("starter.yaml", home.run("policy init").await.success());

    assert_eq!(json_of(&home, "policy check starter.yaml --json").await["notes"], json!([]));
}

#[tokio::test]
async fn the_digest_is_of_the_canonical_document() {
    let canonical = r#"{"default":{"initial":{"items":5}},"kind":"fak/tool-result-budget","mode":"off","name":"n","version":"1.0.0"}"#;
    let yaml = "# Reordered.\nname: n\nmode: off\nversion: 1.0.0\n\
                kind: fak/tool-result-budget\ndefault:\n  initial: {items: 5}\n";
    let digest = format!("sha256:{}\n", hex::encode(Sha256::digest(canonical)));

    let home = Home::new();
    for document in [canonical, yaml] {
        home.write("policy", document);
        assert_eq!(home.run("policy digest policy").await.success(), digest);
    }
}

#[tokio::test]
async fn check_fails_on_a_fault_or_a_pin_but_not_on_a_note() {
    let lapsed =
        json!({"tool": "old", "reason": "once", "owner": "tests", "expires": "2001-01-01"});
    let home = Home::with_policy(json!({"exemptions": [lapsed]}));
    let pinned = format!("policy check policy.json --pin {}", home.digest().await);
    assert_contains(&home.run(&pinned).await.success(), "2001-01-01");

    home.set_policy(json!({}));
    assert_contains(&home.run(&pinned).await.failure(2), &home.digest().await);
    home.set_policy(json!({"mode": "enforec"}));
    assert_contains(&home.run("policy check policy.json").await.failure(2), "policy.json:");
}

#[tokio::test]
async fn explain_gives_each_value_in_effect() {
    let home = Home::with_policy(json!({"rules": [{"tool": "search_*", "initial": {"items": 3}}]}));
    let report = json_of(&home, "policy explain policy.json search_code --json").await;

    let terms = json!({"rule": 0, "initial_items": {"value": 3}, "initial_bytes": {"value": 4096}});
    assert_includes(&report["terms"], &terms);
}

#[tokio::test]
async fn the_schema_describes_the_required_keys() {
    let schema = json_of(&Home::new(), "policy schema").await;
    for key in ["kind", "version", "name", "mode"] {
        assert!(schema["required"].as_array().unwrap().contains(&key.into()), "{key}");
    }
}

#[tokio::test]
async fn the_demo_shows_a_cut_a_continuation_a_receipt_and_metrics() {
    let home = Home::new();
    let output = home.run("demo").await.success();

    for part in ["/_weir/continue/w1_", "sha256:", "weir_results_total"] {
        assert_contains(&output, part);
    }
    assert!(!home.path("state").exists(), "the demo must leave the user's state alone");
}

#[tokio::test]
async fn a_kept_demo_answers_the_curl_line_that_it_prints() {
    let home = Home::new();
    let mut demo = home.command("demo --keep").spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    let line = loop {
        let line = within("a curl line", lines.next_line()).await.unwrap().unwrap();
        if line.trim_start().starts_with("curl ") {
            break line;
        }
    };

    let url = line.split([' ', '\'']).find(|word| word.starts_with("http://127.0.0.1:")).unwrap();
    let url: http::Uri = url.parse().unwrap();
    let client = Client::new(url.authority().unwrap().as_str().parse().unwrap());
    assert_eq!(client.call(url.path()).send().await.decision(), "cut");

    terminate(&demo);
    assert_eq!(within("the demo to exit", demo.wait()).await.unwrap().code(), Some(0));
}
