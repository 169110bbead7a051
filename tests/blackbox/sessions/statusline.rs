//! `weir statusline`.

use std::fs;

use serde_json::json;

use crate::support::pages::token;
use crate::support::rpc::{page, said};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Provider, Relay, Run, assert_contains};

async fn line(home: &Home, flags: &str, status: &str, no_colour: &str) -> String {
    let mut command = home.command(&format!("statusline {flags}"));
    Run::of(command.env("NO_COLOR", no_colour), status).await.success().trim_end().to_owned()
}

#[tokio::test]
async fn the_bar_shows_the_usable_share_and_the_level_the_raw_one() {
    let home = Home::new();
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 550, "output_tokens": 18});
    for (window, expected) in [
        (json!({"used_percentage": 0}), "\x1b[32m░░░░░░░░░░ 0% ok"),
        (json!({"used_percentage": 39}), "\x1b[32m████░░░░░░ 47% ok"),
        (json!({"remaining_percentage": 60}), "\x1b[33m████░░░░░░ 48% warning"),
        (
            json!({"context_window_size": 1000, "current_usage": usage}),
            "\x1b[38;5;208m████████░░ 80% high",
        ),
        (json!({"used_percentage": 95}), "\x1b[31m██████████ 100% critical"),
    ] {
        let status = json!({"context_window": window}).to_string();
        assert_eq!(line(&home, "", &status, "").await, format!("{expected}\x1b[0m"));
    }
}

#[tokio::test]
async fn with_no_reported_usage_it_prints_nothing() {
    let home = Home::new();
    let fresh = r#"{"context_window": {"used_percentage": null, "current_usage": null}}"#;
    for status in ["", "{}", fresh, r#"{"session_id": "absent"}"#] {
        assert_eq!(home.pipe(status, "statusline").await.success(), "");
    }
    assert!(!home.path("state").exists());
    assert_contains(&home.pipe("{", "statusline").await.failure(2), "status JSON");
}

#[tokio::test]
async fn it_reads_weirs_own_meter() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    weir.fill("s", 668).await;

    let remote = format!("--session s --url http://{}", weir.client.address);
    for (home, flags, status) in [
        (&home, "--session s", ""),
        (&home, "", r#"{"session_id": "s"}"#),
        (&Home::new(), &remote, ""),
    ] {
        assert_eq!(line(home, flags, status, "1").await, "████████░░ 80% high");
    }
}

/// The line for the session `s`, whose runtime reports that its context is `used` percent full.
async fn report(home: &Home, used: Option<u8>) -> String {
    let status = json!({"session_id": "s", "context_window": {"used_percentage": used}});
    line(home, "--policy builtin:claude", &status.to_string(), "1").await
}

#[tokio::test]
async fn the_reported_level_scales_the_sessions_caps_until_a_compaction() {
    let home = Home::with_policy(json!({"context": {}}));
    let mut relay = Relay::with_flags(&home, "--session s").await;
    for (used, cap) in [(Some(10), CAP), (Some(85), CAP / 4), (None, CAP), (Some(70), CAP / 2)] {
        report(&home, used).await;
        let result = relay.call("t", said(&prose(1000))).await;
        for size in [home.grep("s").await.len(), page(&result).len()] {
            assert!(size <= cap && size > cap / 2, "{size} bytes at {used:?}");
        }
    }
    assert!(home.grep("another").await.len() > CAP / 2);
}

#[tokio::test]
async fn a_provider_routes_meter_outranks_the_report() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    report(&home, Some(85)).await;
    assert_eq!(weir.session("s").await["level"], "critical");
    weir.fill("s", 450).await;
    for used in [Some(85), None] {
        report(&home, used).await;
        assert_eq!(weir.session("s").await["level"], "warning");
    }
}

#[tokio::test]
async fn it_shows_the_sessions_saving_net_of_reads() {
    let (home, bar) = (Home::new(), "░░░░░░░░░░ 0% ok");
    let words = |delivered: usize| {
        let saved = u32::try_from(prose(1000).len() - delivered).unwrap();
        format!("{:.1} kB cut", f64::from(saved) / 1000.0)
    };
    home.grep("another").await;
    assert_eq!(report(&home, Some(0)).await, bar);

    let first = home.grep("s").await;
    assert_eq!(report(&home, Some(0)).await, format!("{bar} · {}", words(first.len())));
    fs::rename(home.path("state/receipts.jsonl"), home.path("state/receipts.jsonl.1")).unwrap();
    let second = home.run(&format!("read {}", token(&first))).await.success();
    assert_eq!(report(&home, None).await, words(first.len() + second.len()));
}

#[tokio::test]
async fn a_broken_store_leaves_the_bar() {
    let (damaged, blocked) = (Home::new(), Home::new());
    fs::create_dir(damaged.path("state")).unwrap();
    damaged.write("state/store.db", "not a database");
    blocked.write("state", "not a directory");
    for home in [damaged, blocked] {
        assert_eq!(report(&home, Some(85)).await, "██████████ 100% critical");
    }
}
