//! The built-in policies, and `--view` on a server.

use serde_json::{Value, json};

use super::{assert_shows, haystack, line};
use crate::support::pages::token;
use crate::support::rpc::{call, page, said};
use crate::support::{Home, Relay, Run, Upstream, assert_contains};

#[tokio::test]
async fn a_builtin_policy_stands_wherever_a_file_does() {
    let (home, tool) = (Home::new(), Upstream::answering(haystack()).await);
    let digest = home.run("policy digest builtin:agent").await.success().trim().to_owned();
    for name in ["agent", "builtin:agent"] {
        home.write("own.yaml", home.run(&format!("policy init --from {name}")).await.success());
        home.run(&format!("policy check own.yaml --pin {digest}")).await.success();
    }

    let mut cut = home.command(&format!("cut --pin {digest} --about"));
    let first = Run::of(cut.arg(line(1500)).env("WEIR_POLICY", "builtin:agent"), &haystack()).await;
    let first = first.success();
    assert_shows(&first, &[1500]);
    let read = format!("read {} --policy builtin:agent --lines 701", token(&first));
    assert_shows(&home.run(&read).await.success(), &[700]);

    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    home.set_config(
        json!({"routes": routes, "policy": {"path": "builtin:agent", "digest": digest}}),
    );
    let weir = home.serve("--config ./weir.json").await;
    assert_eq!(weir.get("/").await.header("weir-policy"), digest);
}

#[tokio::test]
async fn an_unknown_name_is_answered_with_the_known_ones() {
    for command in
        ["cut --policy builtin:nope", "policy init --from nope", "policy check builtin:nope"]
    {
        let error = Home::new().run(command).await.failure(2);
        assert_contains(&error, "`nope`; the names are `agent`, `coding-agent`");
    }
}

#[tokio::test]
async fn the_starter_and_the_agents_policy_have_the_overview_as_their_default() {
    let home = Home::new();
    home.write("starter.yaml", home.run("policy init").await.success());
    for policy in ["starter.yaml", "builtin:agent"] {
        let explained = home.run(&format!("policy explain {policy} any --json")).await.success();
        let view = &explained.parse::<Value>().unwrap()["terms"]["view"];
        assert_eq!(*view, json!({"value": "overview", "source": "policy"}));
    }
}

#[tokio::test]
async fn the_flag_beats_a_rule_of_a_pinned_policy_and_its_tokens_read_anywhere() {
    let home = Home::with_policy(json!({"rules": [{"tool": "t", "view": "head"}]}));
    let pin = home.digest().await;
    let mut relay = Relay::with_flags(&home, &format!("--view overview --pin {pin}")).await;
    let result = relay.ask(call(1, "t", json!({"q": line(1500)})), said(&haystack())).await;
    let first = page(&result);
    assert_shows(first, &[1500]);

    assert_shows(page(&relay.read_more(first, json!({"lines": "701"})).await), &[700]);
    for flags in ["", "--policy policy.json"] {
        let read = home.run(&format!("read {} --lines 701 {flags}", token(first))).await;
        assert_shows(&read.success(), &[700]);
    }
}

#[tokio::test]
async fn the_flag_outlasts_a_reload_and_the_pin_names_the_file() {
    let (home, tool) = (Home::new(), Upstream::answering(haystack()).await);
    let pin = async || {
        let routes = json!([{"name": "tool", "upstream": tool.url}]);
        home.set_config(json!({"routes": routes, "policy": {"digest": home.digest().await}}));
    };
    pin().await;
    let mut weir = home.serve("--config weir.json --view overview").await;
    let before = weir.get("/").await;
    assert_ne!(before.header("weir-policy"), home.digest().await);

    home.set_policy(json!({"version": "1.3.0"}));
    pin().await;
    weir.hang_up();
    assert_eq!(weir.logged("reloaded").await["digest"], home.digest().await);
    let after = weir.call("/").header("weir-about", &line(1500)).send().await;
    assert_shows(after.text(), &[1500]);
    assert_ne!(after.header("weir-policy"), before.header("weir-policy"));
    let stale = home.run(&format!("read {}", before.header("weir-token"))).await;
    assert_contains(&stale.failure(1), "policy_changed");
}

#[tokio::test]
async fn the_flag_does_not_make_an_unpinned_policy_look_changed() {
    let (home, tool) = (Home::new(), Upstream::answering(haystack()).await);
    let mut weir = home.proxy(&format!("{} --view overview", tool.url)).await;
    let first = weir.get("/").await;
    weir.hang_up();
    weir.logged("reloaded").await;
    assert!(weir.get(first.header("weir-next")).await.text().starts_with(&line(0)));
}
