//! Gives a request the model and the output limit that the policy on delegation sets.

use bytes::Bytes;
use http::Uri;
use weir_json::splice;
use weir_pipeline::SlotGrant;
use weir_wire::provider::Dialect;

use super::prepare::Prepared;
use crate::app::App;
use crate::body::blocking_account;

/// `original` is the body as it came, if Weir could read it.
pub(super) async fn apply(
    app: &App,
    dialect: &'static dyn Dialect,
    uri: &mut Uri,
    original: Option<Bytes>,
    prepared: &mut Prepared,
    SlotGrant { limit, model, .. }: SlotGrant,
) {
    let has_rules = app.pipeline.gate().policy().delegation().is_some();
    let Some(json) = prepared.body.clone().or(original).filter(|_| has_rules) else { return };
    let (call, overrides) = (prepared.call.clone(), std::mem::take(&mut prepared.overrides));
    let asked = uri.clone();
    let editing = app.pipeline.run_sized(json.len() as u64, move |pipeline, io| {
        let would_change = |model: &str| {
            !overrides.edits(None, Some(model)).is_empty()
                || with_model(dialect, &asked, model).is_some_and(|renamed| renamed != asked)
        };
        let model = pipeline.gate().sessions(io).model_override(&call, model, would_change);
        let edits =
            Some(overrides.edits(limit, model.as_deref())).filter(|edits| !edits.is_empty());
        (model, edits.map(|edits| blocking_account(pipeline, io, splice::edited(&json, edits))))
    });
    let (model, body) = editing.await;
    prepared.body = body.or(prepared.body.take());
    if let Some(model) = model {
        if let Some(renamed) = with_model(dialect, uri, &model) {
            *uri = renamed;
        }
        prepared.call.model = Some(model);
    }
}

fn with_model(dialect: &dyn Dialect, uri: &Uri, model: &str) -> Option<Uri> {
    let path = dialect.path_with_model(uri.path(), model)?;
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(format!("{path}{query}").parse().ok()?);
    Uri::from_parts(parts).ok()
}
