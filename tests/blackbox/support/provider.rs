//! A model provider that keeps each request, and gives the answer that the request dictates.

use std::fmt::Display;
use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use bytes::Bytes;
use http::HeaderMap;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::home::merge;
use super::{Call, Home, Reply, Upstream, Weir, history, result_in, usage};

pub(crate) const MESSAGES: &str = "/v1/messages";

pub(crate) struct Provider {
    pub(crate) upstream: Upstream,
    bodies: Arc<Mutex<Vec<Bytes>>>,
}

impl Provider {
    /// Starts a provider that answers with the JSON in `x-answer`, or streams the list in `x-events`.
    pub(crate) async fn start() -> Self {
        let bodies = Arc::<Mutex<Vec<Bytes>>>::default();
        let kept = Arc::clone(&bodies);
        let answer = async move |fields: HeaderMap, body: Bytes| {
            kept.lock().push(body);
            let field = |name| fields.get(name).map(|value| value.to_str().unwrap());
            let (kind, body) = match field("x-events") {
                Some(list) => ("text/event-stream", Self::stream(&list.parse().unwrap())),
                None => ("application/json", field("x-answer").unwrap_or("{}").to_owned()),
            };
            ([("content-type", kind)], body)
        };
        let app = Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        Self { upstream: Upstream::start(app).await, bodies }
    }

    /// Writes each value in `events` as one event's data. A string is written without its quotes.
    pub(crate) fn stream(events: &Value) -> String {
        let data = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
        events
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| ["data: ".into(), data(it), "\n\n".into()])
            .collect::<Vec<String>>()
            .concat()
    }

    pub(crate) async fn behind(&self, home: &Home) -> Weir {
        self.behind_config(home, json!({})).await
    }

    /// Serves this provider at `/`. The model `small` has prices, and a window of 1,000 tokens.
    pub(crate) async fn behind_config(&self, home: &Home, changes: Value) -> Weir {
        let prices = json!({"input": 1000, "cache_read": 100, "cache_write": 2000, "output": 5000});
        let mut config = json!({
            "routes": [{"name": "model", "kind": "provider", "upstream": self.upstream.url}],
            "models": [{"match": "small*", "window": 1000, "usd_per_mtok": prices}],
        });
        merge(&mut config, changes);
        home.serve_config(config).await
    }

    pub(crate) fn bodies(&self) -> Vec<Bytes> {
        self.bodies.lock().clone()
    }

    /// The body that arrives when `call` is sent.
    pub(crate) async fn receives(&self, call: Call) -> String {
        let reply = call.send().await;
        assert_eq!(reply.status, 200, "{reply:?}");
        String::from_utf8(self.bodies.lock().last().unwrap().to_vec()).unwrap()
    }

    /// What the model reads when `call` carries `text` as a result of `tool`.
    pub(crate) async fn reads(&self, call: Call, tool: &str, text: &str) -> String {
        result_in(&self.receives(call.post(history(tool, &[text]))).await, 0)
    }
}

impl Call {
    pub(crate) fn answered(self, json: impl Display) -> Self {
        self.header("x-answer", &json.to_string())
    }

    pub(crate) fn headers(self, fields: &[(&str, &str)]) -> Self {
        fields.iter().fold(self, |call, (name, value)| call.header(name, value))
    }
}

impl Weir {
    /// A request for a turn in `session`.
    pub(crate) fn turn(&self, session: &str) -> Call {
        self.call(MESSAGES).header("weir-session", session)
    }

    /// Takes a turn that leaves `tokens` in the session's context.
    pub(crate) async fn fill(&self, session: &str, tokens: u64) -> Reply {
        self.turn(session).answered(usage(tokens)).post(history("t", &[])).send().await
    }

    pub(crate) async fn session(&self, id: &str) -> Value {
        let reply = self.get(&format!("/_weir/sessions/{id}")).await;
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.json()
    }
}
