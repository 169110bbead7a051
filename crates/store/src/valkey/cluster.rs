//! Connects to a cluster, through any node that is still there.

use parking_lot::Mutex;
use redis::cluster::{ClusterClient, ClusterConnection};
use redis::{ConnectionAddr, ConnectionInfo, FromRedisValue, RedisResult, Value};

use super::connection::{Connection, TIMEOUT};

/// How often the client repeats a redirected command, and the most milliseconds that it waits to.
const RETRIES: u32 = 4;
const MAX_RETRY_WAIT: u64 = 250;

pub(super) struct Cluster {
    seeds: Vec<ConnectionInfo>,
    /// The nodes that the cluster last named. The URL may name only a node that has since died.
    known: Mutex<Vec<ConnectionInfo>>,
}

impl Cluster {
    pub(super) fn new(seeds: Vec<ConnectionInfo>) -> Self {
        Self { seeds, known: Mutex::default() }
    }

    pub(super) fn connect(&self) -> RedisResult<Connection> {
        let nodes = [&self.known.lock()[..], &self.seeds].concat();
        let client = ClusterClient::builder(nodes).connection_timeout(TIMEOUT);
        let client = client.retries(RETRIES).min_retry_wait(10).max_retry_wait(MAX_RETRY_WAIT);
        let mut cluster = client.response_timeout(TIMEOUT).build()?.get_connection()?;
        cluster.set_write_timeout(Some(TIMEOUT))?;
        let nodes = self.nodes(&mut cluster)?;
        *self.known.lock() = nodes;
        Ok(Connection::Cluster(Box::new(cluster)))
    }

    fn nodes(&self, cluster: &mut ClusterConnection) -> RedisResult<Vec<ConnectionInfo>> {
        // Each range has its first and last slot, and then its nodes, which start with a host and a port.
        let ranges: Vec<Vec<Value>> = redis::cmd("CLUSTER").arg("SLOTS").query(cluster)?;
        let address = |node: &Value| {
            let [host, port, ..] = node.as_sequence()? else { return None };
            let host = String::from_redis_value_ref(host).ok().filter(|it| it.len() > 1)?;
            Some((host, u16::from_redis_value_ref(port).ok()?))
        };
        let mut addresses: Vec<_> = ranges.iter().flatten().filter_map(address).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let seed = &self.seeds[0];
        let node = |(host, port)| {
            seed.clone().set_addr(match seed.addr() {
                ConnectionAddr::TcpTls { .. } => {
                    ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None }
                }
                _ => ConnectionAddr::Tcp(host, port),
            })
        };
        Ok(addresses.into_iter().map(node).collect())
    }
}
