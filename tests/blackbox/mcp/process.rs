//! The wrapped server's process: its output, its exit and its descendants.

use serde_json::json;

use crate::support::rpc::{assert_error, call, page, response, said};
use crate::support::samples::prose;
use crate::support::{Home, Relay, assert_contains, terminate};

/// A script that exits when the test closes the server's end. It passes stdin to its background job
/// as descriptor 3, because such a job otherwise has none.
const MORTAL: &str = r#"exec 3<&0; cat <&3 > "$2" & cat "$1"; echo last words >&2; exit 7"#;

/// A script whose child never reads stdin. Both hold the pipe to the test for as long as they live.
const DEAF: &str = r#"exec 3> "$2" 4< "$1"; sleep 60 & echo started >&3; wait"#;

async fn deaf(script: &str) -> Relay {
    let mut relay = Relay::running(&Home::new(), "", script).await;
    assert_eq!(relay.server.line().await, "started");
    relay
}

#[tokio::test]
async fn a_server_that_dies_fails_its_calls_and_passes_on_its_stderr_and_code() {
    let home = Home::new();
    let mut relay = Relay::running(&home, "", MORTAL).await;
    relay.up(call(1, "t", json!({}))).await;
    relay.up(call(2, "t", json!({}))).await;
    relay.server.write(br#"{"jsonrpc":"2.0","id":2,"result":{"cont"#).await;
    relay.server.close();

    let mut errors = [relay.client.message().await, relay.client.message().await];
    errors.sort_by_key(|error| error["id"].as_u64());
    assert_error(&errors[0], 1);
    assert_error(&errors[1], 2);
    let (status, log) = relay.exited().await;
    assert_eq!(status.code(), Some(7));
    assert_contains(&log, "last words\n");
    let decisions: Vec<_> =
        home.receipts("result").iter().map(|it| it["decision"].clone()).collect();
    assert_eq!(decisions, ["error", "error"]);
}

#[tokio::test]
async fn a_server_may_still_answer_after_the_client_has_closed_its_input() {
    let mut relay = Relay::running(&Home::new(), "", MORTAL).await;
    relay.up(call(1, "t", json!({}))).await;
    relay.client.close();
    assert!(relay.server.is_closed().await);

    relay.server.send(response(1, said(&prose(200)))).await;
    relay.server.close();
    assert_contains(page(&relay.client.message().await["result"]), "[weir:");
    assert_eq!(relay.exited().await.0.code(), Some(7));
}

#[tokio::test]
async fn a_command_that_cannot_start_is_named() {
    let run = Home::new().run("mcp -- ./no-such-server").await;
    assert_ne!(run.code, 0);
    assert_eq!(run.stdout, "");
    assert_contains(&run.stderr, "no-such-server");
}

#[tokio::test]
async fn no_process_is_left_however_weir_ends() {
    let ends = async |script: &str, end: fn(&mut Relay)| {
        let mut relay = deaf(script).await;
        end(&mut relay);
        assert!(relay.server.is_closed().await);
        assert!(relay.client.is_closed().await);
    };
    let stubborn = format!("trap '' TERM; {DEAF}");
    // `timeout` moves to a process group of its own.
    let apart = format!(r#"exec timeout 60 sh -c '{DEAF}' server "$@""#);
    // The cases run concurrently, because each may wait out a grace period.
    tokio::join!(
        ends(DEAF, |relay| relay.client.close()),
        ends(DEAF, |relay| terminate(&relay.child)),
        ends(DEAF, |relay| relay.child.start_kill().unwrap()),
        ends(&apart, |relay| terminate(&relay.child)),
        ends(&stubborn, |relay| terminate(&relay.child)),
        ends(&stubborn, |relay| relay.child.start_kill().unwrap()),
    );
}

#[tokio::test]
async fn a_server_that_exits_takes_its_children_along() {
    let mut relay = deaf(&DEAF.replace("wait", "read -r call; exit 3")).await;
    relay.client.send(call(1, "t", json!({}))).await;

    assert_error(&relay.client.message().await, 1);
    assert!(relay.server.is_closed().await);
    assert_eq!(relay.exited().await.0.code(), Some(3));
}
