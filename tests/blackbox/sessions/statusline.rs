//! `weir statusline`.

use serde_json::json;

use crate::support::{Home, Provider, Run, assert_contains};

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
