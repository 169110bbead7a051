//! Follows the commands of `docs/guide/rollout.md`, as they are written there.

use std::path::Path;
use std::{env, fs};

use serde_json::json;
use tokio::process::Command;

use super::transcripts::{lines, session};
use crate::manual::Page;
use crate::support::samples::prose;
use crate::support::{Home, Run, Upstream, Weir, assert_contains, assert_includes};

/// A home, and the Weir that the guide's last `weir serve` started in it.
struct Operator {
    home: Home,
    weir: Option<Weir>,
    serve: String,
}

impl Operator {
    /// Runs each command under `heading`, and returns what they printed.
    async fn follow(&mut self, heading: &str) -> String {
        let (section, mut printed) = (Page::section("rollout.md", heading), String::new());
        for line in section.blocks("sh").into_iter().flat_map(str::lines) {
            if line.starts_with("weir serve") {
                self.serve = format!("exec {line} --listen 127.0.0.1:0 --ops-listen 127.0.0.1:0");
                self.stop().await;
                self.start().await;
                continue;
            }
            printed += &Run::of(&mut self.shell(line), "").await.success();
            if line.ends_with(" weir.yaml") {
                self.weir.as_mut().unwrap().logged("reloaded").await;
                self.assert_no_refusal().await;
            }
        }
        printed
    }

    fn shell(&self, line: &str) -> Command {
        let bin = Path::new(env!("CARGO_BIN_EXE_weir")).parent().unwrap();
        let mut shell = self.home.program("sh");
        shell.args(["-c", line]).env_remove("WEIR_STATE_DIR");
        shell.env("PATH", format!("{}:{}", bin.display(), env::var("PATH").unwrap()));
        shell.envs(
            self.weir.iter().map(|it| ("WEIR_OPS_URL", format!("http://{}", it.ops.address))),
        );
        shell
    }

    async fn start(&mut self) {
        self.weir = Some(Weir::start(&self.home, &mut self.shell(&self.serve)).await);
    }

    async fn stop(&mut self) {
        if let Some(weir) = self.weir.take() {
            weir.stop().await;
        }
    }

    async fn lose_the_state_directory(&mut self) {
        self.stop().await;
        fs::remove_dir_all(self.home.path("state")).unwrap();
        self.start().await;
    }

    /// `WeirReloadRefused` watches this series.
    async fn assert_no_refusal(&self) {
        let weir = self.weir.as_ref().unwrap();
        assert_eq!(weir.metric("weir_policy_reloads_total", &[("outcome", "refused")]).await, 0);
    }

    /// The mode and the digest of a call, whose result must be cut in `enforce` and in no other mode.
    async fn call(&self) -> [String; 2] {
        let reply = self.weir.as_ref().unwrap().get("/").await;
        assert_eq!(reply.text() == prose(2000), reply.header("weir-mode") != "enforce");
        ["weir-mode", "weir-policy"].map(|name| reply.header(name).to_owned())
    }
}

/// Follows the guide until `enforce` is an override, and returns the digest of the replayed policy.
async fn enforcing(tool: &Upstream) -> (Operator, String) {
    let (home, first) = (Home::new(), Page::section("rollout.md", "1. Configure"));
    home.write("weir.yaml", first.blocks("yaml")[0].replace("http://127.0.0.1:3000", &tool.url));
    let mut operator = Operator { home, weir: None, serve: String::new() };
    operator.follow("2. Sample").await;
    assert_eq!(operator.call().await[0], "off");
    // A restart makes sure that the call's receipt has been written.
    operator.stop().await;
    operator.start().await;

    operator.follow("3. Draft").await;
    fs::create_dir_all(operator.home.path(".claude/projects/diary")).unwrap();
    operator.home.write(".claude/projects/diary/session.jsonl", lines(&session()));
    operator.follow("4. Replay").await;
    // A reload on request reads at once whatever the watcher would have noticed.
    let weir = operator.weir.as_mut().unwrap();
    weir.hang_up();
    weir.logged("reloaded").await;
    operator.assert_no_refusal().await;

    let report = operator.home.json("report/enforce.json");
    let digest = report["policy"]["digest"].as_str().unwrap().to_owned();
    let labelled = json!({"policy": {"digest": digest}, "totals": {"cases_with_expect": 1}});
    assert_includes(&operator.home.json("conversations/enforce.json"), &labelled);
    assert_contains(&operator.follow("5. Pin").await, &digest);
    assert_eq!(operator.call().await, ["off", &digest]);
    operator.follow("6. Observe").await;
    assert_eq!(operator.call().await, ["observe", &digest]);
    assert_contains(&operator.follow("7. Enforce").await, "falls back to off");
    assert_eq!(operator.call().await, ["enforce", &digest]);
    (operator, digest)
}

#[tokio::test]
async fn the_last_step_makes_enforce_outlast_the_state_directory_on_the_same_digest() {
    let tool = Upstream::answering(prose(2000)).await;
    let (mut operator, digest) = enforcing(&tool).await;
    assert_contains(&operator.follow("8. Make it last").await, "falls back to enforce");
    assert_eq!(operator.call().await, ["enforce", &digest]);
    operator.assert_no_refusal().await;

    operator.lose_the_state_directory().await;
    assert_eq!(operator.call().await, ["enforce", &digest]);
    let status = operator.weir.as_ref().unwrap().admin().send().await.json();
    assert_includes(&status, &json!({"source": "setting", "fallback": null}));

    operator.follow("Roll back").await;
    assert_eq!(operator.call().await, ["observe", &digest]);
}

#[tokio::test]
async fn before_the_last_step_a_lost_state_directory_falls_back_as_weir_mode_warned() {
    let tool = Upstream::answering(prose(2000)).await;
    let (mut operator, digest) = enforcing(&tool).await;
    operator.lose_the_state_directory().await;
    assert_eq!(operator.call().await, ["off", &digest]);
}
