//! A running Weir reloads changed files, as far as the pin allows.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, Script, Upstream, Weir, assert_includes};

fn config(upstream: &str, pin: &str) -> Value {
    json!({"policy": {"digest": pin}, "routes": [{"name": "tool", "upstream": upstream}]})
}

/// Writes a policy that passes `prose(200)`, and returns its digest.
async fn widen(home: &Home) -> String {
    home.set_policy(json!({"default": {"initial": {"bytes": "64KiB"}}}));
    home.digest().await
}

async fn digest_of(weir: &Weir) -> String {
    weir.get("/").await.header("weir-policy").to_owned()
}

#[tokio::test]
async fn a_changed_policy_waits_for_its_pin() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let old = home.digest().await;
    home.set_config(config(&tool.url, &old));
    let mut weir = home.serve("--config weir.json --receipts -").await;

    let new = widen(&home).await;
    let refusal = json!({"reason": "pin_mismatch", "prior_digest": old, "offered_digest": new});
    assert_includes(&weir.next_receipt("policy").await, &refusal);
    let cut = weir.get("/").await;
    cut.assert_page();

    home.set_config(config(&tool.url, &new));
    weir.logged("reloaded").await;
    let loaded = json!({"outcome": "loaded", "prior_digest": old, "policy": {"digest": new}});
    assert_includes(&weir.next_receipt("policy").await, &loaded);
    assert_eq!(weir.get("/").await.text(), prose(200));
    assert_eq!(weir.get(cut.header("weir-next")).await.problem(409), "policy_changed");
    for outcome in ["loaded", "refused"] {
        assert_eq!(weir.metric("weir_policy_reloads_total", &[("outcome", outcome)]).await, 1);
    }
    assert_eq!(weir.metric("weir_policy_info", &[("digest", &old)]).await, 0);
}

#[tokio::test]
async fn with_no_pin_or_with_a_flag_for_one_it_waits_for_a_restart() {
    let tool = Upstream::answering("ok").await;
    for reason in ["unpinned", "pin_mismatch"] {
        let home = Home::new();
        let old = home.digest().await;
        let pin = if reason == "unpinned" { String::new() } else { format!("--pin {old}") };
        let mut weir = home.proxy(&format!("{} --receipts - {pin}", tool.url)).await;
        widen(&home).await;
        weir.hang_up();
        assert_eq!(weir.next_receipt("policy").await["reason"], reason);
        assert_eq!(digest_of(&weir).await, old);
    }
}

#[tokio::test]
async fn sighup_reloads_files_that_have_not_changed_and_keeps_the_override() {
    let tool = Upstream::answering("ok").await;
    let mut weir = Home::new().proxy(&tool.url).await;
    weir.set_mode("observe").await;
    weir.hang_up();
    weir.logged("reloaded").await;
    assert_eq!(weir.get("/").await.header("weir-mode"), "observe");
}

#[tokio::test]
async fn a_config_maps_link_is_followed_past_an_invalid_version() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let mut digests = Vec::new();
    for version in 0..4 {
        home.set_policy(json!({"version": format!("1.0.{version}")}));
        digests.push(home.digest().await);
        home.set_config(config(&tool.url, &digests[version]));
        fs::create_dir(home.path(&format!("..{version}"))).unwrap();
        for name in ["policy.json", "weir.json"] {
            fs::rename(home.path(name), home.path(&format!("..{version}/{name}"))).unwrap();
        }
    }
    home.write("..2/policy.json", "{");
    let swap = |version: usize| {
        symlink(format!("..{version}"), home.path("..data_tmp")).unwrap();
        fs::rename(home.path("..data_tmp"), home.path("..data")).unwrap();
    };
    swap(0);
    for name in ["policy.json", "weir.json"] {
        symlink(format!("..data/{name}"), home.path(name)).unwrap();
    }

    let mut weir = home.serve("--config weir.json").await;
    for (version, logged, in_force) in [(1, "reloaded", 1), (2, "refused", 1), (3, "reloaded", 3)] {
        swap(version);
        fs::remove_dir_all(home.path(&format!("..{}", version - 1))).unwrap();
        weir.logged(logged).await;
        assert_eq!(digest_of(&weir).await, digests[in_force]);
    }
    weir.stop().await;
    let reasons: Value = home.receipts("policy").iter().map(|it| it["reason"].clone()).collect();
    assert_eq!(reasons, json!([null, "invalid", null]));
}

#[tokio::test]
async fn each_rotated_key_file_is_taken() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let files = ["caller", "admin", "upstream"];
    for name in files {
        home.write(name, format!("the-first-key-of-{name}\n"));
    }
    let headers = json!({"x-key": {"file": "upstream"}});
    let config = json!({
        "callers": [{"name": "ci", "key_file": "caller"}],
        "admin_token_file": "admin",
        "routes": [{"name": "tool", "upstream": tool.url, "headers": headers}],
    });
    let mut weir = home.serve_config(config).await;
    home.write("stale", home.read("admin"));
    for name in files {
        home.write(name, format!("the-next-key-of-{name}\n"));
        weir.logged("reloaded").await;
    }

    let with_key = |key| weir.call("/").header("weir-key", key).send();
    with_key("the-first-key-of-caller").await.problem(401);
    assert_eq!(with_key("the-next-key-of-caller").await.text(), "ok");
    assert_eq!(tool.only_request().headers["x-key"], "the-next-key-of-upstream");
    weir.mode("--token-file stale").await.failure(1);
    weir.mode("--token-file admin").await.success();
}

#[tokio::test]
async fn a_request_in_flight_ends_under_the_route_and_policy_that_it_began_with() {
    let (home, slow, next) =
        (Home::new(), Script::listen().await, Upstream::answering("new").await);
    let old = home.digest().await;
    let mut weir = home.serve_config(config(&slow.url, &old)).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = slow.accept().await;

    home.set_config(config(&next.url, &widen(&home).await));
    weir.hang_up();
    weir.logged("reloaded").await;
    assert_eq!(weir.get("/").await.text(), "new");
    peer.begin().await;
    peer.chunk(prose(200)).await;
    peer.finish().await;
    let reply = reply.await.unwrap();
    reply.assert_page();
    assert_eq!(reply.header("weir-policy"), old);
}

#[tokio::test]
async fn what_needs_a_restart_is_named_and_left() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    let mut weir = home.serve_config(json!({"routes": routes})).await;
    home.set_config(json!({"routes": routes, "receipts": "elsewhere"}));
    weir.hang_up();
    assert_eq!(weir.logged("these change only with a restart").await["keys"], "receipts");
    weir.get("/").await;
    assert_eq!(weir.stop().await.len(), 1);
}

#[tokio::test]
async fn a_reload_cannot_lower_the_mode_under_a_pin_that_it_cannot_move() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    home.set_config(json!({"routes": routes}));
    let flags = format!("--config weir.json --pin {}", home.digest().await);
    let mut weir = home.serve(&flags).await;
    home.set_config(json!({"routes": routes, "mode": "off"}));
    weir.hang_up();
    // The prefix matches both "reloaded" and "refused". Either way, the mode must not change.
    weir.logged("re").await;
    assert_eq!(weir.get("/").await.header("weir-mode"), "enforce");
}

#[tokio::test]
async fn a_call_from_before_a_reload_spoils_no_later_token() {
    let (home, tool) = (Home::new(), Script::listen().await);
    let mut weir = home.serve_config(config(&tool.url, &home.digest().await)).await;
    weir.set_mode("enforce").await;
    let early = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;

    home.set_policy(json!({"version": "1.3.0"}));
    home.set_config(config(&tool.url, &home.digest().await));
    weir.hang_up();
    weir.logged("reloaded").await;
    let (_, late) = tool.exchange_as(weir.call("/"), "200 OK", prose(200)).await;
    peer.begin().await;
    peer.chunk(prose(200)).await;
    peer.finish().await;
    early.await.unwrap().assert_page();

    let page = home.run(&format!("read {} --lines 1-2", late.header("weir-token"))).await;
    assert!(page.success().starts_with(&prose(2)));
}
