//! A running `weir serve`.

use std::fmt::Debug;
use std::iter::Sum;
use std::str::FromStr;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::client::Call;
use super::{Client, Home, Reply, Run, within};

/// The process is killed when this is dropped.
pub(crate) struct Weir {
    /// Connected to the agents' listener.
    pub(crate) client: Client,
    pub(crate) ops: Client,
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    log: JoinHandle<String>,
    unread_log: mpsc::UnboundedReceiver<Value>,
    home: Home,
}

impl Weir {
    pub(crate) async fn start(home: &Home, command: &mut Command) -> Self {
        let mut child = command.env("WEIR_LOG_FORMAT", "json").spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();

        let ready = loop {
            let line = within("Weir to listen", log.next_line()).await.unwrap();
            let line = line.expect("Weir exited before it listened");
            eprintln!("{line}");
            match serde_json::from_str::<Value>(&line) {
                Ok(event) if event["message"] == "listening" => break event,
                _ => {}
            }
        };
        let (logged, unread_log) = mpsc::unbounded_channel();
        // An unread pipe would block Weir, and a failing test is easier to read with its log.
        let log = tokio::spawn(async move {
            let mut kept = String::new();
            while let Ok(Some(line)) = log.next_line().await {
                eprintln!("{line}");
                kept.extend([&line, "\n"]);
                logged.send(line.parse().unwrap_or_default()).ok();
            }
            kept
        });

        let client = |key: &str| Client::new(ready[key].as_str().unwrap().parse().unwrap());
        let (client, ops) = (client("listen"), client("ops_listen"));
        Self { client, ops, child, stdout, log, unread_log, home: home.clone() }
    }

    pub(crate) fn call(&self, path: &str) -> Call {
        self.client.call(path)
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.call(path).send().await
    }

    /// `first` and every page after it, each checked against the cap.
    pub(crate) async fn pages_from(&self, first: Reply) -> Vec<Reply> {
        let mut pages = vec![first];
        while let Some(next) = pages[pages.len() - 1].find_header("weir-next") {
            assert!(pages.len() < 1000, "paging does not end");
            pages.push(self.get(next).await);
        }
        pages.iter().for_each(Reply::assert_page);
        pages
    }

    /// The sum of the series called `name` that have all these labels.
    pub(crate) async fn metric(&self, name: &str, labels: &[(&str, &str)]) -> u64 {
        self.metric_as(name, labels).await
    }

    pub(crate) async fn metric_as<T>(&self, name: &str, labels: &[(&str, &str)]) -> T
    where
        T: FromStr<Err: Debug> + Sum,
    {
        let metrics = self.ops.call("/metrics").send().await;
        let samples = metrics.text().lines().filter_map(|line| line.rsplit_once(' '));
        samples
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| {
                labels.iter().all(|(key, value)| series.contains(&format!("{key}=\"{value}\"")))
            })
            .map(|(_, value)| value.parse::<T>().unwrap())
            .sum()
    }

    /// The next receipt of one kind of event, from a Weir started with `--receipts -`.
    pub(crate) async fn next_receipt(&mut self, event: &str) -> Value {
        loop {
            let line = within("a receipt", self.stdout.next_line()).await.unwrap().unwrap();
            let receipt: Value = serde_json::from_str(&line).unwrap();
            if receipt["event"] == event {
                return receipt;
            }
        }
    }

    /// The next event in Weir's log whose message starts with `start`.
    pub(crate) async fn logged(&mut self, start: &str) -> Value {
        loop {
            let event = within(start, self.unread_log.recv()).await.expect("the log ended");
            if event["message"].as_str().is_some_and(|message| message.starts_with(start)) {
                return event;
            }
        }
    }

    /// A request for `/admin/mode` with the generated token.
    pub(crate) fn admin(&self) -> Call {
        let bearer = format!("Bearer {}", self.home.read("state/admin.token").trim());
        self.ops.call("/admin/mode").header("authorization", &bearer)
    }

    /// Runs `weir mode` against this server.
    pub(crate) async fn mode(&self, arguments: &str) -> Run {
        self.home.run(&format!("mode --ops-url http://{} {arguments}", self.ops.address)).await
    }

    /// Changes the mode, and returns what is then in force.
    pub(crate) async fn set_mode(&self, mode: &str) -> Value {
        self.mode(&format!("{mode} --reason testing --json")).await.success().parse().unwrap()
    }

    pub(crate) fn hang_up(&self) {
        signal(&self.child, Signal::HUP);
    }

    /// Ends Weir with SIGKILL, so that it writes nothing more.
    pub(crate) async fn kill(mut self) {
        self.child.kill().await.unwrap();
    }

    pub(crate) fn terminate(&self) {
        terminate(&self.child);
    }

    /// Waits for a clean exit, and returns the home's `result` receipts.
    pub(crate) async fn exited(mut self) -> Vec<Value> {
        let status = within("Weir to exit", self.child.wait()).await.unwrap();
        assert_eq!(status.code(), Some(0));
        self.home.receipts("result")
    }

    /// Stops Weir, and returns all that it logged after it began to listen.
    pub(crate) async fn stop_for_log(self) -> String {
        self.terminate();
        within("Weir's log to end", self.log).await.unwrap()
    }

    pub(crate) async fn stop(self) -> Vec<Value> {
        self.terminate();
        self.exited().await
    }
}

pub(crate) fn terminate(child: &Child) {
    signal(child, Signal::TERM);
}

fn signal(child: &Child, signal: Signal) {
    let pid = Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap();
    kill_process(pid, signal).unwrap();
}
