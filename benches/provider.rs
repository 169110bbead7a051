//! Resends a long conversation through the real binary, and fails if that costs it too much CPU.
//!
//! The measure is the user and system time of all Weir's threads, so it leaves out the client, the
//! provider and any waiting.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const MIB: usize = 1024 * 1024;
const RESULTS: usize = 100;
/// The kernel reports CPU time in hundredths of a second, so one request is too short to measure.
const REQUESTS: u32 = 500;
const LIMIT_MS: f64 = 5.0;

fn main() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this benchmark reads /proc, so it needs Linux");
    let mut highest = 0.0_f64;
    for oversized in [0, 10] {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut server = Command::new(env!("CARGO_BIN_EXE_weir"))
            .args(["serve", "--kind", "provider", "--upstream", &provider()?])
            .args(["--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"])
            .env_clear()
            .env("WEIR_STATE_DIR", home.path())
            .env("WEIR_LOG_FORMAT", "json")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let outcome = measure(&mut server, oversized);
        server.kill()?;
        server.wait()?;
        let ms = outcome?;
        println!("1 MiB, {RESULTS} results seen before, {oversized:>2} cut  {ms:.2} ms of CPU");
        highest = highest.max(ms);
    }
    ensure!(highest <= LIMIT_MS, "{highest:.2} ms a request is over {LIMIT_MS} ms");
    Ok(())
}

/// The mean cost of a request, in milliseconds.
fn measure(server: &mut Child, oversized: usize) -> Result<f64> {
    let address = address_of(server)?;
    let body = conversation(oversized);
    let request = format!(
        "POST /v1/messages HTTP/1.1\r\nhost: {address}\r\nweir-session: bench\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut connection = BufReader::new(TcpStream::connect(&address)?);
    connection.get_ref().set_nodelay(true)?;
    let mut send = || -> Result<()> {
        connection.get_mut().write_all(request.as_bytes())?;
        let reply: Value = serde_json::from_slice(&read_body(&mut connection)?)?;
        ensure!(reply["pages"] == oversized, "expected {oversized} pages, and got {reply}");
        Ok(())
    };

    send()?;
    let before = cpu_ms(server.id())?;
    (0..REQUESTS).try_for_each(|_| send())?;
    Ok((cpu_ms(server.id())? - before) / f64::from(REQUESTS))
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

fn address_of(server: &mut Child) -> Result<String> {
    let mut log = BufReader::new(server.stderr.take().context("no pipe")?);
    let lines = log.by_ref().lines().map_while(Result::ok);
    let mut events = lines.filter_map(|line| line.parse::<Value>().ok());
    let ready = events.find(|event| event["message"] == "listening").context("Weir exited")?;
    thread::spawn(move || io::copy(&mut log, &mut io::sink()));
    Ok(ready["listen"].as_str().context("no address")?.to_owned())
}

fn cpu_ms(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(')').context("no process name")?.1.split_whitespace();
    let ticks: Result<f64, _> = fields.skip(11).take(2).map(str::parse::<f64>).sum();
    Ok(ticks? * 10.0)
}
