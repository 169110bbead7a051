//! Accepts connections and speaks HTTP/1.1 or HTTP/2 on each.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use axum::body::Body;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::{Service, ServiceExt};

use crate::{Request, Response};

/// A failed `accept` mostly means that descriptors have run out, which takes a moment to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves until `stop`, which closes the port and asks each connection to finish.
pub(crate) async fn serve<S>(
    listener: TcpListener,
    service: S,
    header_timeout: Duration,
    stop: CancellationToken,
    tasks: TaskTracker,
) where
    S: Service<Request, Response = Response, Error = Infallible> + Clone + Send + 'static,
    S::Future: Send,
{
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().timer(TokioTimer::new()).header_read_timeout(header_timeout);
    let service = service.map_request(|request: http::Request<Incoming>| request.map(Body::new));

    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        let (http, service, stop) = (http.clone(), service.clone(), stop.child_token());
        tasks.spawn(async move {
            // hyper's own clock starts only once it knows which protocol this is.
            let spoke =
                stop.run_until_cancelled(tokio::time::timeout(header_timeout, stream.readable()));
            if !matches!(spoke.await, Some(Ok(Ok(())))) {
                return;
            }
            let mut connection = pin!(
                http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service))
            );
            let mut ended = stop.run_until_cancelled(connection.as_mut()).await;
            if ended.is_none() {
                connection.as_mut().graceful_shutdown();
                ended = Some(connection.await);
            }
            if let Some(Err(error)) = ended {
                tracing::debug!(%error, "a connection ended badly");
            }
        });
    }
}
