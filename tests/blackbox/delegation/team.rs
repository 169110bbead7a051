//! Helpers that build these tests' requests and read Weir's answers.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Call, Dialect, Home, Reply, Weir, assert_includes, history};

pub(super) fn delegating(section: Value) -> Home {
    Home::with_policy(Value::from_iter([("delegation", section)]))
}

/// Serves a provider at `/`, with receipts to wait for.
pub(super) async fn watched(home: &Home, provider: &str) -> Weir {
    home.serve(&format!("--policy policy.json --upstream {provider} --kind provider --receipts -"))
        .await
}

/// A request for Messages with this limit on output.
pub(super) fn asking(limit: u64) -> Value {
    let mut request: Value = history("t", &[]).parse().unwrap();
    request["max_tokens"] = limit.into();
    request
}

/// A model's response that calls a tool, so that the agent does not complete.
pub(super) fn spending(output: u64) -> Value {
    json!({
        "content": [{"type": "tool_use", "id": "next", "name": "t"}], "stop_reason": "tool_use",
        "usage": {"input_tokens": 7, "output_tokens": output},
    })
}

pub(super) fn task(id: &str, calls: u64, depends_on: &[&str]) -> Value {
    json!({
        "id": id, "goal": "Find it", "boundaries": "Read only", "output": "A list", "depends_on": depends_on,
        "sizing": {"domains": 1, "artifacts": 2, "bytes": 9000, "calls": calls, "tree_search": false, "phases": ["discovery"]},
    })
}

pub(super) fn report() -> Value {
    json!({"result": "Found", "evidence": ["src/lib.rs:3"]})
}

pub(super) fn verdict(key: &str, passed: bool) -> Value {
    json!({"parent_key": key, "checks": ["read it back"], "passed": passed})
}

impl Weir {
    pub(super) fn child(&self, agent: &str) -> Call {
        self.child_in(Dialect::Messages, agent)
    }

    pub(super) fn child_in(&self, dialect: Dialect, agent: &str) -> Call {
        self.call(dialect.path()).headers(&[("weir-session", "s"), ("weir-agent", agent)])
    }

    /// A turn that asks for `output` tokens and uses them all.
    pub(super) async fn spend(&self, agent: &str, output: u64) -> Reply {
        self.child(agent).answered(spending(output)).post(asking(output)).send().await
    }

    pub(super) async fn team(&self) -> Value {
        self.get("/_weir/sessions/s/agents").await.json()
    }

    pub(super) async fn agent(&self, id: &str) -> Value {
        let team = self.team().await;
        team["agents"].as_array().unwrap().iter().find(|agent| agent["id"] == id).unwrap().clone()
    }

    /// Polls until the agent holds no slot or place in the queue, because a hang-up leaves no
    /// receipt to wait for. The timeout is shorter than a lease, whose lapse would hide a leak.
    pub(super) async fn idle(&self, id: &str) {
        let is_busy = |agent: Value| agent["live"] == true || agent["queued"] == true;
        let freed = async { while is_busy(self.agent(id).await) {} };
        tokio::time::timeout(Duration::from_secs(8), freed).await.expect("its place was not freed");
    }

    /// Waits for the receipt of `action` by `agent`.
    pub(super) async fn sees(&mut self, agent: &str, action: &str) -> Value {
        loop {
            let receipt = self.next_receipt("agent").await;
            if receipt["agent"] == agent && receipt["action"] == action {
                return receipt;
            }
        }
    }

    pub(super) async fn order(&self, route: &str, body: Value) -> Reply {
        self.call(&format!("/_weir/sessions/s/{route}")).post(body).send().await
    }

    /// The `parent_key` of a plan that must be admitted.
    pub(super) async fn plan(&self, tasks: &[Value]) -> String {
        let reply = self.order("plan", json!({"tasks": tasks})).await;
        assert_eq!(reply.status, 201, "{reply:?}");
        reply.json()["parent_key"].as_str().unwrap().to_owned()
    }

    pub(super) async fn start_task(&self, id: &str) -> Reply {
        self.order(&format!("tasks/{id}/start"), json!({})).await
    }
}

impl Reply {
    /// Asserts that this is a refusal that a client of `dialect` does not retry. Returns its code.
    #[track_caller]
    pub(super) fn refusal_in(&self, dialect: Dialect) -> &str {
        assert_eq!((self.status, self.header("x-should-retry")), (400, "false"), "{self:?}");
        let code = self.header("weir-refusal");
        let shape = match dialect {
            Dialect::Chat | Dialect::Responses => json!({"error": {"code": code}}),
            Dialect::Messages => {
                json!({"type": "error", "error": {"type": "invalid_request_error"}})
            }
            Dialect::Gemini => json!({"error": {"code": 400, "status": "INVALID_ARGUMENT"}}),
        };
        assert_includes(&self.json(), &shape);
        let message = self.json()["error"]["message"].as_str().unwrap().to_owned();
        assert!(message.starts_with(code) && !message.contains(char::is_numeric), "{message}");
        code
    }

    #[track_caller]
    pub(super) fn refusal(&self) -> &str {
        self.refusal_in(Dialect::Messages)
    }

    /// The `state` of the task in this reply.
    #[track_caller]
    pub(super) fn state(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        self.json()["state"].clone()
    }
}
