//! Binds the two ports, serves them, and drains.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_events::Event;
use weir_pipeline::{Blocking, Pipeline, threads};
use weir_transport::listener::{Listener, ListenerLimits};

use crate::config::{Config, Limits};
use crate::error::StartError;
use crate::live::LiveRouter;
use crate::ops::{self, OpsRouter};
use crate::reload::Reloader;

/// How often expired results are dropped when nothing else is stored.
const MAINTENANCE_INTERVAL: Duration = Duration::from_mins(1);

/// How soon a sub-agent that has gone silent is seen to have timed out.
const TIMEOUT_INTERVAL: Duration = Duration::from_millis(250);

/// How often Weir looks at its files, and at the mode that other processes may set.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// How often the receipts of commands are counted between scrapes, so that none is rotated away unread.
const FOLLOW_INTERVAL: Duration = Duration::from_secs(5);

/// How long the turns that a shutdown cuts short have to record their usage and free their slots.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(3);

/// A proxy whose ports are open.
#[derive(Debug)]
pub struct Server {
    live: Arc<LiveRouter>,
    reloading: Option<(Reloader, Arc<Notify>)>,
    agents: Listener,
    operators: Listener,
}

impl Server {
    /// Prepares every route, and only then opens the ports.
    pub async fn bind(config: Config, pipeline: Pipeline) -> Result<Self, StartError> {
        let bind = |address, flag| {
            Listener::bind(address).map_err(|cause| StartError::Listen { address, flag, cause })
        };
        threads::run(move |io| {
            let live = Arc::new(LiveRouter::new(io, &config, pipeline)?);
            let agents = bind(config.listen, "--listen")?;
            let operators = bind(config.ops_listen, "--ops-listen")?;
            if let Err(error) = ops::admin_key(io, &live) {
                tracing::error!(%error, "cannot make the admin token");
            }
            Ok(Self { live, reloading: None, agents, operators })
        })
        .await
    }

    /// Has the server reload whenever the files change, or `requested` is notified.
    #[must_use]
    pub fn reloading(self, reloader: Reloader, requested: Arc<Notify>) -> Self {
        Self { reloading: Some((reloader, requested)), ..self }
    }

    pub fn address(&self) -> SocketAddr {
        self.agents.address()
    }

    /// Where metrics and health checks are served.
    pub fn ops_address(&self) -> SocketAddr {
        self.operators.address()
    }

    /// Serves until `shutdown`, then lets the requests in flight finish. The ops port stays open
    /// through the drain, and reports it.
    pub async fn run(self, shutdown: impl Future<Output = ()>) {
        let Self { live, reloading, agents, operators } = self;
        let app = live.current().app.clone();
        let (tasks, stopped) = (app.pipeline.tasks(), CancellationToken::new());
        app.pipeline.gate().events().record(Event::Start);

        let Limits { connections, header_timeout, send_timeout, .. } = app.limits;
        let limits = ListenerLimits { connections, header_timeout, send_timeout };
        let ops = Arc::new(OpsRouter(Arc::clone(&live)));
        tokio::spawn(operators.serve(ops, limits, stopped.clone(), TaskTracker::new()));
        tasks.spawn(agents.serve(live.clone(), limits, app.draining.clone(), tasks.clone()));

        tokio::select! {
            () = shutdown => {}
            () = every(MAINTENANCE_INTERVAL, &live, maintain) => {}
            () = every(POLL_INTERVAL, &live, follow_store) => {}
            () = follow_commands(&app.pipeline) => {}
            () = time_out_agents(&app.pipeline) => {}
            () = poll_files(reloading, &live) => {}
        }
        app.draining.cancel();
        tracing::info!("draining");
        tasks.close();
        let drain_timeout = live.current().app.limits.drain_timeout;
        if tokio::time::timeout(drain_timeout, tasks.wait()).await.is_err() {
            tracing::warn!(left = tasks.len(), "limits.drain_timeout passed with work in flight");
            app.drain_expired.cancel();
            let turns = app.pipeline.turns();
            turns.close();
            if tokio::time::timeout(SETTLE_TIMEOUT, turns.wait()).await.is_err() {
                tracing::error!(
                    left = turns.len(),
                    "the store is too slow to settle the last turns"
                );
            }
        }
        stopped.cancel();
        app.pipeline.gate().events().flush();
    }
}

async fn every(interval: Duration, live: &Arc<LiveRouter>, work: fn(&LiveRouter, Blocking)) {
    loop {
        tokio::time::sleep(interval).await;
        let live = Arc::clone(live);
        threads::run(move |io| work(&live, io)).await;
    }
}

fn maintain(live: &LiveRouter, io: Blocking) {
    if let Err(error) = live.control().maintain(io) {
        tracing::error!(%error, "the store is failing");
    }
    live.control().check_store(io);
    while !live.current().app.draining.is_cancelled() && live.control().sweep(io) {}
}

fn follow_store(live: &LiveRouter, io: Blocking) {
    live.follow_mode(io);
    live.control().check_store_if_recovered(io);
}

async fn follow_commands(pipeline: &Pipeline) {
    loop {
        while pipeline.run(|pipeline, _| pipeline.gate().events().follow_commands()).await {}
        tokio::time::sleep(FOLLOW_INTERVAL).await;
    }
}

async fn time_out_agents(pipeline: &Pipeline) {
    loop {
        tokio::time::sleep(TIMEOUT_INTERVAL).await;
        let pipeline = pipeline.latest();
        if pipeline.gate().policy().delegation().is_some() {
            pipeline.run(|pipeline, io| pipeline.gate().sessions(io).time_out_agents()).await;
        }
    }
}

async fn poll_files(reloading: Option<(Reloader, Arc<Notify>)>, live: &Arc<LiveRouter>) {
    let Some((mut reloader, requested)) = reloading else { return std::future::pending().await };
    loop {
        let is_requested = tokio::time::timeout(POLL_INTERVAL, requested.notified()).await.is_ok();
        let live = Arc::clone(live);
        reloader = threads::run(move |io| {
            reloader.poll(io, &live, is_requested);
            reloader
        })
        .await;
    }
}
