//! Real servers on loopback: one alone, a cluster of three, or one behind a sentinel.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
    _dir: TempDir,
}

impl Server {
    /// Another test may take a port between finding it and starting the server.
    pub(crate) fn start() -> Self {
        (0..5).find_map(|_| Self::on_port(free_port())).expect("the server starts")
    }

    pub(crate) fn on_port(port: u16) -> Option<Self> {
        Self::spawn(port, "save ''", &[])
    }

    /// Three primaries with a third of the slots each, once all of them take writes.
    pub(crate) fn cluster() -> Vec<Self> {
        let node = || {
            let bus = free_port().to_string();
            let config = format!("save ''\ncluster-enabled yes\ncluster-port {bus}");
            Some((Self::spawn(free_port(), &config, &[])?, bus))
        };
        let nodes = [(); 3].map(|()| (0..5).find_map(|_| node()).expect("the node starts"));
        for (index, (node, _)) in nodes.iter().enumerate() {
            let [first, last] =
                [index * 16384 / 3, (index + 1) * 16384 / 3 - 1].map(|it| it.to_string());
            node.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", &first, &last]);
            node.command::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]);
            for (earlier, bus) in &nodes[..index] {
                node.command::<()>(&[
                    "CLUSTER",
                    "MEET",
                    "127.0.0.1",
                    &earlier.port.to_string(),
                    bus,
                ]);
            }
        }
        // A node announces nothing when it has learnt of all the slots.
        let deadline = Instant::now() + Duration::from_mins(1);
        for (node, _) in &nodes {
            while !node.command::<String>(&["CLUSTER", "INFO"]).contains("cluster_state:ok") {
                assert!(Instant::now() < deadline, "the cluster did not form");
                thread::sleep(Duration::from_millis(20));
            }
        }
        nodes.map(|(node, _)| node).into()
    }

    /// A sentinel that knows this server as `main`.
    pub(crate) fn sentinel(&self) -> Self {
        let config = format!("sentinel monitor main 127.0.0.1 {} 1", self.port);
        (0..5).find_map(|_| Self::spawn(free_port(), &config, &["--sentinel"])).expect("it starts")
    }

    /// `STORE_SERVER` names a program to run in place of `redis-server`.
    fn spawn(port: u16, config: &str, flags: &[&str]) -> Option<Self> {
        let dir = TempDir::new().unwrap();
        fs::write(dir.path().join("conf"), format!("bind 127.0.0.1\nport {port}\n{config}\n"))
            .unwrap();
        let mut command =
            Command::new(env::var("STORE_SERVER").unwrap_or("redis-server".to_owned()));
        command.current_dir(&dir).arg("conf").args(flags).stdout(Stdio::piped());
        let process = command.spawn().expect("the server's program is on PATH");
        let mut server = Self { process, port, _dir: dir };
        let mut log = BufReader::new(server.process.stdout.as_mut()?).lines().map_while(Result::ok);
        let is_ready =
            log.any(|line| line.contains("Ready to accept") || line.contains("+monitor"));
        is_ready.then_some(server)
    }

    pub(crate) fn command<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        let client = redis::Client::open(("127.0.0.1", self.port)).unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut client.get_connection().unwrap()).unwrap()
    }

    pub(crate) fn keys(&self, pattern: &str) -> Vec<String> {
        self.command(&["KEYS", pattern])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
