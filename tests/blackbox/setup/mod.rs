//! `weir init` and `weir doctor`.

mod doctor;
mod init;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::Value;
use tokio::process::Command;

use crate::support::{Home, Run};

const SETTINGS: &str = "a user/.claude/settings.json";

/// A user whose home has a space in its name, and whose PATH holds only `weir`.
struct User(Home);

impl User {
    fn new() -> Self {
        let user = Self(Home::new());
        for folder in ["a user/bin", "a user/.claude"] {
            fs::create_dir_all(user.0.path(folder)).unwrap();
        }
        symlink(env!("CARGO_BIN_EXE_weir"), user.binary()).unwrap();
        user
    }

    fn binary(&self) -> PathBuf {
        self.0.path("a user/bin/weir")
    }

    /// No variable of whoever runs the tests may lead to their real settings.
    fn isolate(&self, command: &mut Command) {
        command
            .env_clear()
            .env("HOME", self.0.path("a user"))
            .env("PATH", self.0.path("a user/bin"));
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.0.command(arguments);
        self.isolate(&mut command);
        command
    }

    async fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments), "").await
    }

    fn settings(&self) -> Value {
        serde_json::from_str(&self.0.read(SETTINGS)).unwrap()
    }
}
