//! A running `weir mcp`, with the test as both its client and, over named pipes, its server.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::pages::{content, notice, token};
use super::rpc::{call, page, with};
use super::{Home, within};

/// A server that leaves every message to the test.
const ECHO: &str = r#"cat "$1" & cat > "$2""#;

/// Weir is killed when this is dropped.
pub(crate) struct Relay {
    pub(crate) client: End,
    pub(crate) server: End,
    pub(crate) child: Child,
    log: JoinHandle<String>,
    home: Home,
}

/// One side's pipes to and from Weir.
pub(crate) struct End {
    writer: Option<Sender>,
    reader: Lines<BufReader<Receiver>>,
}

impl Relay {
    pub(crate) async fn start(home: &Home) -> Self {
        Self::with_flags(home, "").await
    }

    pub(crate) async fn with_flags(home: &Home, flags: &str) -> Self {
        Self::running(home, flags, ECHO).await
    }

    pub(crate) async fn with_env(home: &Home, env: &[(&str, &str)]) -> Self {
        Self::spawn(home, "", env, ECHO).await
    }

    /// The server is a shell script that must open `$1`, from the test, and `$2`, to it.
    pub(crate) async fn running(home: &Home, flags: &str, script: &str) -> Self {
        Self::spawn(home, flags, &[], script).await
    }

    async fn spawn(home: &Home, flags: &str, env: &[(&str, &str)], script: &str) -> Self {
        static RELAYS: AtomicUsize = AtomicUsize::new(0);
        let number = RELAYS.fetch_add(1, Ordering::Relaxed);
        let pipes = ["from-test", "to-test"].map(|name| home.path(&format!("{name}-{number}")));
        assert!(Command::new("mkfifo").args(&pipes).status().await.unwrap().success());

        let mut command = home.command(&format!("mcp --policy policy.json {flags} -- sh -c"));
        command.envs(env.iter().copied());
        let mut child = command.args([script, "server"]).args(&pipes).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let log = tokio::spawn(async move {
            let mut log = String::new();
            while let Ok(Some(line)) = lines.next_line().await {
                eprintln!("{line}");
                log.extend([&line, "\n"]);
            }
            log
        });
        let client = End::new(
            Sender::from_owned_fd(child.stdin.take().unwrap().into_owned_fd().unwrap()).unwrap(),
            Receiver::from_owned_fd(child.stdout.take().unwrap().into_owned_fd().unwrap()).unwrap(),
        );

        // Opening a pipe blocks until its other end opens, and the runtime would wait for its own threads.
        let [from_test, to_test] = pipes;
        let (writer, reader) = (oneshot::channel(), oneshot::channel());
        thread::spawn(move || writer.0.send(OpenOptions::new().write(true).open(from_test)));
        thread::spawn(move || reader.0.send(fs::File::open(to_test)));
        let writer = within("the server to start", writer.1).await.unwrap().unwrap();
        let reader = within("the server to start", reader.1).await.unwrap().unwrap();
        let server =
            End::new(Sender::from_file(writer).unwrap(), Receiver::from_file(reader).unwrap());
        Self { client, server, child, log, home: home.clone() }
    }

    /// What the server gets when the client sends `message`.
    pub(crate) async fn up(&mut self, message: impl Display) -> String {
        tokio::join!(self.client.send(message), self.server.line()).1
    }

    /// What the client gets when the server sends `message`.
    pub(crate) async fn down(&mut self, message: impl Display) -> String {
        tokio::join!(self.server.send(message), self.client.line()).1
    }

    /// The request as the server got it, and the result as the client got it.
    pub(crate) async fn exchange(&mut self, request: &Value, result: Value) -> (Value, Value) {
        let seen: Value = serde_json::from_str(&self.up(request).await).unwrap();
        let reply = with(json!({"jsonrpc": "2.0", "id": seen["id"]}), "result", result);
        let reply: Value = serde_json::from_str(&self.down(reply).await).unwrap();
        assert_eq!(reply["id"], request["id"]);
        (seen, reply["result"].clone())
    }

    pub(crate) async fn ask(&mut self, request: Value, result: Value) -> Value {
        self.exchange(&request, result).await.1
    }

    /// What the client gets when `tool` returns `result`.
    pub(crate) async fn call(&mut self, tool: &str, result: Value) -> Value {
        self.ask(call(1, tool, json!({})), result).await
    }

    /// The result of a request that Weir must answer by itself.
    pub(crate) async fn ask_weir(&mut self, request: Value) -> Value {
        self.client.send(&request).await;
        let reply = self.client.message().await;
        assert_eq!(reply["id"], request["id"]);
        reply["result"].clone()
    }

    /// Calls `read_more` with the token in `page`.
    pub(crate) async fn read_more(&mut self, page: &str, query: Value) -> Value {
        self.ask_weir(call(2, "read_more", with(query, "token", token(page)))).await
    }

    /// A text page and every page after it, without their notices.
    pub(crate) async fn read_on(&mut self, first: &str) -> String {
        let (mut text, mut last) = (content(first).to_owned(), first.to_owned());
        while notice(&last).contains("Next page") {
            assert!(text.len() < 1 << 20, "paging does not end");
            page(&self.read_more(&last, json!({})).await).clone_into(&mut last);
            text += content(&last);
        }
        text
    }

    /// Weir's exit status and standard error.
    pub(crate) async fn exited(mut self) -> (ExitStatus, String) {
        let status = within("Weir to exit", self.child.wait()).await.unwrap();
        (status, within("the log to end", self.log).await.unwrap())
    }

    /// Hangs up, waits for a clean exit, and returns the home's `result` receipts.
    pub(crate) async fn stop(mut self) -> Vec<Value> {
        self.client.close();
        self.server.close();
        let home = self.home.clone();
        assert_eq!(self.exited().await.0.code(), Some(0));
        home.receipts("result")
    }
}

impl End {
    fn new(writer: Sender, reader: Receiver) -> Self {
        Self { writer: Some(writer), reader: BufReader::new(reader).lines() }
    }

    pub(crate) async fn write(&mut self, bytes: &[u8]) {
        within("Weir to read", self.writer.as_mut().unwrap().write_all(bytes)).await.unwrap();
    }

    pub(crate) async fn send(&mut self, message: impl Display) {
        self.write(format!("{message}\n").as_bytes()).await;
    }

    pub(crate) async fn line(&mut self) -> String {
        within("a message", self.reader.next_line()).await.unwrap().expect("the pipe closed")
    }

    pub(crate) async fn message(&mut self) -> Value {
        serde_json::from_str(&self.line().await).unwrap()
    }

    pub(crate) fn close(&mut self) {
        self.writer = None;
    }

    /// Whether every process closes the pipe to this end without writing anything more.
    pub(crate) async fn is_closed(&mut self) -> bool {
        within("the pipe to close", self.reader.next_line()).await.unwrap().is_none()
    }
}
