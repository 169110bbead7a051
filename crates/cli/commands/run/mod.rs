//! `weir run`: an agent behind a provider route of its own.

mod environment;
mod process;
mod traffic;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::sync::oneshot;
use weir_pipeline::{Blocking, Pipeline};
use weir_runtimes::{Agent, Launch, Proxy, Route, Runtime};
use weir_server::Server;
use weir_server::config::{Config, Kind};
use weir_settings::{display_path, printable};

use self::traffic::Traffic;
use crate::exit::Failure;
use crate::proxy::ProxyArgs;
use crate::remote::segment;
use crate::settings::CommonArgs;
use crate::{allocator, builtin, executor, extractor, installation, logging};

/// The file in the state directory that takes the log, since the terminal is the agent's.
const LOG_FILE: &str = "run.log";

/// How long the requests that an agent has left behind may take to be accounted for.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// The proxy needs threads of its own, because the main thread waits for the agent.
const WORKERS: Option<NonZeroUsize> = NonZeroUsize::new(2);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The provider's base URL [default: the one that the agent would have used]
    #[arg(long, value_name = "URL")]
    upstream: Option<String>,
    /// The session's id [default: the one that the agent sends, or else a new one]
    #[arg(long, env = "WEIR_SESSION", value_name = "ID")]
    session: Option<String>,
    /// claude, codex, opencode, gemini or any program that uses a provider's SDK, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT")]
    command: Vec<OsString>,
    #[command(flatten)]
    proxy: ProxyArgs,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<ExitCode, Failure> {
    let Args { upstream, session, mut command, proxy, common } = args;
    allocator::tune();
    let agent = Agent { program: command.remove(0), args: command, host: installation::host()? };
    let runtime = agent.runtime();
    let route = runtime.map_or("run", Runtime::name);
    let mut launch = Launch::new(agent, upstream.as_deref()).map_err(Failure::usage)?;
    let mut config = config(route, launch.routes())?;
    proxy.or_env().apply(&mut config)?;

    let default_policy = Some(builtin::default_for(runtime));
    let common = CommonArgs { default_policy, ..common }.merged_with(&mut config);
    let mut settings = common.settings(format!("run {route} {}", common.policy_location()))?;
    settings.config.extractor = extractor::find(Some(&config))?;
    let state_dir = std::path::absolute(settings.state_dir.path())?;
    let log = settings.state_dir.prepare(LOG_FILE)?;
    logging::start_in(&log).with_context(|| format!("cannot write {}", display_path(&log)))?;
    let pipeline = Pipeline::new(settings, None, io);
    // Without a store, the route would refuse every request that has a tool's result.
    pipeline.control().maintain(io)?;
    let traffic = Arc::new(Traffic::default());
    pipeline.gate().events().add_sink(traffic.clone());

    let executor = executor::with_workers(WORKERS)?;
    let server = executor.block_on(Server::bind(config, pipeline))?;
    let session = session.filter(|id| !id.is_empty());
    let session = session.or_else(|| (!launch.names_its_session()).then(|| new_session(route)));
    let in_session = session.as_deref().map(|id| format!("/_weir/s/{}", segment(id)));
    let url = format!("http://{}{}", server.address(), in_session.unwrap_or_default());
    let mut command = launch.command(Proxy { url: &url, state_dir: &state_dir })?;
    environment::share(&mut command, &common, session.as_deref());
    for warning in launch.warnings() {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }

    let (running, ended) = oneshot::channel::<()>();
    let serving = executor.spawn(server.run(async { _ = ended.await }));
    let code = process::run(&mut command);
    drop(running);
    executor.block_on(serving)?;
    executor.shutdown_timeout(DRAIN_TIMEOUT);
    if code.is_ok() && io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "weir: {}", traffic.summary());
    }
    code
}

/// The default config on free loopback ports, with each of `routes` under one `name`.
fn config(name: &str, routes: &[Route]) -> Result<Config, Failure> {
    let free_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    let mut config =
        Config { listen: free_port, ops_listen: free_port, ..Config::without_routes()? };
    config.limits.drain_timeout = DRAIN_TIMEOUT;
    for Route { prefix, upstream, setting, .. } in routes {
        let single = Config::single(upstream, Kind::Provider)
            .with_context(|| format!("cannot use {}", printable(setting)));
        let mut route = single.map_err(Failure::usage)?.routes.remove(0);
        (route.name, route.prefix) = (name.to_owned(), prefix.clone());
        config.routes.push(route);
    }
    Ok(config)
}

fn new_session(route: &str) -> String {
    format!("{route}-{:08x}", rand::random::<u32>())
}
