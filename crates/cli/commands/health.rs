//! `weir health`: a probe for an image that has no HTTP client.

use std::time::Duration;

use anyhow::anyhow;
use bytes::Bytes;
use weir_settings::printable;

use crate::exit::Failure;
use crate::output::print;
use crate::remote::{OpsUrl, send};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Ask whether it can store results, and not only whether it runs
    #[arg(long)]
    ready: bool,
    #[command(flatten)]
    ops: OpsUrl,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let request = http::Request::get(args.ops.join(if args.ready { "readyz" } else { "healthz" }));
    let response = send(&args.ops.url, request.body(Bytes::new()), OpsUrl::HINT, TIMEOUT)?;
    // On the agents' port, the answer is an upstream's or says that there is no such route.
    if response.headers().contains_key("weir-policy") {
        let url = printable(&args.ops.url);
        return Err(
            anyhow!("{url} is the agents' port; give --ops-url that of `ops_listen`").into()
        );
    }
    let status_line = String::from_utf8_lossy(response.body());
    let status_line = printable(status_line.lines().next().unwrap_or_default());
    if response.status().is_success() {
        print(status_line)
    } else {
        Err(anyhow!("{}: {status_line}", response.status()).into())
    }
}
