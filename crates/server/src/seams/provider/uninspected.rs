//! Counts the requests that reach a provider unread, and logs each kind of them once.

use std::collections::BTreeSet;

use http::{Method, Uri};
use parking_lot::Mutex;
use weir_pipeline::Pipeline;

/// The most kinds of request that a process logs.
const MAX_KINDS: usize = 256;

/// The log shows this many segments of a path's end.
const MAX_SEGMENTS: usize = 4;

const METHODS: [&str; 7] = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"];

/// The words of providers' paths. Any other may be a key or a user's text, so it is not logged.
const WORDS: &str = "agents api assistants audio batchEmbedContents batchGenerateContent batches \
    cachedContents cancel chat compact complete completions content conversations converse \
    converse-stream countTokens count_tokens deployments edits embed embedContent embeddings \
    endpoints events files fim generate generateContent generations images input_items \
    input_tokens interactions invoke invoke-with-response-stream items messages model models \
    moderations openai operations predict rawPredict realtime rerank responses runs sessions show \
    speech streamGenerateContent streamRawPredict submit_tool_outputs tags threads transcriptions \
    uploads v1 v1beta v1beta1 v2 vector_stores";

static LOGGED: Mutex<BTreeSet<(String, String, &str)>> = Mutex::new(BTreeSet::new());

pub(super) fn record(
    pipeline: &Pipeline,
    route: &str,
    (method, uri): &(Method, Uri),
    cause: &'static str,
) {
    pipeline.gate().events().count_uninspected(route);
    let request = masked(method, uri.path());
    let is_new = {
        let mut logged = LOGGED.lock();
        logged.len() < MAX_KINDS && logged.insert((route.to_owned(), request.clone(), cause))
    };
    if is_new {
        tracing::warn!(route, request, cause, "a request goes to its provider uninspected");
    }
}

/// The method and the end of the path, with `*` for all that is not a known word.
fn masked(method: &Method, path: &str) -> String {
    let word = |text: &str| WORDS.split(' ').find(|word| *word == text).unwrap_or("*");
    let segment = |text: &str| match text.rsplit_once(':') {
        Some((resource, verb)) => format!("/{}:{}", word(resource), word(verb)),
        None => format!("/{}", word(text)),
    };
    let segments: Vec<_> = path.split('/').filter(|text| !text.is_empty()).collect();
    let hidden = segments.len().saturating_sub(MAX_SEGMENTS);
    let end: String = segments[hidden..].iter().copied().map(segment).collect();
    let method = METHODS.into_iter().find(|known| method == known).unwrap_or("*");
    format!("{method} {}{end}", if hidden > 0 { "..." } else { "" })
}
