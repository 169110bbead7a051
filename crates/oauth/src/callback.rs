//! The port on loopback to which the browser comes back.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use http::StatusCode;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::form_urlencoded;
use weir_transport::listener::{Handler, Listener, ListenerLimits};
use weir_transport::{Request, Response};

use crate::secret::Secret;

const PATH: &str = "/callback";

/// How long the browser has to take its page once the login is over.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The parameters with which the authorization server sent the browser back.
#[derive(Debug)]
pub struct Redirect(HashMap<String, Secret>);

impl Redirect {
    /// `None` unless the query of `url` has the login's `state`.
    pub(crate) fn parse(url: &str, state: &Secret) -> Option<Self> {
        let (_, query) = url.trim().split('#').next()?.split_once('?')?;
        let pairs = form_urlencoded::parse(query.as_bytes());
        let pairs: HashMap<_, _> = pairs.map(|(k, v)| (k.into_owned(), Secret::new(v))).collect();
        (pairs.get("state") == Some(state)).then_some(Self(pairs))
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(Secret::expose)
    }
}

#[derive(Debug)]
pub(crate) struct Callback {
    address: SocketAddr,
    redirects: mpsc::Receiver<Redirect>,
    closing: CancellationToken,
    connections: TaskTracker,
}

impl Callback {
    pub(crate) fn listen(port: u16, state: Secret) -> io::Result<Self> {
        let listener = Listener::bind((Ipv4Addr::LOCALHOST, port).into())?;
        let (address, (sender, redirects)) = (listener.address(), mpsc::channel(1));
        let (closing, connections) = (CancellationToken::new(), TaskTracker::new());
        let handler = Arc::new(CallbackHandler { state, redirects: sender });
        tokio::spawn(listener.serve(
            handler,
            ListenerLimits::LOCAL,
            closing.clone(),
            connections.clone(),
        ));
        Ok(Self { address, redirects, closing, connections })
    }

    pub(crate) fn uri(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }

    pub(crate) async fn next(&mut self) -> Option<Redirect> {
        self.redirects.recv().await
    }

    pub(crate) async fn close(&self) {
        self.closing.cancel();
        self.connections.close();
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.connections.wait()).await;
    }
}

struct CallbackHandler {
    state: Secret,
    redirects: mpsc::Sender<Redirect>,
}

impl Handler for CallbackHandler {
    /// A request that is not this login's redirect, such as one for an icon, leaves the login waiting.
    fn handle(&self, request: Request) -> BoxFuture<'static, Response> {
        let redirect = Redirect::parse(&request.uri().to_string(), &self.state);
        let page = match redirect.filter(|_| request.uri().path() == PATH) {
            Some(redirect) => {
                let _ = self.redirects.try_send(redirect);
                (StatusCode::OK, "You can close this page. The terminal shows how the login went.")
            }
            None => (StatusCode::BAD_REQUEST, "This is not the login that Weir is waiting for."),
        };
        Box::pin(std::future::ready(page.into_response()))
    }

    fn overloaded(&self) -> Response {
        StatusCode::SERVICE_UNAVAILABLE.into_response()
    }
}
