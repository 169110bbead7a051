//! The operators' port: metrics and health.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio_util::sync::CancellationToken;
use weir_gate::Gate;

use crate::off_thread;

#[derive(Clone)]
struct Ops {
    gate: Arc<Gate>,
    draining: CancellationToken,
}

pub(crate) fn router(gate: Arc<Gate>, draining: CancellationToken) -> Router {
    Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .with_state(Ops { gate, draining })
}

async fn metrics(State(ops): State<Ops>) -> impl IntoResponse {
    let text = off_thread(move || ops.gate.metrics()).await;
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

async fn readiness(State(ops): State<Ops>) -> (StatusCode, String) {
    if ops.draining.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".to_owned());
    }
    match off_thread(move || ops.gate.tend()).await {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")),
    }
}
