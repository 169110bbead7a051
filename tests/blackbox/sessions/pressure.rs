//! Levels, and what they do at each seam.

use std::fs;

use serde_json::{Value, json};

use crate::support::pages::notice;
use crate::support::rpc::{page, said};
use crate::support::samples::prose;
use crate::support::{
    CAP, Home, Provider, Relay, Upstream, assert_contains, assert_includes, usage,
};

fn pressed(mode: &str) -> Home {
    Home::with_policy(json!({"mode": mode, "context": {"reserve_percent": 20}}))
}

#[tokio::test]
async fn the_level_follows_the_raw_percentage() {
    let (home, provider) = (pressed("enforce"), Provider::start().await);
    let weir = provider.behind(&home).await;
    let steps = [
        (399, "ok"),
        (400, "warning"),
        (649, "warning"),
        (650, "high"),
        (799, "high"),
        (800, "critical"),
    ];
    for (tokens, level) in steps {
        assert_eq!(weir.fill("s", tokens).await.header("weir-level"), level);
    }
    assert_includes(
        &weir.session("s").await,
        &json!({"used_percent": 80.0, "usable_percent": 100.0}),
    );

    weir.stop().await;
    let moves: Vec<_> = home.receipts("level").iter().map(|it| it["to"].clone()).collect();
    assert_eq!(moves, ["ok", "warning", "high", "critical"]);
}

#[tokio::test]
async fn every_seam_scales_its_caps_and_gives_advice() {
    let (home, provider, tool) =
        (pressed("enforce"), Provider::start().await, Upstream::answering(prose(200)).await);
    let (weir, http) = (provider.behind(&home).await, home.proxy(&tool.url).await);
    let mut mcp = Relay::with_flags(&home, "--session s").await;

    for (tokens, level, cap, advice) in [
        (400, "warning", CAP * 3 / 4, "delegate"),
        (650, "high", CAP / 2, "finish this task"),
        (800, "critical", CAP / 4, "stop and pause"),
    ] {
        weir.fill("s", tokens).await;
        let reply = http.call("/").header("weir-session", "s").send().await;
        assert_eq!(reply.header("weir-level"), level);
        for page in [
            &provider.reads(weir.turn("s"), "t", &prose(cap)).await,
            reply.text(),
            page(&mcp.call("t", said(&prose(200))).await),
            home.pipe(&prose(200), "cut --policy policy.json --session s")
                .await
                .success()
                .trim_end(),
        ] {
            assert!(page.len() <= cap && page.len() > cap - 400, "{} at {level}", page.len());
            assert_contains(notice(page), advice);
        }
    }

    for fields in
        [&[("weir-session", "other")][..], &[("weir-session", "s"), ("weir-agent", "child")]]
    {
        let reply = http.call("/").headers(fields).send().await;
        assert!(reply.body.len() > CAP * 3 / 4 && !reply.text().contains("Context"), "{reply:?}");
    }
}

#[tokio::test]
async fn observe_only_records_and_without_the_section_nothing_shrinks() {
    let (provider, text) = (Provider::start().await, prose(40));
    for (home, decision, cap) in [(pressed("observe"), "cut", CAP / 4), (Home::new(), "pass", CAP)]
    {
        let weir = provider.behind(&home).await;
        assert_eq!(weir.fill("s", 900).await.header("weir-level"), "critical");
        assert_eq!(provider.reads(weir.turn("s"), "t", &text).await, text);
        let expected = json!({"decision": decision, "cap": {"bytes": cap}, "delivered": {"bytes": text.len()}});
        assert_includes(&weir.stop().await[0], &expected);
    }
}

#[tokio::test]
async fn a_critical_session_leaves_a_breadcrumb_whatever_its_id() {
    let (home, provider) = (pressed("enforce"), Provider::start().await);
    let weir = provider.behind(&home).await;
    home.write("STATE.md", "## Next action\ntest\n");
    home.run("session resume ../x").await.success();
    provider.reads(weir.turn("../x").header("weir-agent", "done"), "t", "").await;
    let open = weir.turn("../x").header("weir-agent", "open");
    provider.reads(open.answered(usage(50)), "t", "").await;
    weir.fill("../x", 799).await;
    assert!(!home.path("state/breadcrumbs").exists());
    weir.fill("../x", 900).await;

    let files: Vec<_> = fs::read_dir(home.path("state/breadcrumbs")).unwrap().flatten().collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    let breadcrumb: Value = fs::read_to_string(file.path()).unwrap().parse().unwrap();
    let expected = json!({"id": "../x", "level": "critical", "tokens": 900, "requests": 4, "ledger": {"next_action": "test"}});
    assert_includes(&breadcrumb, &expected);
    assert_eq!(
        (&breadcrumb["agents"][0]["id"], &breadcrumb["agents"][1]),
        (&json!("open"), &Value::Null)
    );
}

#[tokio::test]
async fn a_bad_context_section_is_refused_with_its_fault() {
    for (context, fault) in [
        (json!({"reserve_percent": 100}), "leaves no window"),
        (json!({"reserve_percent": -1}), "from 0 to below 100"),
        (json!({"high": {"at": 30}}), "above 40"),
        (json!({"critical": {"at": 101}}), "at most 100"),
        (json!({"warning": {"scale": 0}}), "above 0 and at most 1"),
        (json!({"warning": {"scale": 1.5}}), "above 0 and at most 1"),
        (json!({"critcal": {"at": 90}}), "critical"),
    ] {
        let home = Home::with_policy(json!({"context": context}));
        assert_contains(&home.run("policy check policy.json").await.failure(2), fault);
    }
}
