//! `weir read`: a later page, from the state directory or from a running Weir.

use anyhow::{Context, anyhow};
use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use weir_cut::{Query, WayOn};
use weir_gate::{Destination, Gate, Read, Reader, Seam};
use weir_policy::document::printable;
use weir_server::config::Limits;

use crate::exit::Failure;
use crate::settings::{Shared, shown};
use crate::{output, runtime};

/// What no real token holds, and what must not change the path when a mistaken one does.
const NOT_IN_A_TOKEN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The token in a page's notice. With no query, this reads the next page
    token: String,
    /// Lines or items that match a regular expression
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    search: Option<String>,
    /// An inclusive range of lines, counted from 1
    #[arg(long, value_name = "A-B", allow_hyphen_values = true)]
    lines: Option<String>,
    /// An inclusive range of items, counted from 0
    #[arg(long, value_name = "A-B", allow_hyphen_values = true)]
    items: Option<String>,
    /// The value at a JSON pointer; other queries then apply to it
    #[arg(long, value_name = "POINTER")]
    select: Option<String>,
    /// Items reduced to these fields
    #[arg(long, value_name = "A,B")]
    fields: Option<String>,
    /// How many items have each value of a field
    #[arg(long, value_name = "FIELD")]
    count_by: Option<String>,
    /// Ask the Weir at this URL, instead of the state directory
    #[arg(long, env = "WEIR_URL")]
    url: Option<String>,
    /// The caller's key, if that Weir has callers
    #[arg(long, env = "WEIR_KEY", hide_env_values = true)]
    key: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Deserialize)]
struct Problem {
    code: String,
    detail: String,
}

pub(crate) fn run(args: Args) -> Result<(), Failure> {
    let Args { token, search, lines, items, select, fields, count_by, url, key, shared } = args;
    let query = Query { search, lines, items, select, fields, count_by };
    let page = match url {
        Some(url) => remote(&url, key.as_deref(), &token, &query)?,
        None => local(&shared, &token, query)?,
    };
    output::page(&page)
}

fn local(shared: &Shared, token: &str, query: Query) -> Result<Bytes, Failure> {
    let settings = shared.settings("read".to_owned(), &Limits::default(), Destination::Stderr)?;
    // Reading would create a store there, and hide that the directory is the wrong one.
    if !settings.state_dir.path().exists() {
        let missing = shown(settings.state_dir.path());
        return Err(refused(
            "invalid_token",
            &format!(
                "There is no state directory {missing}. Name the token's with --state-dir, or its Weir with --url."
            ),
        ));
    }
    let gate = Gate::new(settings);
    let answer = gate.read(&Read {
        seam: Seam::Cli,
        reader: Reader::Local { named_policy: shared.policy.is_some() },
        token,
        query: Ok(query),
        way_on: WayOn::Command(shared.read_arguments()),
    });
    Ok(answer
        .reply
        .map_err(|refusal| refused(refusal.code(), &refusal.to_string()))?
        .page
        .body
        .into())
}

fn remote(url: &str, key: Option<&str>, token: &str, query: &Query) -> Result<Bytes, Failure> {
    let token = utf8_percent_encode(token.trim(), NOT_IN_A_TOKEN);
    let target = format!(
        "{}/_weir/continue/{token}?{}",
        url.trim_end_matches('/'),
        serde_urlencoded::to_string(query)?
    );
    let mut request = http::Request::get(target);
    if let Some(key) = key {
        request = request.header("weir-key", key);
    }
    let request =
        request.body(Bytes::new()).ok().filter(|request| request.uri().scheme().is_some());
    let request = request
        .context("--url must be like http://127.0.0.1:8410, and --key printable")
        .map_err(Failure::usage)?;

    let response = runtime::single()?.block_on(weir_server::fetch(request));
    let response = response.with_context(|| format!("no answer from {}", printable(url)))?;
    if response.status().is_success() && response.headers().contains_key("weir-token") {
        return Ok(response.into_body());
    }
    Err(match serde_json::from_slice(response.body()) {
        Ok(Problem { code, detail }) => refused(&code, &detail),
        Err(_) => {
            anyhow!("{} answered {}, and not as Weir does", printable(url), response.status())
                .into()
        }
    })
}

fn refused(code: &str, detail: &str) -> Failure {
    anyhow!("{}: {}", printable(code), printable(detail)).into()
}
