//! Binds the two listeners, serves them, and drains.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_gate::Gate;
use weir_store::StoreError;

use crate::client::TlsError;
use crate::config::Config;
use crate::dispatch::App;
use crate::{listener, off_thread, ops, webhooks};

/// How often expired results are dropped when nothing else is stored.
const UPKEEP_INTERVAL: Duration = Duration::from_mins(1);

/// How soon a sub-agent that has gone silent is seen to have timed out.
const CLOCK_INTERVAL: Duration = Duration::from_millis(250);

const WEBHOOK_SECRET: &str = "webhook.secret";

/// A proxy whose ports are open.
#[derive(Debug)]
pub struct Server {
    app: Arc<App>,
    agents: (TcpListener, SocketAddr),
    operators: (TcpListener, SocketAddr),
}

/// Why the proxy could not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// A route's certificates are unusable.
    #[error(transparent)]
    Tls(#[from] TlsError),
    /// The key that signs webhooks could not be made.
    #[error("cannot sign webhooks: {0}")]
    Secret(StoreError),
    /// A port could not be opened.
    #[error("cannot listen on {address}: {cause}; choose another address with {flag}")]
    Listen {
        /// Which one.
        address: SocketAddr,
        /// The flag that changes it.
        flag: &'static str,
        /// What the system said.
        cause: io::Error,
    },
}

impl Server {
    /// Prepares every route, and only then opens the ports.
    pub async fn bind(config: Config, gate: Arc<Gate>) -> Result<Self, StartError> {
        let (listen, ops_listen) = (config.listen, config.ops_listen);
        let hooks = config.webhooks.clone();
        let app = Arc::new(App::new(config, gate, TaskTracker::new())?);
        if let Some(hooks) = hooks {
            let key = hooks.secret.clone().map_or_else(
                || app.gate.generated_secret(WEBHOOK_SECRET),
                |key| Ok(key.as_bytes().to_vec()),
            );
            webhooks::start(&app, hooks, key.map_err(StartError::Secret)?.trim_ascii());
        }
        let agents = open(listen, "--listen").await?;
        let operators = open(ops_listen, "--ops-listen").await?;
        Ok(Self { app, agents, operators })
    }

    /// Where agents connect.
    pub fn address(&self) -> SocketAddr {
        self.agents.1
    }

    /// Where metrics and health checks are served.
    pub fn ops_address(&self) -> SocketAddr {
        self.operators.1
    }

    /// Serves until `shutdown`, then lets the requests in flight finish. The ops port stays open
    /// through the drain, and reports it.
    pub async fn run(self, shutdown: impl Future<Output = ()>) {
        let Self { app, agents, operators } = self;
        let (draining, stopped) = (app.draining.clone(), CancellationToken::new());
        app.gate.announce();

        let header_timeout = app.limits.header_timeout;
        let ops = ops::router(Arc::clone(&app.gate), draining.clone());
        tokio::spawn(listener::serve(
            operators.0,
            ops,
            header_timeout,
            stopped.clone(),
            TaskTracker::new(),
        ));
        let proxy = tower::service_fn({
            let app = Arc::clone(&app);
            move |request| {
                let app = Arc::clone(&app);
                async move { Ok::<_, Infallible>(app.handle(request).await) }
            }
        });
        app.tasks.spawn(listener::serve(
            agents.0,
            proxy,
            header_timeout,
            draining.clone(),
            app.tasks.clone(),
        ));

        tokio::select! {
            () = shutdown => {}
            () = tend_for_ever(&app.gate) => {}
            () = watch_clocks(&app.gate), if app.gate.policy().delegation().is_some() => {}
        }
        draining.cancel();
        tracing::info!("draining");
        app.tasks.close();
        if tokio::time::timeout(app.limits.drain_timeout, app.tasks.wait()).await.is_err() {
            tracing::warn!(
                left = app.tasks.len(),
                "limits.drain_timeout passed with work in flight"
            );
        }
        stopped.cancel();
        app.gate.flush();
    }
}

async fn open(
    address: SocketAddr,
    flag: &'static str,
) -> Result<(TcpListener, SocketAddr), StartError> {
    let bound = TcpListener::bind(address).await.and_then(|listener| {
        let actual = listener.local_addr()?;
        Ok((listener, actual))
    });
    bound.map_err(|cause| StartError::Listen { address, flag, cause })
}

async fn tend_for_ever(gate: &Arc<Gate>) {
    loop {
        tokio::time::sleep(UPKEEP_INTERVAL).await;
        let gate = Arc::clone(gate);
        if let Err(error) = off_thread(move || gate.tend()).await {
            tracing::error!(%error, "the store is failing");
        }
    }
}

async fn watch_clocks(gate: &Arc<Gate>) {
    loop {
        tokio::time::sleep(CLOCK_INTERVAL).await;
        let gate = Arc::clone(gate);
        off_thread(move || gate.time_out_children()).await;
    }
}
