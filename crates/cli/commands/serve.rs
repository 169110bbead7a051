//! `weir serve`: the proxy.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::anyhow;
use weir_events::{Destination, Follower};
use weir_gate::GateConfig;
use weir_pipeline::{Blocking, Pipeline};
use weir_server::config::{Config, Kind, parse_address};
use weir_server::{Loader, Reloader, Server, Setup, StartError};

use crate::capture::CaptureArgs;
use crate::exit::Failure;
use crate::files::absolute_path;
use crate::proxy::ProxyArgs;
use crate::settings::CommonArgs;
use crate::view::ViewArgs;
use crate::{allocator, executor, extractor};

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
    /// Add the metrics of hooks, `weir mcp` and other commands that use this state directory
    #[arg(long, env = "WEIR_COMMAND_METRICS", value_parser = clap::builder::BoolishValueParser::new())]
    command_metrics: bool,
    /// Threads that serve requests [default: one for each core]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    #[command(flatten)]
    proxy: ProxyArgs,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    capture: CaptureArgs,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, mut args: Args) -> Result<(), Failure> {
    allocator::tune();
    args.read_env();
    let (Setup { config, gate }, common) = args.setup()?;
    let (capture, workers, follows) = (args.capture.clone(), args.workers, args.command_metrics);
    let reloader = Reloader::new(args, &config);
    config.check_exposure().map_err(Failure::usage)?;
    common.verify(&gate.policy)?;
    if gate.policy.has_extraction() && gate.extractor.is_none() {
        tracing::warn!(
            "the policy has `extraction`, but `ask` is not offered; set `extractor` or WEIR_EXTRACTOR_URL"
        );
    }
    let settings = common.settings_with(gate, &config.limits, Destination::Stdout)?;
    let receipts = follows.then(|| Destination::file_in(&settings.state_dir));
    let follower = receipts.transpose().map_err(Failure::usage)?.map(Follower::new);

    let pipeline = Pipeline::new(settings, capture.open()?, io);
    pipeline.gate().events().serve_metrics(follower);
    match pipeline.control().maintain(io) {
        Err(error) if error.is_permanent() => return Err(Failure::usage(error)),
        Err(error) => {
            tracing::error!(%error, "the store is failing, so cut results will have no continuation");
        }
        Ok(()) => {}
    }
    pipeline.control().check_store(io);
    executor::raise_file_limit();

    executor::with_workers(workers)?.block_on(async {
        let termination = executor::termination()?;
        let server = Server::bind(config, pipeline.clone()).await.map_err(|error| match error {
            StartError::Tls(_) => Failure::usage(error),
            StartError::Listen { .. } | StartError::Secret(_) => error.into(),
        })?;
        let server = server.reloading(reloader, executor::sighups()?);
        let gate = pipeline.gate();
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

impl Loader for Args {
    fn load(&self) -> Result<Setup, String> {
        self.setup().map(|(setup, _)| setup).map_err(|failure| failure.message())
    }
}

impl Args {
    fn read_env(&mut self) {
        // clap cannot let one of two exclusive flags beat the other's variable.
        if self.config.is_none() && self.upstream.is_none() {
            let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
            self.config = variable("WEIR_CONFIG").map(PathBuf::from);
            self.upstream = variable("WEIR_UPSTREAM");
        }
        let is_for_agents = self.kind == Some(Kind::Provider) && self.config.is_none();
        self.common.default_policy = is_for_agents.then_some("coding-agent");
    }

    /// Loads the config and the policy. Also returns the common flags, merged with the config.
    fn setup(&self) -> Result<(Setup, CommonArgs), Failure> {
        let (mut config, issuer) = self.routes()?;
        if self.announce {
            if self.kind != Some(Kind::Mcp) || self.config.is_some() {
                return Err(Failure::usage(anyhow!(
                    "--announce needs --upstream URL and --kind mcp"
                )));
            }
            config.routes[0].announce = true;
        }
        self.proxy.apply(&mut config)?;
        config.listen = self.listen.unwrap_or(config.listen);
        config.ops_listen = self.ops_listen.unwrap_or(config.ops_listen);
        let common = self.common.merged_with(&mut config);
        let mut gate = GateConfig {
            mode: config.mode,
            query_timeout: config.limits.query_timeout,
            models: config.models.clone(),
            tool_costs: config.tool_costs.clone(),
            extractor: extractor::find(Some(&config))?,
            ..GateConfig::new(common.unverified_policy()?, issuer, config.limits.result_bytes)
        };
        self.view.apply(&mut gate);
        Ok((Setup { config, gate }, common))
    }

    /// The config, and a name for this deployment that outlives a restart.
    fn routes(&self) -> Result<(Config, String), Failure> {
        let (config, name) = match (&self.config, &self.upstream) {
            (Some(path), None) => (Config::load(path), absolute_path(path)),
            (None, Some(url)) => (Config::single(url, self.kind.unwrap_or_default()), url.clone()),
            _ => {
                return Err(Failure::usage(anyhow!("name either --config FILE or --upstream URL")));
            }
        };
        Ok((config.map_err(Failure::usage)?, format!("serve {name}")))
    }
}
