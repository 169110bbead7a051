//! `weir store` on a state directory. The interop tests run it on a real server.

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{Home, MESSAGES, Provider, assert_contains, assert_includes};

async fn stats(home: &Home, flags: &str) -> Value {
    home.run(&format!("store stats --json {flags}")).await.success().parse().unwrap()
}

/// A home with three results and their first forms, and the results' tokens from oldest to latest.
async fn filled() -> (Home, Vec<String>) {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind_config(&home, json!({})).await;
    let mut tokens = Vec::new();
    for lines in [200, 201, 202] {
        let form = provider.reads(weir.call(MESSAGES), "t", &prose(lines)).await;
        tokens.push(token(&form).to_owned());
    }
    weir.stop().await;
    (home, tokens)
}

fn change(home: &Home, sql: &str) {
    rusqlite::Connection::open(home.path("state/store.db")).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test]
async fn no_command_creates_a_store() {
    let home = Home::new();
    for command in ["stats", "prune", "migrate"] {
        assert_contains(&home.run(&format!("store {command}")).await.success(), "is no store in");
    }
    assert_includes(&stats(&home, "").await, &json!({"format": null, "results": {"count": 0}}));
    assert!(!home.path("state").exists());
}

#[tokio::test]
async fn stats_shows_only_the_limits_that_it_was_given() {
    let (home, _) = filled().await;
    let bytes: usize = (200..=202).map(|lines| prose(lines).len()).sum();
    let results = json!({"count": 3, "bytes": bytes, "limit": null, "evicted": 0});
    let expected = json!({"format": 2, "results": results, "forms": {"count": 3}});
    assert_includes(&stats(&home, "").await, &expected);

    let limits = json!({"results": {"limit": 4_u64 << 30}, "forms": {"limit": 5000}});
    assert_includes(&stats(&home, "--config weir.json --forms-bytes 5kB").await, &limits);
    let text = home.run("store stats --config weir.json").await.success();
    let row = text.lines().find(|line| line.starts_with("Results")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>()[3..], ["kB", "4", "GiB", "0"]);
    assert_contains(&text, "\nDisk: ");
}

#[tokio::test]
async fn with_no_limits_prune_drops_only_what_has_expired() {
    let (home, _) = filled().await;
    // Both totals are now over their default limits.
    change(&home, "UPDATE totals SET bytes = bytes + (5 << 30), form_bytes = 5 << 30");
    change(&home, "UPDATE results SET expires_at = 1 WHERE rowid = 1");

    let said = home.run("store prune").await.success();
    assert_contains(&said, "Dropped 1 result, 0 first forms and 0 sessions.\n");
    assert_contains(&said, "Only what had expired");
    assert_eq!(home.path("state/results").read_dir().unwrap().count(), 2);
    let said = home.run("store prune --config weir.json").await.success();
    assert_contains(&said, "Dropped 2 results, 3 first forms and 0 sessions.\n");
}

#[tokio::test]
async fn a_limit_as_a_flag_drops_the_oldest_of_its_kind() {
    let (home, tokens) = filled().await;
    let prune = format!("store prune --store-bytes {}", prose(202).len());
    assert_contains(&home.run(&prune).await.success(), "Dropped 2 results, 0 first forms");
    assert_contains(&home.run(&prune).await.success(), "Dropped 0 results");
    assert_eq!(stats(&home, "").await["results"]["evicted"], 2);
    assert_ne!(home.run(&format!("read {}", tokens[1])).await.code, 0);
    home.run(&format!("read {}", tokens[2])).await.success();
}

#[tokio::test]
async fn a_bad_size_and_a_store_that_cannot_be_used_are_named() {
    let (home, _) = filled().await;
    assert_contains(&home.run("store prune --store-bytes 1K").await.failure(2), "unknown unit");
    change(&home, "PRAGMA user_version = 99");
    for command in ["store stats", "store prune", "store migrate"] {
        assert_contains(&home.run(command).await.failure(2), "format 99");
    }
    home.write("state/store.db", prose(200));
    assert_contains(&home.run("store stats").await.failure(1), "store.db is damaged");
}
