//! Commands that are looked at, signalled or killed before they end. Each waits on its input.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdin, Command};

use super::{ERROR, exec, home_with_log, into_file};
use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{CAP, Home, assert_contains, terminate, within};

struct Running {
    child: Child,
    input: Option<ChildStdin>,
    seen: Vec<u8>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { input: child.stdin.take(), child, seen: Vec::new() }
    }

    /// All of the output so far, once it has `text`.
    async fn shows(&mut self, text: &str) -> String {
        while !String::from_utf8_lossy(&self.seen).contains(text) {
            let read = self.child.stdout.as_mut().unwrap().read_buf(&mut self.seen);
            assert_ne!(within(text, read).await.unwrap(), 0, "the output ended without {text:?}");
        }
        String::from_utf8_lossy(&self.seen).into_owned()
    }

    async fn exit(&mut self) -> ExitStatus {
        within("Weir to exit", self.child.wait()).await.unwrap()
    }

    /// All of the output, once every process has closed it.
    async fn output(&mut self) -> String {
        let rest = self.child.stdout.as_mut().unwrap().read_to_end(&mut self.seen);
        within("the output to end", rest).await.unwrap();
        String::from_utf8_lossy(&self.seen).into_owned()
    }
}

/// The file that a notice names.
fn named_file(output: &str) -> &str {
    let (_, rest) = output.rsplit_once(" in /").unwrap();
    &output[output.len() - rest.len() - 1..][..=rest.find(']').unwrap()]
}

#[tokio::test]
async fn a_prompt_is_shown_at_once_and_only_once() {
    let home = Home::new();
    let mut running = Running::start(&mut exec(&home, "printf 'Go on? '; cat; echo done"));
    running.shows("Go on? ").await;
    running.input = None;
    assert_eq!(running.output().await, "Go on? done\n");
}

#[tokio::test]
async fn a_large_output_shows_its_ends_and_then_its_page_within_one_cap() {
    let home = home_with_log();
    let mut running = Running::start(&mut exec(&home, "cat big.log; cat; exit 3"));
    let preview = running.shows(".log]").await;
    assert_contains(&preview, "last line\n[weir: The command is still running");
    let file = named_file(&preview);
    assert_eq!(home.read(file), home.read("big.log"));

    running.input = None;
    let output = running.output().await;
    assert_eq!(running.exit().await.code(), Some(3));
    assert!(output.len() <= CAP && !home.path(file).exists());
    assert_contains(&output, ERROR);
    assert_eq!(home.receipts("result")[0]["delivered"]["bytes"], output.len());
}

#[tokio::test]
async fn an_exempt_command_shows_its_output_and_no_notice() {
    let exemption =
        json!({"tool": "exec", "reason": "audit", "owner": "ops", "expires": "2999-01-01"});
    let home = Home::with_policy(json!({"exemptions": [exemption]}));
    home.write("notes", format!("{}last line\n", prose(900)));
    let mut running = Running::start(&mut exec(&home, "cat notes; cat"));
    running.shows("last line").await;
    running.input = None;
    assert_eq!(running.output().await, home.read("notes"));
}

#[tokio::test]
async fn a_file_is_rewritten_so_that_the_page_stands_alone() {
    let home = home_with_log();
    // The command ends when it sees Weir's preview of its own output.
    let script = "cat big.log; until grep -q 'still running' out; do :; done";
    let mut running = Running::start(into_file(&home, &mut exec(&home, script)));
    assert!(running.exit().await.success());
    let page = home.read("out");
    assert_eq!((page.matches("[weir:").count(), page.contains('\0')), (1, false), "{page}");
    assert_contains(&page, ERROR);
}

#[tokio::test]
async fn a_terminated_command_leaves_a_page_and_its_signal() {
    let home = home_with_log();
    let mut running = Running::start(&mut exec(&home, "cat big.log; exec cat"));
    running.shows("last line").await;
    terminate(&running.child);
    assert_eq!(running.exit().await.signal(), Some(15));
    let output = running.output().await;
    let read = home.run(&format!("read {} --search E0308", token(&output))).await;
    assert_contains(&read.success(), ERROR);
    assert_eq!(home.receipts("result")[0]["decision"], "cut");
}

#[tokio::test]
async fn a_command_may_trap_a_signal() {
    let script = "trap 'echo caught; exit 9' TERM; exec 3<&0; cat <&3 >out 2>&1 & echo ready; wait";
    let home = Home::new();
    let mut running = Running::start(&mut exec(&home, script));
    running.shows("ready").await;
    terminate(&running.child);
    assert_eq!(running.exit().await.code(), Some(9));
    assert_eq!(running.output().await, "ready\ncaught\n");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn killing_weir_kills_the_command_and_loses_no_output() {
    use tokio::io::AsyncWriteExt;

    let home = home_with_log();
    let mut running = Running::start(&mut exec(&home, "cat big.log; exec cat > /dev/null"));
    let preview = running.shows(".log]").await;
    running.child.kill().await.unwrap();
    // The command's input breaks only when the command is gone.
    let input = running.input.as_mut().unwrap();
    within("the command to die", async { while input.write_all(b"x").await.is_ok() {} }).await;
    assert_eq!(home.read(named_file(&preview)), home.read("big.log"));
}

#[tokio::test]
async fn a_process_in_the_background_outlives_weir_and_stays_within_the_cap() {
    let home = home_with_log();
    let script = "exec 3<&0; { cat <&3; echo late; cat big.log && touch lived; } & echo early";
    let mut running = Running::start(&mut exec(&home, script));
    assert!(running.exit().await.success());
    running.input = None;
    let output = running.output().await;
    assert!(output.starts_with("early\nlate\n") && output.len() <= CAP);
    assert!(home.path("lived").exists());
    assert!(home.read(named_file(&output)).ends_with("last line\n"));
}

#[tokio::test]
async fn a_reader_that_leaves_ends_the_command() {
    let home = Home::new();
    let mut running = Running::start(&mut exec(&home, "echo ready; cat; exec yes"));
    running.shows("ready").await;
    (running.child.stdout, running.input) = (None, None);
    assert_eq!(running.exit().await.signal(), Some(13));
}
