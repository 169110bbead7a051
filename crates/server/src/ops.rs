//! The operators' port: metrics, health and `/admin`.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::{any, get};
use http::StatusCode;
use http::header::CONTENT_TYPE;

use crate::control::Control;
use crate::{Request, Response, admin, off_thread};

pub(crate) fn router(control: Arc<Control>) -> Router {
    Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/admin/{*rest}", any(administer))
        .with_state(control)
}

async fn metrics(State(control): State<Arc<Control>>) -> impl IntoResponse {
    let text = off_thread(move || control.app().gate.metrics()).await;
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

async fn readiness(State(control): State<Arc<Control>>) -> (StatusCode, String) {
    let app = control.app();
    if app.draining.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".to_owned());
    }
    match off_thread(move || app.gate.tend()).await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")),
    }
}

async fn administer(State(control): State<Arc<Control>>, request: Request) -> Response {
    admin::serve(Arc::clone(&control), request).await.unwrap_or_else(|refusal| {
        control.app().gate.count_refusal(refusal.code());
        refusal.into()
    })
}
