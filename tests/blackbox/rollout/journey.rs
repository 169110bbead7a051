//! The whole rollout, under load.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use crate::support::pages::content;
use crate::support::samples::prose;
use crate::support::{Client, Home, Upstream, Weir, assert_includes, within};

const AGENTS: usize = 4;
const CALLS_PER_STEP: usize = 20;

/// Agents that call without a pause, and check every answer.
struct Load {
    agents: JoinSet<Vec<String>>,
    modes: mpsc::UnboundedReceiver<String>,
    running: watch::Sender<bool>,
}

impl Load {
    fn start(weir: &Weir, digest: &str) -> Self {
        let ((seen, modes), running) = (mpsc::unbounded_channel(), watch::Sender::new(true));
        let agent = |number| {
            let (client, digest) = (weir.client.clone(), digest.to_owned());
            let (seen, running) = (seen.clone(), running.subscribe());
            async move {
                let mut receipts = Vec::new();
                while *running.borrow() {
                    let lines = [2, 100, 150][(number + receipts.len()) % 3];
                    let (mode, receipt) = fetch(&client, lines, &digest).await;
                    seen.send(mode).unwrap();
                    receipts.push(receipt);
                }
                receipts
            }
        };
        Self { agents: (0..AGENTS).map(agent).collect(), modes, running }
    }

    /// Waits for calls in `mode`. Only calls that were already in flight may end in another mode.
    async fn runs_in(&mut self, mode: &str) {
        while self.modes.try_recv().is_ok() {}
        let mut others = 0;
        for _ in 0..CALLS_PER_STEP {
            others += usize::from(within("a call", self.modes.recv()).await.unwrap() != mode);
        }
        assert!(others <= AGENTS, "{others} calls were not in {mode}");
    }

    /// Stops the agents, and returns the receipt id of every call.
    async fn stop(self) -> Vec<String> {
        self.running.send_replace(false);
        self.agents.join_all().await.concat()
    }
}

/// Reads a result to its end, and returns the call's mode and receipt.
async fn fetch(client: &Client, lines: usize, digest: &str) -> (String, String) {
    let mut reply = client.call(&format!("/{lines}")).send().await;
    let [mode, receipt] = ["weir-mode", "weir-receipt"].map(|name| reply.header(name).to_owned());
    let (is_cut, mut text) = (mode == "enforce" && lines > 2, String::new());
    loop {
        assert_eq!((reply.status, reply.header("weir-policy")), (200, digest));
        if is_cut {
            reply.assert_page();
        }
        text += if is_cut { content(reply.text()) } else { reply.text() };
        let Some(next) = reply.find_header("weir-next") else { break };
        reply = client.call(next).send().await;
    }
    assert_eq!(text, prose(lines));
    (mode, receipt)
}

#[tokio::test]
async fn one_digest_goes_the_whole_way_and_no_request_fails() {
    let lines = async |uri: http::Uri| prose(uri.path()[1..].parse().unwrap());
    let (home, tool) = (Home::new(), Upstream::start(axum::Router::new().fallback(lines)).await);
    let digest = home.digest().await;
    let routes = json!([{"name": "notes", "upstream": tool.url}]);
    home.set_config(json!({"policy": {"digest": digest}, "routes": routes}));
    let flags = "--config weir.json --mode off --capture corpus";

    let mut weir = home.serve(flags).await;
    let mut load = Load::start(&weir, &digest);
    load.runs_in("off").await;
    let replayed = json!({"policy": {"digest": digest}, "totals": {"cases": 3, "cut": 2}});
    assert_includes(&home.enforced().await, &replayed);
    for mode in ["observe", "enforce", "observe"] {
        weir.set_mode(mode).await;
        load.runs_in(mode).await;
        weir.hang_up();
        weir.logged("reloaded").await;
        load.runs_in(mode).await;
    }

    // As in a rolling restart, the successor takes the load before its predecessor drains.
    let successor = home.serve(flags).await;
    let mut moved = Load::start(&successor, &digest);
    let mut receipts = load.stop().await;
    weir.stop().await;
    moved.runs_in("observe").await;
    receipts.extend(moved.stop().await);
    home.replay("--out again --baseline report").await.success();

    let results = successor.stop().await;
    let recorded: BTreeSet<_> = results.iter().map(|it| it["id"].as_str().unwrap()).collect();
    assert_eq!(recorded, receipts.iter().map(String::as_str).collect());
    assert_eq!(tool.seen().len(), receipts.len());
    assert!(results.iter().all(|it| it["policy"]["digest"] == digest && it["decision"] != "error"));
    let steps: Value =
        home.receipts("mode").iter().map(|it| json!([it["from"], it["to"]])).collect();
    assert_eq!(steps, json!([["off", "observe"], ["observe", "enforce"], ["enforce", "observe"]]));
}
