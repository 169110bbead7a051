//! What Weir does at each of its limits.

mod bodies;
mod load;
mod queries;
mod slow_peers;

use serde_json::{Value, json};

use crate::support::{Home, Weir};

/// Serves one upstream of this `kind` at `/`.
async fn limited(home: &Home, kind: &str, upstream: &str, limits: Value) -> Weir {
    let mut config = json!({"routes": [{"name": "default", "kind": kind, "upstream": upstream}]});
    config["limits"] = limits;
    home.serve_config(config).await
}
