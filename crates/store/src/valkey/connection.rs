//! A connection to a server or to a cluster, which sends many commands in one round trip.

use std::time::Duration;

use redis::cluster::{ClusterConnection, cluster_pipe};
use redis::{Client, Cmd, ConnectionLike, RedisError, RedisResult, Value};

use super::script::Command;

/// The wait for a connection, and for each read and write.
pub(super) const TIMEOUT: Duration = Duration::from_secs(2);

pub(super) enum Connection {
    Server(Box<redis::Connection>),
    Cluster(Box<ClusterConnection>),
}

impl Connection {
    pub(super) fn to_server(client: &Client) -> RedisResult<Self> {
        let connection = client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(Self::Server(Box::new(connection)))
    }

    pub(super) fn is_alive(&mut self) -> bool {
        match self {
            Self::Server(server) => server.check_connection(),
            Self::Cluster(cluster) => cluster.check_connection(),
        }
    }

    /// The replies to `commands`, of which those on one slot run in order.
    ///
    /// If a server lacks a script or redirects a command, all are sent again, because the client keeps
    /// no other reply from a pipeline that has an error. So commands that go together must be safe to
    /// repeat. After any other failure nothing is sent again, since it may have run.
    pub(super) fn send(&mut self, commands: &[Command]) -> RedisResult<Vec<Value>> {
        let mut replies = self.pipeline(commands.iter().map(|command| command.cmd.clone()));
        if has_code(&replies, &["NOSCRIPT"]) {
            replies = self.pipeline(commands.iter().map(Command::with_source));
        }
        match self {
            // The client follows a redirect only for a command that is sent alone.
            Self::Cluster(cluster) if has_code(&replies, &["MOVED", "ASK", "TRYAGAIN"]) => {
                commands.iter().map(|command| command.with_source().query(&mut **cluster)).collect()
            }
            _ => replies,
        }
    }

    /// Of the errors in the replies, this returns only the first.
    fn pipeline(&mut self, cmds: impl Iterator<Item = Cmd>) -> RedisResult<Vec<Value>> {
        let replies = match self {
            Self::Server(server) => {
                cmds.fold(&mut redis::pipe(), |it, cmd| it.add_command(cmd)).query(&mut **server)
            }
            Self::Cluster(cluster) => {
                cmds.fold(&mut cluster_pipe(), |it, cmd| it.add_command(cmd)).query(cluster)
            }
        };
        replies.map_err(|error| match error.clone().into_server_errors().as_deref() {
            Some([(_, first), ..]) => RedisError::from(first.clone()),
            _ => error,
        })
    }
}

fn has_code(replies: &RedisResult<Vec<Value>>, codes: &[&str]) -> bool {
    replies.as_ref().err().and_then(RedisError::code).is_some_and(|code| codes.contains(&code))
}
