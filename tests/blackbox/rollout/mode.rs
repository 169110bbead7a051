//! `weir mode` and `/admin/mode`.

use std::fs;

use serde_json::{Value, json};

use crate::support::pages::joined;
use crate::support::samples::prose;
use crate::support::{Home, Script, Upstream, Weir, assert_contains, assert_includes};

async fn serving() -> (Home, Upstream, Weir) {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    (home, tool, weir)
}

/// The mode of a call, which must be cut in `enforce` and in no other.
async fn mode_of(weir: &Weir) -> String {
    let reply = weir.get("/").await;
    assert_eq!(reply.text() == prose(200), reply.header("weir-mode") != "enforce");
    reply.header("weir-mode").to_owned()
}

#[tokio::test]
async fn it_needs_the_admin_token() {
    let (home, tool, weir) = serving().await;
    assert_eq!(home.permissions("state/admin.token"), 0o600);
    let change = json!({"mode": "off", "reason": "why"});
    let token = home.read("state/admin.token");
    let bare = || weir.ops.call("/admin/mode");
    assert_eq!(bare().send().await.problem(401), "not_admin");
    for offered in ["Bearer ", "Bearer wrong", token.trim()] {
        let refused = bare().header("authorization", offered).post(&change).send().await;
        assert_eq!(refused.problem(401), "not_admin");
    }
    home.write("wrong.token", "wrong\n");
    let refused = weir.mode("off --reason why --token-file wrong.token").await;
    assert_contains(&refused.failure(1), "not_admin: That Weir has another admin token");

    let bearer = format!("Bearer {}", token.trim());
    weir.call("/admin/mode").header("authorization", &bearer).post(&change).send().await;
    assert_eq!(tool.only_request().target, "/admin/mode");
    assert_eq!(mode_of(&weir).await, "enforce");
}

#[tokio::test]
async fn a_change_needs_a_known_mode_and_a_reason() {
    let (home, _tool, weir) = serving().await;
    for change in [
        json!({"mode": "off"}),
        json!({"mode": "clear", "reason": " "}),
        json!({"mode": "off", "reason": "a".repeat(1025)}),
        json!({"mode": "lenient", "reason": "why"}),
        json!("off"),
    ] {
        assert_eq!(weir.admin().post(change).send().await.problem(400), "bad_mode");
    }
    assert_contains(&weir.mode("off").await.failure(2), "--reason");
    assert_eq!(mode_of(&weir).await, "enforce");
    weir.stop().await;
    assert!(home.receipts("mode").is_empty());
}

#[tokio::test]
async fn an_acknowledged_change_and_its_receipt_outlive_a_kill() {
    let (home, tool, weir) = serving().await;
    let reply = weir.admin().post(json!({"mode": "observe", "reason": "too tight"})).send().await;
    weir.kill().await;

    let [receipt] = home.receipts("mode").try_into().unwrap();
    let expected = json!({
        "id": reply.header("weir-receipt"), "from": "enforce", "to": "observe",
        "reason": "too tight", "prior_digest": home.digest().await,
    });
    assert_includes(&receipt, &expected);
    assert_eq!(mode_of(&home.proxy(&tool.url).await).await, "observe");
}

#[tokio::test]
async fn a_change_whose_receipt_cannot_be_written_is_not_made() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    fs::create_dir(home.path("logs")).unwrap();
    let weir = home.proxy(&format!("{} --receipts logs/receipts", tool.url)).await;
    fs::rename(home.path("logs"), home.path("moved")).unwrap();
    let refused = weir.admin().post(json!({"mode": "off", "reason": "why"})).send().await;
    assert_eq!(refused.problem(503), "store_unavailable");
    assert_eq!(mode_of(&weir).await, "enforce");
    weir.kill().await;
    assert_eq!(mode_of(&home.proxy(&tool.url).await).await, "enforce");
}

#[tokio::test]
async fn an_override_beats_the_flag_and_a_new_pin_until_it_is_cleared() {
    let (home, tool, weir) = serving().await;
    assert_includes(&weir.admin().send().await.json(), &json!({"source": "policy"}));
    weir.set_mode("off").await;
    weir.stop().await;

    home.set_policy(json!({"version": "1.3.0"}));
    let digest = home.digest().await;
    let weir = home.proxy(&format!("{} --pin {digest} --mode observe", tool.url)).await;
    assert_eq!(mode_of(&weir).await, "off");
    let shown = weir.mode("").await.success();
    assert!(shown.starts_with("off\n") && shown.contains(&digest) && shown.contains("testing"));

    assert_includes(
        &weir.set_mode("clear").await,
        &json!({"mode": "observe", "source": "setting"}),
    );
    weir.kill().await;
    assert_eq!(mode_of(&home.proxy(&tool.url).await).await, "enforce");
}

#[tokio::test]
async fn another_process_follows_if_its_policy_has_the_same_name() {
    let (home, tool, weir) = serving().await;
    let mut replica = home.proxy(&tool.url).await;
    weir.set_mode("observe").await;
    replica.logged("changed the mode").await;
    assert_eq!(mode_of(&replica).await, "observe");

    home.set_policy(json!({"name": "other"}));
    assert_eq!(mode_of(&home.proxy(&tool.url).await).await, "enforce");
}

#[tokio::test]
async fn a_call_ends_in_the_mode_that_it_began_in_and_its_token_outlives_a_rollback() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    weir.set_mode("off").await;
    peer.begin().await;
    peer.chunk(prose(200)).await;
    peer.finish().await;

    let first = reply.await.unwrap();
    assert_eq!(first.header("weir-mode"), "enforce");
    assert_eq!(joined(&weir.pages_from(first).await), prose(200));
}

#[tokio::test]
async fn the_filter_follows_a_local_change() {
    let home = Home::new();
    let local = "mode --local --policy policy.json --json";
    for (change, mode) in [("observe", "observe"), ("clear", "enforce")] {
        let set = home.run(&format!("{local} {change} --reason why")).await.success();
        assert_eq!(set.parse::<Value>().unwrap()["mode"], mode);
        assert_eq!(home.receipts("mode").pop().unwrap()["to"], mode);
        for flags in ["", "--bytes 2KiB", "--mode enforce"] {
            let page = home.pipe(&prose(200), &format!("cut --policy policy.json {flags}")).await;
            assert_eq!(page.stderr.contains("nothing is cut"), mode == "observe", "{page:?}");
            assert_eq!(page.success() == prose(200), mode == "observe", "{change} {flags}");
        }
    }
}
