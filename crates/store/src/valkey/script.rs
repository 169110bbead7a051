//! Commands, and the scripts in `lua/` that some of them run.

use redis::{Cmd, ToRedisArgs};

/// The script `lua/NAME.lua`, after `lua/common.lua` and any other files that it needs.
macro_rules! script {
    ($($name:literal),+) => {{
        static SCRIPT: std::sync::LazyLock<$crate::valkey::script::Script> =
            std::sync::LazyLock::new(|| {
                $crate::valkey::script::Script::new(concat!(
                    include_str!("lua/common.lua"),
                    $(include_str!(concat!("lua/", $name, ".lua"))),+
                ))
            });
        &*SCRIPT
    }};
}
pub(super) use script;

pub(super) struct Script {
    source: &'static str,
    hash: String,
}

pub(super) struct Command {
    pub(super) cmd: Cmd,
    /// The source of the script that `cmd` names by its hash.
    source: Option<&'static str>,
}

impl Script {
    pub(super) fn new(source: &'static str) -> Self {
        Self { source, hash: redis::Script::new(source).get_hash().to_owned() }
    }

    /// `keys` are all the keys that the script touches.
    pub(super) fn call(&self, keys: impl ToRedisArgs, args: impl ToRedisArgs) -> Command {
        let (keys, mut cmd) = (keys.to_redis_args(), redis::cmd("EVALSHA"));
        cmd.arg(&self.hash).arg(keys.len()).arg(keys).arg(args);
        Command { cmd, source: Some(self.source) }
    }
}

impl Command {
    pub(super) fn new(name: &str, args: impl ToRedisArgs) -> Self {
        let mut cmd = redis::cmd(name);
        cmd.arg(args);
        Self { cmd, source: None }
    }

    /// The command for a server that may not know its script. Loading the script on every node, as the
    /// client would, fails while any node is down.
    pub(super) fn with_source(&self) -> Cmd {
        let Some(source) = self.source else { return self.cmd.clone() };
        let mut cmd = redis::cmd("EVAL");
        cmd.arg(source);
        for arg in self.cmd.args_iter().skip(2) {
            if let redis::Arg::Simple(bytes) = arg {
                cmd.arg(bytes);
            }
        }
        cmd
    }
}
