//! Binds the two listeners, serves them, and drains.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_gate::{Gate, LiveGate};
use weir_store::StoreError;

use crate::client::TlsError;
use crate::config::Config;
use crate::control::Control;
use crate::reload::Reloader;
use crate::{listener, off_thread, ops};

/// How often expired results are dropped when nothing else is stored.
const UPKEEP_INTERVAL: Duration = Duration::from_mins(1);

/// How soon a sub-agent that has gone silent is seen to have timed out.
const CLOCK_INTERVAL: Duration = Duration::from_millis(250);

/// How often the files, and the mode that other processes may set, are looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(400);

/// A proxy whose ports are open.
#[derive(Debug)]
pub struct Server {
    control: Arc<Control>,
    reloading: Option<(Reloader, Arc<Notify>)>,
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
    /// Prepares every route, and only then opens the ports, on the current runtime.
    pub fn bind(config: &Config, gate: Arc<Gate>) -> Result<Self, StartError> {
        let control = Arc::new(Control::new(config, LiveGate::new(gate))?);
        let agents = open(config.listen, "--listen")?;
        let operators = open(config.ops_listen, "--ops-listen")?;
        if let Err(error) = control.app().admin_key() {
            tracing::error!(%error, "cannot make the admin token");
        }
        Ok(Self { control, reloading: None, agents, operators })
    }

    /// Has it take what `reloader` reads whenever the files change, or `asked` is notified.
    #[must_use]
    pub fn reloading(self, reloader: Reloader, asked: Arc<Notify>) -> Self {
        Self { reloading: Some((reloader, asked)), ..self }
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
        let Self { control, reloading, agents, operators } = self;
        let app = control.app();
        let (draining, stopped) = (app.draining.clone(), CancellationToken::new());
        app.gate.announce();

        let (limits, tasks) = (app.limits, app.tasks.clone());
        let ops = ops::Port::new(Arc::clone(&control));
        tokio::spawn(listener::serve(
            operators.0,
            ops,
            limits,
            stopped.clone(),
            TaskTracker::new(),
        ));
        app.tasks.spawn(listener::serve(
            agents.0,
            Arc::clone(&control),
            limits,
            draining.clone(),
            tasks,
        ));

        tokio::select! {
            () = shutdown => {}
            () = every(UPKEEP_INTERVAL, &control, tend) => {}
            () = every(POLL_INTERVAL, &control, Control::follow_mode) => {}
            () = watch_clocks(&control) => {}
            () = reload_for_ever(reloading, &control) => {}
        }
        let app = control.app();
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

fn open(address: SocketAddr, flag: &'static str) -> Result<(TcpListener, SocketAddr), StartError> {
    let bound = listen(address).and_then(|listener| {
        let actual = listener.local_addr()?;
        Ok((listener, actual))
    });
    bound.map_err(|cause| StartError::Listen { address, flag, cause })
}

/// The usual backlog of 128 would drop some of a burst, and those clients would wait a second to retry.
fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(1024)
}

async fn every(interval: Duration, control: &Arc<Control>, work: fn(&Control)) {
    loop {
        tokio::time::sleep(interval).await;
        let control = Arc::clone(control);
        off_thread(move || work(&control)).await;
    }
}

fn tend(control: &Control) {
    if let Err(error) = control.app().gate.tend() {
        tracing::error!(%error, "the store is failing");
    }
}

async fn watch_clocks(control: &Control) {
    loop {
        tokio::time::sleep(CLOCK_INTERVAL).await;
        let app = control.app();
        if app.gate.policy().delegation().is_some() {
            off_thread(move || app.gate.time_out_children()).await;
        }
    }
}

async fn reload_for_ever(reloading: Option<(Reloader, Arc<Notify>)>, control: &Arc<Control>) {
    let Some((mut reloader, asked)) = reloading else { return std::future::pending().await };
    loop {
        let asked = tokio::time::timeout(POLL_INTERVAL, asked.notified()).await.is_ok();
        let control = Arc::clone(control);
        reloader = off_thread(move || {
            reloader.poll(&control, asked);
            reloader
        })
        .await;
    }
}
