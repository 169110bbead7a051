//! Gives a request the model and the limit on output that the policy on delegation sets.

use std::sync::Arc;

use bytes::Bytes;
use http::Uri;
use weir_gate::ModelCall;
use weir_wire::provider::{Dialect, Overrides};
use weir_wire::splice;

use super::slot::Leave;
use crate::app::App;
use crate::blocking;
use crate::pile::spill;

/// The changed body, if it changes. `json` is the body as it stands.
pub(super) async fn apply(
    app: &App,
    dialect: &dyn Dialect,
    uri: &mut Uri,
    json: Option<Bytes>,
    overrides: Overrides,
    call: &mut ModelCall,
    leave: Leave,
) -> Option<Bytes> {
    app.gate.policy().delegation()?;
    let (gate, asking, json) = (Arc::clone(&app.gate), call.clone(), json?);
    let Leave { limit, model, .. } = leave;
    let (model, body) = blocking::sized(json.len() as u64, move || {
        let model = gate.model_for(&asking, model);
        let edits = overrides.edits(limit, model.as_deref());
        let body = (!edits.is_empty()).then(|| spill(&gate, splice::edited(&json, edits)));
        (model, body)
    })
    .await;
    if let Some(model) = model {
        if let Some(renamed) = with_model(dialect, uri, &model) {
            *uri = renamed;
        }
        call.model = Some(model);
    }
    body
}

fn with_model(dialect: &dyn Dialect, uri: &Uri, model: &str) -> Option<Uri> {
    let path = dialect.path_with_model(uri.path(), model)?;
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(format!("{path}{query}").parse().ok()?);
    Uri::from_parts(parts).ok()
}
