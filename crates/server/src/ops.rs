//! The operators' port: metrics, health and `/admin`.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::{any, get};
use futures_util::FutureExt;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tower::ServiceExt;

use crate::control::Control;
use crate::listener::Handler;
use crate::{Request, Response, admin, off_thread};

#[derive(Clone)]
pub(crate) struct Port {
    router: Router,
    control: Arc<Control>,
}

impl Port {
    pub(crate) fn new(control: Arc<Control>) -> Self {
        let router = Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(async || "ok\n"))
            .route("/readyz", get(readiness))
            .route("/admin/{*rest}", any(administer))
            .with_state(Arc::clone(&control));
        Self { router, control }
    }
}

impl Handler for Port {
    fn handle(&self, request: Request) -> impl Future<Output = Response> + Send + 'static {
        self.router.clone().oneshot(request).map(|Ok(response)| response)
    }

    fn count_refusal(&self, code: &'static str) {
        self.control.count_refusal(code);
    }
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
        control.count_refusal(refusal.code());
        refusal.into()
    })
}
