//! A model that answers as the test says, and a Weir in front of a tool.

use serde_json::{Value, json};

use crate::support::{Call, Home, Reply, Script, Upstream, Weir};

pub(super) const APIS: [&str; 2] = ["chat", "messages"];

pub(super) struct Model {
    pub(super) script: Script,
    pub(super) api: &'static str,
}

impl Model {
    pub(super) async fn start(api: &'static str) -> Self {
        Self { script: Script::listen().await, api }
    }

    /// A reply with these `words`, for 1,000 tokens in and 20 out.
    pub(super) fn reply(&self, words: &str) -> Value {
        match self.api {
            "chat" => json!({
                "choices": [{"message": {"role": "assistant", "content": words}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1000, "completion_tokens": 20},
            }),
            _ => json!({
                "role": "assistant", "content": [{"type": "text", "text": words}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 1000, "output_tokens": 20},
            }),
        }
    }

    /// Sends `call`, and answers the question that it leads to. Returns the model's request too.
    pub(super) async fn says(&self, call: Call, words: &str) -> (Value, Reply) {
        let (request, reply) = self.script.exchange(call, self.reply(words)).await;
        (request.json(), reply)
    }

    /// Answers the next question, and returns its request.
    pub(super) async fn answer(&self, words: &str) -> Value {
        let (request, mut peer) = self.script.receive().await;
        peer.send(response("200 OK", &self.reply(words).to_string())).await;
        request.json()
    }

    pub(super) fn config(&self, routes: &Value) -> Value {
        let prices = json!({"input": 100, "output": 5000});
        json!({
            "routes": routes,
            "extractor": {"url": self.script.url, "api": self.api, "headers": {"x-key": "dummy"}},
            "models": [{"match": "reader", "usd_per_mtok": prices}],
        })
    }

    /// Serves a tool that always gives `result`.
    pub(super) async fn beside(&self, home: &Home, result: String) -> Weir {
        let tool = Upstream::answering(result).await;
        let routes = json!([{"name": "tool", "upstream": tool.url}, {"name": "private", "prefix": "/private", "upstream": tool.url}]);
        home.serve_config(self.config(&routes)).await
    }
}

/// `head` is a status and any header lines.
pub(super) fn response(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

/// A home whose policy has `extraction` with these `limits`, and keeps the tool `private` from the model.
pub(super) fn extracting(mut limits: Value, mut policy: Value) -> Home {
    limits["model"] = "reader".into();
    policy["extraction"] = limits;
    policy["rules"] = json!([{"tool": "private"}, {"tool": "priv*", "extraction": false}]);
    Home::with_policy(policy)
}

/// What the model is given as the user's message.
pub(super) fn prompt(request: &Value) -> &str {
    request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}
