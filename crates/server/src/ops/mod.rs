//! The operators' port: metrics, health and `/admin`.

mod admin;

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::{any, get};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tower::ServiceExt;
use weir_pipeline::threads;
use weir_transport::listener::Handler;

pub use self::admin::ADMIN_TOKEN_FILE;
pub(crate) use self::admin::admin_key;
use crate::live::LiveRouter;
use crate::{Request, Response};

pub(crate) struct OpsRouter {
    routes: axum::Router,
    live: Arc<LiveRouter>,
}

impl OpsRouter {
    pub(crate) fn new(live: Arc<LiveRouter>) -> Self {
        let routes = axum::Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/admin/{*rest}", any(administer))
            .with_state(Arc::clone(&live));
        Self { routes, live }
    }
}

impl Handler for OpsRouter {
    fn handle(&self, request: Request) -> BoxFuture<'static, Response> {
        self.routes.clone().oneshot(request).map(|Ok(response)| response).boxed()
    }

    fn overloaded(&self) -> Response {
        self.live.overloaded()
    }
}

async fn metrics(State(live): State<Arc<LiveRouter>>) -> impl IntoResponse {
    let text = threads::run(move |io| live.control().metrics(io)).await;
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

async fn readiness(State(live): State<Arc<LiveRouter>>) -> (StatusCode, String) {
    if live.current().app.draining.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".to_owned());
    }
    match threads::run(move |io| live.control().maintain(io)).await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")),
    }
}

async fn administer(State(live): State<Arc<LiveRouter>>, request: Request) -> Response {
    admin::serve(Arc::clone(&live), request).await.unwrap_or_else(|problem| {
        live.current().app.count_refusal(problem.code());
        problem.into()
    })
}
