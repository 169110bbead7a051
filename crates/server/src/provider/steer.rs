//! Gives a request the model and the limit on output that the policy on delegation sets.

use std::sync::Arc;

use bytes::Bytes;
use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use weir_cut::Document;
use weir_gate::ModelCall;
use weir_wire::provider::{Dialect, Request};
use weir_wire::splice;

use super::slot::Leave;
use crate::app::App;
use crate::blocking;
use crate::pile::spill;

const NOT_IN_A_NAME: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');

/// The changed body, if it changes. `json` is the body as it stands.
pub(super) async fn apply(
    app: &App,
    dialect: Dialect,
    uri: &mut Uri,
    json: Option<Bytes>,
    call: &mut ModelCall,
    leave: Leave,
) -> Option<Bytes> {
    app.gate.policy().delegation()?;
    let (gate, asking, json) = (Arc::clone(&app.gate), call.clone(), json?);
    let Leave { limit, model, .. } = leave;
    let (model, body) = blocking::sized(json.len() as u64, move || {
        let model = gate.model_for(&asking, model);
        let body = (limit.is_some() || model.is_some())
            .then(|| edited(dialect, &json, limit, model.as_deref()))
            .flatten()
            .map(|body| spill(&gate, body));
        (model, body)
    })
    .await;
    if let Some(model) = model {
        if let Some(renamed) = with_model(uri, &model) {
            *uri = renamed;
        }
        call.model = Some(model);
    }
    body
}

fn edited(
    dialect: Dialect,
    json: &[u8],
    limit: Option<u64>,
    model: Option<&str>,
) -> Option<Vec<u8>> {
    let document = Document::parse(json)?;
    let request = Request::new(dialect, document.root())?;
    let mut edits = limit.map(|tokens| request.lower_output(tokens)).unwrap_or_default();
    edits.extend(model.and_then(|model| request.set_model(model)));
    (!edits.is_empty()).then(|| splice::edited(json, edits))
}

/// Gemini and Vertex name the model in the path, as in `/models/NAME:generateContent`.
fn with_model(uri: &Uri, model: &str) -> Option<Uri> {
    let (before, named) = uri.path().rsplit_once("/models/")?;
    let (_, verb) = named.rsplit_once(':').or_else(|| named.rsplit_once("%3A"))?;
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(
        format!("{before}/models/{}:{verb}{query}", utf8_percent_encode(model, NOT_IN_A_NAME))
            .parse()
            .ok()?,
    );
    Uri::from_parts(parts).ok()
}
