//! `weir session`.

use serde_json::{Value, json};

use crate::support::{Home, Provider, assert_contains};

#[tokio::test]
async fn sessions_are_shown_and_handed_over_locally_and_by_url() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    weir.fill("old", 700).await;
    let ledger = json!({
        "endpoint": "Ship it", "state": "## half\n- done", "decisions": ["one\ntwo", "café"],
        "artifacts": [], "verification": null, "blockers": null, "next_action": "Test",
    });
    weir.call("/_weir/sessions/old/ledger").post(&ledger).method("PUT").send().await;

    let url = format!("--url http://{}", weir.client.address);
    for (home, flag, new) in [(&home, "", "near"), (&Home::new(), &*url, "far")] {
        let run = async |command: &str| home.run(&format!("session {command} {flag}")).await;
        let list = run("list").await.success();
        let row = list.lines().find(|line| line.starts_with("old")).unwrap();
        assert_eq!(
            row.split_whitespace().take(4).collect::<Vec<_>>(),
            ["old", "high", "70.0%", "700"]
        );
        assert_contains(&run("show old").await.success(), "high, 700 of 1000 tokens");
        assert_eq!(
            run("show old --json").await.success().parse::<Value>().unwrap(),
            weir.session("old").await
        );
        assert_contains(&run("show absent").await.failure(1), "no session absent");

        run("pause old").await.success();
        assert_contains(&home.read("STATE.md"), "## Next action\n\nTest\n");
        assert_eq!(run(&format!("resume {new}")).await.success(), home.read("STATE.md"));
        assert_eq!(weir.get(&format!("/_weir/sessions/{new}/ledger")).await.json(), ledger);
        assert_eq!(weir.session(new).await["level"], "unknown");
    }
}

#[tokio::test]
async fn a_handover_overwrites_nobodys_work() {
    let home = Home::new();
    assert_contains(&home.run("session resume s").await.failure(2), "STATE.md");
    home.write("STATE.md", "My own notes\n");
    assert_contains(&home.run("session resume s").await.failure(2), "line 1");
    home.write("first.md", "## State\nfirst\n");
    home.write("second.md", "## State\nsecond\n");
    home.run("session resume s --file first.md").await.success();

    assert_contains(&home.run("session resume s --file second.md").await.failure(1), "--force");
    assert_contains(&home.run("session pause s").await.failure(1), "--force");
    assert_eq!(home.read("STATE.md"), "My own notes\n");
    home.run("session pause s --force").await.success();
    assert_contains(&home.read("STATE.md"), "first");
}
