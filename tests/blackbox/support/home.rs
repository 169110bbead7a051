//! A temporary directory with a policy and a state directory, in which commands run.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Weir, within};

/// The byte cap of a home's policy.
pub(crate) const CAP: usize = 4096;
/// The item cap of a home's policy.
pub(crate) const ITEMS: usize = 10;

#[derive(Clone)]
pub(crate) struct Home(Arc<TempDir>);

/// The exit code and output of a finished command.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Home {
    /// A home whose `policy.json` enforces [`CAP`] and [`ITEMS`], with an allowance that no test uses up.
    pub(crate) fn new() -> Self {
        Self::with_policy(json!({}))
    }

    pub(crate) fn with_policy(changes: Value) -> Self {
        let home = Self(Arc::new(TempDir::new().unwrap()));
        home.set_policy(changes);
        home
    }

    pub(crate) fn with_allowance(continuation: Value) -> Self {
        let mut changes = json!({"default": {}});
        changes["default"]["continuation"] = continuation;
        Self::with_policy(changes)
    }

    /// Writes the usual policy with `changes` merged into it.
    pub(crate) fn set_policy(&self, changes: Value) {
        let mut policy = json!({
            "kind": "fak/tool-result-budget",
            "version": "1.2.3",
            "name": "tests",
            "mode": "enforce",
            "default": {
                "initial": {"bytes": CAP, "items": ITEMS},
                "continuation": {"bytes": "64MiB", "items": 100_000, "pages": 10_000},
            },
        });
        merge(&mut policy, changes);
        self.write("policy.json", format!("{policy:#}"));
    }

    /// Writes `weir.json`, which uses this home's policy unless `changes` says otherwise.
    pub(crate) fn set_config(&self, changes: Value) {
        let mut config = json!({"policy": {"path": "policy.json"}});
        merge(&mut config, changes);
        self.write("weir.json", format!("{config:#}"));
    }

    pub(crate) async fn digest(&self) -> String {
        self.run("policy digest policy.json").await.success().trim_end().to_owned()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Whether any file in the state directory holds `text`.
    pub(crate) fn stores(&self, text: &str) -> bool {
        fn holds(path: PathBuf, text: &str) -> bool {
            match fs::read_dir(&path) {
                Ok(mut entries) => entries.any(|entry| holds(entry.unwrap().path(), text)),
                Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
            }
        }
        holds(self.path("state"), text)
    }

    /// The receipts of one kind of event. They are complete once their writer has exited.
    pub(crate) fn receipts(&self, event: &str) -> Vec<Value> {
        let lines = self.read("state/receipts.jsonl");
        let receipts = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        receipts.filter(|receipt| receipt["event"] == event).collect()
    }

    /// `weir` with these space-separated arguments, cut off from the settings of whoever runs the tests.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_weir"));
        command.args(arguments.split_whitespace());
        command
    }

    /// A program that runs in this home.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("WEIR_") || upper.ends_with("_PROXY") || upper == "RUST_LOG" {
                command.env_remove(name);
            }
        }
        command
            .current_dir(self.0.path())
            .env("HOME", self.0.path())
            .env("XDG_STATE_HOME", self.path("xdg"))
            .env("WEIR_STATE_DIR", self.path("state"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        command
    }

    pub(crate) async fn run(&self, arguments: &str) -> Run {
        self.pipe("", arguments).await
    }

    pub(crate) async fn pipe(&self, input: &str, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), input).await
    }

    /// Serves one upstream at `/`, under this home's policy.
    pub(crate) async fn proxy(&self, upstream: &str) -> Weir {
        self.serve(&format!("--policy policy.json --upstream {upstream}")).await
    }

    /// Serves one MCP server at `/`, under this home's policy.
    pub(crate) async fn proxy_mcp(&self, upstream: &str) -> Weir {
        self.proxy(&format!("{upstream} --kind mcp")).await
    }

    pub(crate) async fn proxy_with_limits(&self, upstream: &str, limits: Value) -> Weir {
        let routes = json!([{"name": "default", "upstream": upstream}]);
        self.serve_config(json!({"routes": routes, "limits": limits})).await
    }

    pub(crate) async fn serve_config(&self, config: Value) -> Weir {
        self.set_config(config);
        self.serve("--config weir.json").await
    }

    pub(crate) async fn serve(&self, arguments: &str) -> Weir {
        Weir::start(self, &mut self.serve_command(arguments)).await
    }

    /// `weir serve` on free ports.
    pub(crate) fn serve_command(&self, arguments: &str) -> Command {
        self.command(&format!("serve --listen 127.0.0.1:0 --ops-listen 127.0.0.1:0 {arguments}"))
    }
}

impl Run {
    pub(crate) async fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // A command that refuses to run exits without reading its input.
        let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
        let exit = within("a command to exit", child.wait_with_output());
        let output = tokio::join!(feed, exit).1.unwrap();
        Self {
            code: output.status.code().expect("no signal ended it"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.stdout
    }

    /// The standard error of a command that must have failed with `code`, and printed no result.
    #[track_caller]
    pub(crate) fn failure(self, code: i32) -> String {
        assert_eq!((self.code, self.stdout.as_str()), (code, ""), "{self:?}");
        self.stderr
    }
}

pub(super) fn merge(base: &mut Value, changes: Value) {
    match changes {
        Value::Object(members) => {
            for (key, value) in members {
                merge(&mut base[key], value);
            }
        }
        value => *base = value,
    }
}
