//! The operators' port: metrics, health and `/admin`.

mod admin;

use std::sync::Arc;

use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use http::header::{ALLOW, CONTENT_TYPE};
use http::{Method, StatusCode};
use weir_pipeline::threads;
use weir_transport::listener::Handler;

pub use self::admin::ADMIN_TOKEN_FILE;
pub(crate) use self::admin::admin_key;
use crate::live::LiveRouter;
use crate::{Request, Response};

pub(crate) struct OpsRouter(pub(crate) Arc<LiveRouter>);

impl Handler for OpsRouter {
    fn handle(&self, request: Request) -> BoxFuture<'static, Response> {
        Box::pin(route(Arc::clone(&self.0), request))
    }

    fn overloaded(&self) -> Response {
        self.0.overloaded()
    }
}

async fn route(live: Arc<LiveRouter>, request: Request) -> Response {
    let is_get = matches!(*request.method(), Method::GET | Method::HEAD);
    match request.uri().path() {
        "/metrics" if is_get => metrics(live).await.into_response(),
        "/healthz" if is_get => "ok\n".into_response(),
        "/readyz" if is_get => readiness(live).await.into_response(),
        "/metrics" | "/healthz" | "/readyz" => {
            (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET,HEAD")]).into_response()
        }
        path if path.strip_prefix("/admin/").is_some_and(|rest| !rest.is_empty()) => {
            administer(live, request).await
        }
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn metrics(live: Arc<LiveRouter>) -> impl IntoResponse {
    let text = threads::run(move |io| live.control().metrics(io)).await;
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

async fn readiness(live: Arc<LiveRouter>) -> (StatusCode, String) {
    if live.current().app.draining.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".to_owned());
    }
    match threads::run(move |io| live.control().maintain(io)).await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")),
    }
}

async fn administer(live: Arc<LiveRouter>, request: Request) -> Response {
    admin::serve(Arc::clone(&live), request).await.unwrap_or_else(|problem| {
        live.current().app.count_refusal(problem.code());
        problem.into()
    })
}
