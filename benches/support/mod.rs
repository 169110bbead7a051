//! What the benchmarks of the binary share.

use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::Child;
use std::{env, thread};

use anyhow::{Context, Result};
use serde_json::Value;

/// The binary to measure, which is `WEIR` or else this build's, and then any `WEIR_BASELINE`.
pub(crate) fn binaries() -> Vec<PathBuf> {
    let measured = env::var_os("WEIR").unwrap_or_else(|| env!("CARGO_BIN_EXE_weir").into());
    [measured].into_iter().chain(env::var_os("WEIR_BASELINE")).map(PathBuf::from).collect()
}

/// Reads a server's JSON log until it names the agents' address, and discards the rest of the log.
pub(crate) fn address_of(server: &mut Child) -> Result<String> {
    let mut log = BufReader::new(server.stderr.take().context("no pipe")?);
    let lines = log.by_ref().lines().map_while(Result::ok);
    let mut events = lines.filter_map(|line| line.parse::<Value>().ok());
    let ready = events.find(|event| event["message"] == "listening").context("Weir exited")?;
    thread::spawn(move || io::copy(&mut log, &mut io::sink()));
    Ok(ready["listen"].as_str().context("no address")?.to_owned())
}
