//! `weir demo`: the real proxy in front of a sample tool.

mod tool;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use anyhow::Context;
use bytes::Bytes;
use weir_gate::Gate;
use weir_pipeline::{Blocking, Pipeline};
use weir_server::Server;
use weir_server::config::{Config, Kind};
use weir_transport::client::{Proxy, fetch};

use crate::executor;
use crate::exit::Failure;
use crate::output::{outln, print};
use crate::remote::TIMEOUT;
use crate::settings::CommonArgs;

const POLICY: &str = include_str!("policy.yaml");

const NEXT_STEPS: &str = "
Next, `weir init claude` (or codex, opencode or gemini) wires Weir into a coding agent, and
`weir serve --upstream URL` puts it in front of a tool of your own.";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Leave the tool and the proxy running, to try by hand
    #[arg(long)]
    keep: bool,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let state = tempfile::tempdir().context("cannot make a temporary state directory")?;
    let policy = state.path().join("policy.yaml");
    std::fs::write(&policy, POLICY)?;
    let common = CommonArgs {
        policy: Some(policy),
        state_dir: Some(state.path().into()),
        ..CommonArgs::default()
    };

    let pipeline = Pipeline::new(common.settings("demo".to_owned())?, None, io);

    executor::current_thread()?.block_on(async {
        let termination = executor::termination()?;
        let tool = format!("http://{}", tool::start()?);
        let mut config = Config::single(&tool, Kind::Http)?;
        config.listen = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        config.ops_listen = config.listen;

        let server = Server::bind(config, pipeline.clone()).await?;
        let demo = Demo {
            tool,
            proxy: format!("http://{}", server.address()),
            ops: format!("http://{}", server.ops_address()),
        };
        tokio::spawn(server.run(std::future::pending()));

        demo.show(pipeline.gate(), state.path()).await?;
        if args.keep {
            demo.print_examples().await?;
            termination.await;
        } else {
            print(NEXT_STEPS)?;
        }
        Ok(())
    })
}

/// The base URLs of the sample tool, the proxy and the ops port.
struct Demo {
    tool: String,
    proxy: String,
    ops: String,
}

impl Demo {
    async fn show(&self, gate: &Gate, state: &Path) -> Result<(), Failure> {
        let direct = get(&self.tool, "/issues").await?;
        outln!(
            "1. A sample tool answers GET /issues with {} bytes. The policy:\n",
            direct.body().len()
        )?;
        print(POLICY)?;

        let first = get(&self.proxy, "/issues").await?;
        step("2. The same call through Weir", &first)?;
        step(
            "3. The next page, from the store",
            &get(&self.proxy, header(&first, "weir-next")?).await?,
        )?;

        gate.events().flush();
        let receipts = std::fs::read_to_string(state.join("receipts.jsonl"))?;
        let id = header(&first, "weir-receipt")?;
        let receipt =
            receipts.lines().find(|line| line.contains(id)).context("the call left no receipt")?;
        outln!("4. The receipt for the first page:\n\n{receipt}\n")?;

        print("5. Some of the metrics:\n")?;
        let metrics = get(&self.ops, "/metrics").await?;
        let prefixes =
            ["weir_results", "weir_requested_bytes", "weir_delivered_bytes", "weir_continuations"];
        metrics
            .body()
            .lines()
            .filter(|line| prefixes.iter().any(|name| line.starts_with(name)))
            .try_for_each(print)
    }

    async fn print_examples(&self) -> Result<(), Failure> {
        let Self { proxy, ops, .. } = self;
        let log = get(proxy, "/build.log").await?;
        let next = header(&log, "weir-next")?;
        outln!(
            "\nWeir is still up. Press Ctrl-C to stop it, or try:\n\n\
             curl -i {proxy}/issues\n\
             curl {proxy}/build.log\n\
             curl {proxy}{next}\n\
             curl '{proxy}{next}?lines=1700-1710'\n\
             curl {ops}/metrics"
        )
    }
}

fn step(title: &str, response: &http::Response<String>) -> Result<(), Failure> {
    let (decision, body) = (header(response, "weir-decision")?, response.body());
    outln!("{title} ({} bytes, Weir-Decision: {decision}):\n\n{body}\n", body.len())
}

async fn get(base: &str, path: &str) -> anyhow::Result<http::Response<String>> {
    let request = http::Request::get(format!("{base}{path}")).body(Bytes::new())?;
    let response = fetch(request, &Proxy::default(), TIMEOUT).await?;
    anyhow::ensure!(response.status().is_success(), "GET {path} answered {}", response.status());
    Ok(response.map(|body| String::from_utf8_lossy(&body).into_owned()))
}

fn header<'a>(response: &'a http::Response<String>, name: &str) -> anyhow::Result<&'a str> {
    Ok(response
        .headers()
        .get(name)
        .with_context(|| format!("the response has no {name}"))?
        .to_str()?)
}
