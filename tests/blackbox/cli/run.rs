//! `weir run`, with a shell as the agent. The test sends the requests that the agent's SDK would.

use http::Uri;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::support::pages::{content, token};
use crate::support::samples::prose;
use crate::support::{
    Call, Client, Home, MESSAGES, Provider, Run, assert_contains, assert_includes, history, usage,
    within,
};

/// A shell that prints its base URL, and then runs each line of its input. A signal may interrupt
/// one `read`.
struct Agent {
    weir: Child,
    output: Lines<BufReader<ChildStdout>>,
    base_url: Uri,
}

impl Agent {
    async fn start(home: &Home, flags: &str, provider: &Provider) -> Self {
        let url = &provider.upstream.url;
        let mut command = home.command(&format!("run --upstream {url} {flags} -- sh -c"));
        let script = r#"echo "$ANTHROPIC_BASE_URL"; while read -r line || read -r line; do eval "$line"; done"#;
        command.arg(script).env("PATH", "/usr/bin:/bin").env("WEIR_LOG", "info");
        let mut weir = command.process_group(0).spawn().unwrap();
        let output = BufReader::new(weir.stdout.take().unwrap()).lines();
        let mut agent = Self { weir, output, base_url: Uri::default() };
        agent.base_url = agent.next_line().await.parse().unwrap();
        agent
    }

    fn call(&self) -> Call {
        let address = self.base_url.authority().unwrap().as_str().parse().unwrap();
        Client::new(address).call(&format!("{}{MESSAGES}", self.base_url.path()))
    }

    async fn next_line(&mut self) -> String {
        within("a line from the agent", self.output.next_line()).await.unwrap().unwrap()
    }

    /// Runs a line of shell, and returns the first line that it prints.
    async fn ask(&mut self, line: &str) -> String {
        let input = self.weir.stdin.as_mut().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).await.unwrap();
        self.next_line().await
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.weir.id().unwrap().try_into().unwrap()).unwrap()
    }

    /// Weir's exit code. Weir must have left standard error to the agent.
    async fn ended(mut self) -> Option<i32> {
        let _open_input = self.weir.stdin.take();
        let output = within("weir run to end", self.weir.wait_with_output()).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        output.status.code()
    }
}

#[tokio::test]
async fn the_agent_is_metered_and_reads_on_from_any_directory() {
    let (home, provider, text) = (Home::new(), Provider::start().await, prose(2000));
    let mut agent = Agent::start(&home, "--state-dir elsewhere", &provider).await;

    let page = provider.reads(agent.call().answered(usage(700)), "t", &text).await;
    assert_contains(&page, "Showing an overview");
    assert_eq!(provider.upstream.seen()[0].target, MESSAGES);
    let read = format!("cd /; weir read {} --lines 7-7 | head -n 1", token(&page));
    assert_eq!(agent.ask(&read).await, text.lines().nth(6).unwrap());

    let session = agent.ask("echo $WEIR_SESSION; exit 7").await;
    assert_eq!(agent.ended().await, Some(7));
    let shown = home.run(&format!("session show {session} --json --state-dir elsewhere")).await;
    assert_includes(&shown.success().parse().unwrap(), &json!({"tokens": 700, "requests": 1}));
    assert_contains(&home.read("elsewhere/run.log"), "draining");
}

#[tokio::test]
async fn two_runs_share_a_state_directory_and_keep_their_own_sessions_and_policies() {
    let (home, provider, text) = (Home::new(), Provider::start().await, prose(2000));
    let mut first = Agent::start(&home, "--session a/b --policy policy.json", &provider).await;
    let page = provider.reads(first.call(), "t", &text).await;
    let mut second = Agent::start(&home, "", &provider).await;
    provider.reads(second.call(), "t", &prose(3000)).await;

    let next = first.ask(&format!("weir read {} | head -n 1; exit", token(&page))).await;
    assert!(text[content(&page).len()..].starts_with(&next), "{next}");
    let other = second.ask("echo $WEIR_SESSION; exit").await;
    assert_eq!((first.ended().await, second.ended().await), (Some(0), Some(0)));
    let sessions: Vec<_> = home.receipts("usage").iter().map(|it| it["session"].clone()).collect();
    assert!(sessions.contains(&json!("a/b")) && sessions.contains(&json!(other)), "{sessions:?}");
}

#[tokio::test]
async fn ctrl_c_reaches_the_agent_and_leaves_the_route_open() {
    let provider = Provider::start().await;
    let home = Home::new();
    let mut agent = Agent::start(&home, "", &provider).await;
    agent.ask("trap 'echo interrupted' INT; echo ready").await;

    kill_process_group(agent.pid(), Signal::INT).unwrap();
    let mut lines = [agent.ask("echo alive").await, agent.next_line().await];
    lines.sort();
    assert_eq!(lines, ["alive", "interrupted"]);
    provider.receives(agent.call().post(history("t", &[]))).await;
    agent.ask("echo bye; exit").await;
    assert_eq!(agent.ended().await, Some(0));
}

#[tokio::test]
async fn a_request_to_end_is_passed_on() {
    let (home, provider) = (Home::new(), Provider::start().await);
    for (signal, code) in [(Signal::TERM, 143), (Signal::HUP, 129)] {
        let agent = Agent::start(&home, "", &provider).await;
        provider.receives(agent.call().post(history("t", &[]))).await;
        kill_process(agent.pid(), signal).unwrap();
        assert_eq!(agent.ended().await, Some(code));
    }
}

#[tokio::test]
async fn a_fault_is_named_before_the_agent_starts() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let run = format!("run --upstream {}", provider.upstream.url);
    for (line, code, cause) in [
        (format!("{run} -- no-such-agent"), 127, "cannot run no-such-agent"),
        (format!("{run} --policy missing.yaml -- echo ran"), 2, "missing.yaml"),
        (format!("{run} --state-dir policy.json/x -- echo ran"), 1, "policy.json/x"),
        ("run --upstream localhost:1 -- echo ran".to_owned(), 2, "cannot use --upstream"),
    ] {
        assert_contains(&home.run(&line).await.failure(code), cause);
    }

    let mut command = home.command("run -- echo ran");
    let error = Run::of(command.env("ANTHROPIC_BASE_URL", "http://me:key@localhost"), "").await;
    let error = error.failure(2);
    assert!(error.contains("cannot use ANTHROPIC_BASE_URL") && !error.contains("key@"), "{error}");
}
