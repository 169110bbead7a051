//! Resends a long conversation through the real binary, and fails if that costs it too much CPU.
//!
//! The measure is the user and system time of all Weir's threads, so it leaves out the client, the
//! provider and any waiting. A baseline binary, if one is named, takes its turn in every round.

mod support;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

const MIB: usize = 1024 * 1024;
const RESULTS: usize = 100;
/// The kernel reports CPU time in hundredths of a second, so one request is too short to measure.
const REQUESTS: u32 = 500;
const ROUNDS: usize = 5;
const LIMIT_MS: f64 = 5.0;

fn main() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this benchmark reads /proc, so it needs Linux");
    let mut highest = 0.0_f64;
    for oversized in [0, 10] {
        let binaries = support::binaries();
        let servers = binaries.iter().map(|binary| Server::start(binary));
        let servers = servers.collect::<Result<Vec<_>>>()?;
        let mut rounds = Vec::new();
        for round in 0..ROUNDS {
            // Every other round runs backwards, so that neither binary always runs first.
            let mut turns: Vec<_> = servers.iter().enumerate().collect();
            if round % 2 == 1 {
                turns.reverse();
            }
            let mut costs = vec![0.0; turns.len()];
            for (index, server) in turns {
                costs[index] = measure(server, oversized)?;
            }
            rounds.push(costs);
        }
        let ms = median(rounds.iter().map(|costs| costs[0]));
        println!("1 MiB, {RESULTS} results seen before, {oversized:>2} cut  {ms:.2} ms of CPU");
        if servers.len() > 1 {
            let ratio = median(rounds.iter().map(|costs| costs[0] / costs[1]));
            println!("  CPU: {ratio:.3} times the baseline's");
        }
        highest = highest.max(ms);
    }
    ensure!(highest <= LIMIT_MS, "{highest:.2} ms a request is over {LIMIT_MS} ms");
    Ok(())
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// A `weir serve` in front of a mock provider. Dropping it ends the process.
struct Server {
    process: Child,
    address: String,
    _state_dir: TempDir,
}

impl Server {
    fn start(binary: &Path) -> Result<Self> {
        let state_dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut process = Command::new(binary)
            .args(["serve", "--kind", "provider", "--upstream", &provider()?])
            .args(["--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"])
            .env_clear()
            .env("WEIR_STATE_DIR", state_dir.path())
            .env("WEIR_LOG_FORMAT", "json")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let address = support::address_of(&mut process)?;
        Ok(Self { process, address, _state_dir: state_dir })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Err(error) = self.process.kill().and_then(|()| self.process.wait()) {
            eprintln!("Weir did not stop: {error}");
        }
    }
}

/// The mean cost of a request, in milliseconds.
fn measure(server: &Server, oversized: usize) -> Result<f64> {
    let address = &server.address;
    let body = conversation(oversized);
    let request = format!(
        "POST /v1/messages HTTP/1.1\r\nhost: {address}\r\nweir-session: bench\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut connection = BufReader::new(TcpStream::connect(address)?);
    connection.get_ref().set_nodelay(true)?;
    let mut send = || -> Result<()> {
        connection.get_mut().write_all(request.as_bytes())?;
        let reply: Value = serde_json::from_slice(&read_body(&mut connection)?)?;
        ensure!(reply["pages"] == oversized, "expected {oversized} pages, and got {reply}");
        Ok(())
    };

    send()?;
    let before = cpu_ms(server.process.id())?;
    (0..REQUESTS).try_for_each(|_| send())?;
    Ok((cpu_ms(server.process.id())? - before) / f64::from(REQUESTS))
}

/// Shell results of 1 MiB in all, of which the first `oversized` are over the policy's cap.
fn conversation(oversized: usize) -> String {
    const LARGE: usize = 64 * 1024;
    let small = (MIB - oversized * LARGE) / (RESULTS - oversized);
    let mut messages = vec![json!({"role": "user", "content": "Find the fault."})];
    for n in 0..RESULTS {
        let mut output = String::new();
        while output.len() < if n < oversized { LARGE } else { small } {
            let job = output.len();
            output.extend([format!("2030-01-01T00:00:00Z INFO worker {n} ran \"job {job}\"\n")]);
        }
        let id = format!("toolu_{n}");
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make"}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "user", "content": [result]}));
    }
    let tools = json!([{"name": "Bash", "input_schema": {"type": "object"}}]);
    json!({"model": "claude-haiku-4-5", "max_tokens": 1024, "tools": tools, "messages": messages})
        .to_string()
}

/// A provider that answers each request with the number of pages in it. Returns its URL.
fn provider() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            thread::spawn(move || answer(stream));
        }
    });
    Ok(url)
}

fn answer(stream: TcpStream) -> Result<()> {
    let mut connection = BufReader::new(stream);
    loop {
        let pages = String::from_utf8(read_body(&mut connection)?)?.matches("[weir:").count();
        let usage = json!({"input_tokens": 1000, "output_tokens": 10});
        let body = json!({"type": "message", "usage": usage, "pages": pages}).to_string();
        let response = format!(
            "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        connection.get_mut().write_all(response.as_bytes())?;
    }
}

fn read_body(connection: &mut BufReader<TcpStream>) -> Result<Vec<u8>> {
    let lines = connection.by_ref().lines().map_while(io::Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.context("a message has no length")?.parse()?];
    connection.read_exact(&mut body)?;
    Ok(body)
}

fn cpu_ms(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(')').context("no process name")?.1.split_whitespace();
    let ticks: Result<f64, _> = fields.skip(11).take(2).map(str::parse::<f64>).sum();
    Ok(ticks? * 10.0)
}
