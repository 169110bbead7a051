//! `weir read`: a later page, from the state directory or from a running Weir.

use bytes::Bytes;
use http::Method;
use weir_cut::Query;
use weir_pipeline::{Blocking, ContinueVia, Pipeline, ReadRequest, Reader, Seam};
use weir_settings::display_path;

use crate::exit::Failure;
use crate::output;
use crate::remote::{ApiError, Remote, segment};
use crate::settings::{CommonArgs, has_store};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The token in a page's notice. With no query, this reads the next page
    token: String,
    #[command(flatten)]
    query: QueryArgs,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Args)]
struct QueryArgs {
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
    /// The answer to a SELECT over the tables items and lines(n, text)
    #[arg(long, value_name = "SELECT", allow_hyphen_values = true)]
    sql: Option<String>,
    /// The map of the result: its files, headings, definitions, keys or columns
    #[arg(long)]
    outline: bool,
    /// The overview, aimed at these words
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    about: Option<String>,
    /// A model's answer to this question, with the lines that it cites. The policy must have extraction
    #[arg(long, value_name = "QUESTION", allow_hyphen_values = true)]
    ask: Option<String>,
    /// With --search: the lines to show around each match
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    context: Option<String>,
    /// An inclusive range of bytes, counted from 0
    #[arg(long, value_name = "A-B", allow_hyphen_values = true)]
    bytes: Option<String>,
}

impl From<QueryArgs> for Query {
    fn from(args: QueryArgs) -> Self {
        Self {
            search: args.search,
            lines: args.lines,
            items: args.items,
            select: args.select,
            fields: args.fields,
            count_by: args.count_by,
            outline: args.outline.then(|| "true".to_owned()),
            about: args.about,
            context: args.context,
            bytes: args.bytes,
            sql: args.sql,
            ask: args.ask,
        }
    }
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<(), Failure> {
    let Args { token, query, remote, common } = args;
    let query = Query::from(query);
    let page = if remote.has_url() {
        let path =
            format!("continue/{}?{}", segment(token.trim()), serde_urlencoded::to_string(query)?);
        remote.request(Method::GET, &path, Bytes::new())??
    } else {
        local(io, &common, token, query)?
    };
    output::page(&page)
}

fn local(io: Blocking, common: &CommonArgs, token: String, query: Query) -> Result<Bytes, Failure> {
    let settings = common.settings("read".to_owned())?;
    // Reading would create a store there, and hide that the state directory is the wrong one.
    if !has_store(&settings) {
        let missing = display_path(settings.state_dir.path());
        return Err(api_error(
            "invalid_token",
            &format!(
                "There is no state directory {missing}. Name the token's with --state-dir, or its Weir with --url."
            ),
        ));
    }
    let answer = Pipeline::new(settings, None, io).blocking_read(
        io,
        &ReadRequest {
            seam: Seam::Cli,
            reader: Reader::Local { named_policy: common.policy.is_some() },
            token,
            query: Ok(query),
            continue_via: ContinueVia::Command(common.read_arguments()),
        },
    );
    Ok(answer
        .reply
        .map_err(|refusal| api_error(refusal.code(), &refusal.to_string()))?
        .page
        .body
        .into())
}

fn api_error(code: &str, detail: &str) -> Failure {
    ApiError { code: code.to_owned(), detail: detail.to_owned() }.into()
}
