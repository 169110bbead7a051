//! `weir serve`: the proxy.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::anyhow;
use weir_gate::{Destination, Gate};
use weir_server::config::{Config, Kind, parse_address};
use weir_server::{Server, StartError};

use crate::exit::Failure;
use crate::runtime;
use crate::settings::{Shared, located, read_secret};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The routes and limits, as YAML or JSON [env: WEIR_CONFIG]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["upstream", "kind", "announce"])]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    config: Option<PathBuf>,
    /// Serve one route, at /, to this URL [env: WEIR_UPSTREAM]
    #[arg(long, value_name = "URL")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    upstream: Option<String>,
    /// What that upstream speaks: http, mcp or provider [default: http]
    #[arg(long)]
    kind: Option<Kind>,
    /// With --kind mcp: in observe, list the tools as enforce does
    #[arg(long)]
    announce: bool,
    /// Where agents connect [default: 127.0.0.1:8410]
    #[arg(long, env = "WEIR_LISTEN", value_name = "ADDR", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Where metrics and health checks are served [default: 127.0.0.1:9410]
    #[arg(long, env = "WEIR_OPS_LISTEN", value_name = "ADDR", value_parser = parse_address)]
    ops_listen: Option<SocketAddr>,
    /// Threads that serve requests [default: one for each core]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    #[command(flatten)]
    shared: Shared,
}

pub(crate) fn run(mut args: Args) -> Result<(), Failure> {
    let (mut config, issuer) = args.routes()?;
    if args.announce {
        if args.kind != Some(Kind::Mcp) || args.config.is_some() {
            return Err(Failure::usage(anyhow!("--announce needs --upstream URL and --kind mcp")));
        }
        config.routes[0].announce = true;
    }
    args.shared.for_provider = args.kind == Some(Kind::Provider) && args.config.is_none();
    config.listen = args.listen.unwrap_or(config.listen);
    config.ops_listen = args.ops_listen.unwrap_or(config.ops_listen);
    config.check_exposure().map_err(Failure::usage)?;

    let mut settings =
        args.shared.or_config(&config).settings(issuer, &config.limits, Destination::Stdout)?;
    settings.secret = config.secret_file.as_deref().map(read_secret).transpose()?;
    settings.models = std::mem::take(&mut config.models);
    let gate = Gate::new(settings);

    runtime::with_workers(args.workers)?.block_on(async {
        let termination = runtime::termination()?;
        let server = Server::bind(config, gate.clone()).await.map_err(|error| match error {
            StartError::Tls(_) => Failure::usage(error),
            StartError::Listen { .. } | StartError::Secret(_) => error.into(),
        })?;
        if let Err(error) = gate.tend() {
            tracing::error!(%error, "the store is failing, so cut results will have no continuation");
        }
        tracing::info!(
            listen = %server.address(),
            ops_listen = %server.ops_address(),
            mode = %gate.mode(),
            policy = gate.policy().name(),
            digest = %gate.policy().digest(),
            "listening"
        );
        server.run(termination).await;
        Ok(())
    })
}

impl Args {
    /// The config, and a name for this deployment that outlives a restart.
    fn routes(&mut self) -> Result<(Config, String), Failure> {
        // clap cannot let one of two exclusive flags beat the other's variable.
        if self.config.is_none() && self.upstream.is_none() {
            let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
            self.config = variable("WEIR_CONFIG").map(PathBuf::from);
            self.upstream = variable("WEIR_UPSTREAM");
        }
        let (config, name) = match (&self.config, &self.upstream) {
            (Some(path), None) => (Config::load(path), located(path)),
            (None, Some(url)) => (Config::single(url, self.kind.unwrap_or_default()), url.clone()),
            _ => {
                return Err(Failure::usage(anyhow!("name either --config FILE or --upstream URL")));
            }
        };
        Ok((config.map_err(Failure::usage)?, format!("serve {name}")))
    }
}
