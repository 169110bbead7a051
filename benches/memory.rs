//! Cuts and pages 256 MiB results through the real binary, and fails if it holds them in memory.
//!
//! The measure is Linux's `RssAnon`. It leaves out mapped files, which the kernel can drop at will.

#[path = "support/rss.rs"]
mod rss;
#[path = "../crates/cut/tests/overview/samples.rs"]
mod samples;
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{io, thread};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::value::RawValue;

use crate::rss::watch;

const MIB: usize = 1024 * 1024;
const RESULT_BYTES: usize = 256 * MIB;
const LIMIT_KIB: u32 = 64 * 1024;

/// Pages this large keep the number of `weir read` processes in the hundreds.
const POLICY: &str = "
kind: fak/tool-result-budget
version: 1.0.0
name: memory
mode: enforce
default:
  initial: {bytes: 1MiB, items: 100000}
  continuation: {bytes: 1GiB, items: 100000000, pages: 10000}
";

#[derive(Clone, Copy, Debug)]
enum Sample {
    Log,
    Json,
}

impl Sample {
    fn entry(self, n: usize) -> String {
        match self {
            Self::Log => format!("2030-01-01T00:00:00Z INFO worker {} finished job {n}\n", n % 16),
            Self::Json => format!(r#"{{"id":{n},"state":"open","labels":["a","b"]}}"#),
        }
    }

    /// Writes a result of `RESULT_BYTES` to `path`, and returns the number of its entries.
    fn write(self, path: &Path) -> Result<usize> {
        let [open, separator, close] = match self {
            Self::Log => ["", "", ""],
            Self::Json => ["[", ",", "]"],
        };
        let mut file = BufWriter::new(File::create(path)?);
        let (mut count, mut size) = (0, 0);
        while size < RESULT_BYTES {
            let entry = self.entry(count);
            write!(file, "{}{entry}", if count == 0 { open } else { separator })?;
            (count, size) = (count + 1, size + entry.len() + separator.len());
        }
        write!(file, "{close}")?;
        file.flush()?;
        Ok(count)
    }

    fn entries(self, page: &str) -> Result<Vec<&str>> {
        let mut entries: Vec<_> = match self {
            Self::Log => page.split_inclusive('\n').filter(|line| *line != "\n").collect(),
            Self::Json => {
                let items: Vec<&RawValue> = serde_json::from_str(page)?;
                items.into_iter().map(RawValue::get).collect()
            }
        };
        entries.pop().context("a page has no notice")?;
        Ok(entries)
    }

    /// Pages from the first entry to the last, and checks each entry on the way. `fetch` is
    /// given the token of the page before.
    fn page_through(
        self,
        count: usize,
        mut fetch: impl FnMut(Option<&str>) -> Result<String>,
    ) -> Result<()> {
        let mut page = fetch(None)?;
        let mut seen = 0;
        loop {
            ensure!(page.len() <= MIB, "a page has {} bytes", page.len());
            // If the first page is not a prefix of the result, paging starts again from the top.
            if seen > 0 || !page.contains("pages from the start") {
                for entry in self.entries(&page)? {
                    ensure!(entry == self.entry(seen), "entry {seen} is {entry:?}");
                    seen += 1;
                }
            }
            if seen == count {
                return Ok(());
            }
            page = fetch(Some(token_of(&page)?))?;
        }
    }
}

fn main() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "this benchmark reads /proc, so it needs Linux");
    let (binaries, mut highest) = (support::binaries(), 0);
    for sample in [Sample::Log, Sample::Json] {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let home = home.path();
        fs::write(home.join("policy.yaml"), POLICY)?;
        let count = sample.write(&home.join("result"))?;

        for seam in ["serve", "cut"] {
            let started = Instant::now();
            let run = if seam == "serve" { through_serve } else { through_cut };
            let peak = run(&binaries[0], home, sample, count)?;
            let (name, seconds) = (format!("{sample:?}"), started.elapsed().as_secs_f64());
            println!("weir {seam:<5}  256 MiB {name:<4}  peak {peak:>6} KiB  {seconds:>5.1} s");
            if let Some(baseline) = binaries.get(1) {
                let ratio = f64::from(peak) / f64::from(run(baseline, home, sample, count)?);
                println!("  Peak: {ratio:.3} times the baseline's");
            }
            highest = highest.max(peak);
        }
    }
    for sample in samples::SAMPLES {
        let [cut, outline, sql] = overview_peaks(&binaries[0], sample)?;
        println!(
            "overview  256 MiB {:<15} peak {cut:>6} KiB, outline {outline:>6}, sql {sql:>6}",
            sample.name
        );
        highest = highest.max(cut).max(outline).max(sql);
    }
    ensure!(highest < LIMIT_KIB, "the peak of {highest} KiB is not under {LIMIT_KIB} KiB");
    Ok(())
}

fn through_serve(binary: &Path, home: &Path, sample: Sample, count: usize) -> Result<u32> {
    let state_dir = tempfile::tempdir_in(home)?;
    let weir = |arguments: &[&str]| command(binary, home, state_dir.path(), arguments);
    let upstream = serve_once(File::open(home.join("result"))?)?;
    let mut command = weir(&["serve", "--policy", "policy.yaml", "--upstream", &upstream]);
    command.args(["--listen", "127.0.0.1:0", "--ops-listen", "127.0.0.1:0"]);
    let mut server = command.env("WEIR_LOG_FORMAT", "json").stderr(Stdio::piped()).spawn()?;

    let outcome = watch(server.id(), || {
        let address = support::address_of(&mut server)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = Client::builder(TokioExecutor::new()).build_http::<Empty<Bytes>>();
        sample.page_through(count, |token| {
            let path = token.map(|token| format!("_weir/continue/{token}")).unwrap_or_default();
            runtime.block_on(async {
                let response = client.get(format!("http://{address}/{path}").parse()?).await?;
                ensure!(response.status() == 200, "Weir answered {}", response.status());
                Ok(String::from_utf8(response.collect().await?.to_bytes().into())?)
            })
        })
    });
    server.kill()?;
    server.wait()?;
    outcome
}

fn through_cut(binary: &Path, home: &Path, sample: Sample, count: usize) -> Result<u32> {
    let state_dir = tempfile::tempdir_in(home)?;
    let weir = |arguments: &[&str]| command(binary, home, state_dir.path(), arguments);
    let mut highest = 0;
    sample.page_through(count, |token| {
        let mut command = match token {
            Some(token) => weir(&["read", token]),
            None => weir(&["cut", "--policy", "policy.yaml"]),
        };
        let (page, peak) = run(&mut command, home)?;
        highest = highest.max(peak);
        Ok(page)
    })?;
    Ok(highest)
}

/// The peaks of making an overview, and of two queries that read all of its result.
fn overview_peaks(binary: &Path, sample: &samples::Sample) -> Result<[u32; 3]> {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let home = home.path();
    let mut file = BufWriter::new(File::create(home.join("result"))?);
    sample.write(RESULT_BYTES, &mut file)?;
    file.flush()?;
    let weir =
        |arguments: &[&str]| run(&mut command(binary, home, &home.join("state"), arguments), home);
    let (page, cut) = weir(&["cut", "--view", "overview", "--about", samples::ABOUT])?;
    let token = token_of(&page)?;
    let (_, outline) = weir(&["read", token, "--outline"])?;
    let (_, sql) = weir(&["read", token, "--sql", "SELECT count(*) FROM lines"])?;
    Ok([cut, outline, sql])
}

/// Runs `command` on the result in `home`, and returns its output and its peak.
fn run(command: &mut Command, home: &Path) -> Result<(String, u32)> {
    let input = File::open(home.join("result"))?;
    let mut child = command.stdin(input).stdout(Stdio::piped()).spawn()?;
    let mut stdout = child.stdout.take().context("no pipe")?;
    let mut page = String::new();
    let peak = watch(child.id(), || Ok(stdout.read_to_string(&mut page).map(drop)?))?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((page, peak))
}

fn token_of(page: &str) -> Result<&str> {
    let token = &page[page.rfind("w1_").context("a page has no token")?..];
    Ok(token.split([' ', '"', ']']).next().unwrap_or(token))
}

fn command(binary: &Path, home: &Path, state_dir: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(binary);
    command.args(arguments).current_dir(home).env_clear().env("WEIR_STATE_DIR", state_dir);
    command
}

/// A tool that answers one request with `result`. Returns its URL.
fn serve_once(mut result: File) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || -> io::Result<u64> {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", result.metadata()?.len())?;
        io::copy(&mut result, &mut stream)
    });
    Ok(url)
}
