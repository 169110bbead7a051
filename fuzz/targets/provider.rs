//! Providers' requests and responses in every dialect, and MCP's replies.
//!
//! The first line is a page to put in each result's place. The rest is read as one message, and as
//! a stream with an event on each line.

#![no_main]

use weir_fuzz::{json, settings, stretched};
use weir_json::splice::{self, Edit, quoted};
use weir_json::{Document, Span};
use weir_wire::mcp::{self, Id, IdScanner, McpResult, Rewrite};
use weir_wire::provider::{
    Apart, DIALECTS, Dialect, Meter, Request, Signal, ToolResult, TurnReport,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (page, body) = settings(input);
    let (page, body) = (String::from_utf8_lossy(page), stretched(body));
    let document = Document::parse(&body);
    let root = document.as_ref().map(Document::root);
    check_id_scanner(&body, root);
    check_stream(&body);

    let Some(root) = root else { return };
    let respelled = respelled(root);
    let respelled = Document::parse(respelled.as_bytes()).expect("respelling keeps JSON valid");
    for &dialect in DIALECTS {
        assert_eq!(
            format!("{:?}", metered(dialect, root)),
            format!("{:?}", metered(dialect, respelled.root()))
        );
        let Some(request) = Request::new(dialect, root) else { continue };
        let twin = Request::new(dialect, respelled.root()).expect("it is still an object");
        assert_eq!(summary(request), summary(twin));
        check_results(dialect, request, &body, &page);
        check_limits(dialect, request, &body, &page);
    }
    for message in mcp::messages(root) {
        check_mcp_result(message.0, &page);
    }
});

/// The same value, with other spacing and with the first letter of each key escaped.
fn respelled(value: Span<'_>) -> String {
    let members = value.members().map(|member| {
        let key = match member.key.as_bytes()[1] {
            letter @ b'a'..=b'z' => format!("\"\\u{letter:04x}{}", &member.key[2..]),
            _ => member.key.to_owned(),
        };
        format!("{key} : {}", respelled(member.value))
    });
    let inside = members.chain(value.elements().map(respelled)).collect::<Vec<_>>().join(" ,\n");
    match value.raw().as_bytes()[0] {
        b'{' => format!("{{ {inside} }}"),
        b'[' => format!("[ {inside} ]"),
        _ => value.raw().to_owned(),
    }
}

fn call(result: &ToolResult<'_>) -> (Option<String>, Option<String>) {
    (result.call_id.as_deref().map(str::to_owned), result.tool.clone())
}

/// What must not depend on a request's spelling.
fn summary(request: Request<'_>) -> String {
    let results = request.results();
    let results: Vec<_> =
        results.iter().map(|result| (call(result), result.failed, result.fingerprint())).collect();
    let flags = [request.streams(), request.has_tools(), request.keeps_state()];
    format!(
        "{:?}",
        (results, flags, request.model(), request.read_more_tool(), request.output_limit())
    )
}

/// Applies `edits`, which must leave valid JSON, and hands over the request that they make.
fn after(
    dialect: &'static dyn Dialect,
    body: &[u8],
    mut edits: Vec<Edit>,
    check: impl FnOnce(Request<'_>),
) {
    edits.sort_by_key(|(range, _)| range.start);
    assert!(edits.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "edits overlap");
    let edited = splice::edited(body, edits);
    assert!(json(&edited).is_some(), "not JSON: {}", String::from_utf8_lossy(&edited));
    // An edit may nest a level or two deeper than the scanner goes.
    if let Some(document) = Document::parse(&edited) {
        check(Request::new(dialect, document.root()).expect("it is still an object"));
    }
}

fn check_results(dialect: &'static dyn Dialect, request: Request<'_>, body: &[u8], page: &str) {
    let mut results = request.results();
    for result in &results {
        check_arrangement(&result.document(true), &result.document(false));
        assert!(result.reminders(600).text.len() <= 600);
    }
    let edits = results.iter().flat_map(|result| {
        let tools = result.tools_within(1024, 2, None);
        result.edits(&quoted(tools.as_deref().unwrap_or(page)), true)
    });
    after(dialect, body, edits.collect(), |edited| {
        assert_eq!(edited.results().len(), results.len());
    });
    if results.iter().any(|result| result.loads_tools) {
        return;
    }

    // With only media beside it, the page is all the text that a result has left.
    for result in &mut results {
        result.apart = Apart::Media;
    }
    for keep_media in [true, false] {
        let edits = results.iter().flat_map(|result| result.edits(&quoted(page), keep_media));
        after(dialect, body, edits.chain(request.ask_for_usage()).collect(), |edited| {
            assert_eq!(edited.ask_for_usage(), None);
            let cut = edited.results();
            assert_eq!(cut.len(), results.len());
            for (cut, result) in cut.iter().zip(&results) {
                assert_eq!(call(cut), call(result));
                assert!(cut.readable_bytes() <= page.len(), "more than the page is readable");
                // Gemini takes a page that is an object as it is, and may read only its one member.
                if format!("{dialect:?}") != "Gemini" || json(page.as_bytes()).is_none() {
                    assert_eq!(cut.document(false), page);
                }
                assert_eq!(cut.media_bytes(), if keep_media { result.media_bytes() } else { 0 });
            }
        });
    }
}

fn check_limits(dialect: &'static dyn Dialect, request: Request<'_>, body: &[u8], page: &str) {
    const TOKENS: u64 = 500;
    const MODEL: &str = "a \"small\" one";
    let original = Document::parse(body).expect("it has parsed before");
    let renamed = original.root().get("model").is_some();
    // An agent of the Interactions API takes no limit.
    let is_agent =
        format!("{dialect:?}") == "Interactions" && original.root().get("agent").is_some();
    // Pages go in first, and move the places that the overrides have noted.
    let results = request.results();
    let pages = results.iter().flat_map(|result| result.edits(&quoted(page), true));
    let pages: Vec<_> = pages.chain(request.ask_for_usage()).collect();
    let edits = request.overrides(&pages).edits(Some(TOKENS), Some(MODEL));
    let body = &splice::edited(body, pages);
    let Some(document) = Document::parse(body) else { return };
    let request = Request::new(dialect, document.root()).expect("it is still an object");
    assert_eq!(edits, request.overrides(&[]).edits(Some(TOKENS), Some(MODEL)));
    after(dialect, body, edits, |edited| {
        assert!(edited.output_limit().asked.map_or(is_agent, |asked| asked <= TOKENS));
        assert!(edited.overrides(&[]).edits(Some(TOKENS), None).is_empty());
        assert_eq!(edited.model().as_deref(), renamed.then_some(MODEL));
        let identities =
            |request: Request<'_>| request.results().iter().map(ToolResult::fingerprint).collect();
        let (before, after): (Vec<_>, Vec<_>) = (identities(request), identities(edited));
        assert_eq!(before, after);
    });
}

fn metered(dialect: &'static dyn Dialect, body: Span<'_>) -> TurnReport {
    let mut meter = Meter::new(dialect);
    meter.body(body.raw().as_bytes());
    meter.finish()
}

fn check_stream(stream: &[u8]) {
    let events: Vec<_> = stream
        .split(|&byte| byte == b'\n')
        .filter(|line| Document::parse(line).is_some())
        .collect();
    if events.is_empty() {
        return;
    }
    for &dialect in DIALECTS {
        let (mut once, mut twice) = (Meter::new(dialect), Meter::new(dialect));
        let mut finished = false;
        for event in &events {
            let signal = once.event(event);
            finished |= signal != Signal::Content;
            // Such an event is hidden from a client that did not ask for it.
            if signal == Signal::UsageOnly {
                let document = Document::parse(event).expect("it has parsed before");
                assert!(["Chat", "Mistral"].contains(&&*format!("{dialect:?}")));
                assert!(document.root().get("usage").is_some());
                assert!(document.root().pointer("/choices/0").is_none());
            }
            twice.event(event);
            assert_eq!(twice.event(&[event, &b","[..]].concat()), Signal::Content);
            assert_eq!(twice.event(event), signal);
        }
        let (once, twice) = (once.finish(), twice.finish());
        assert_eq!(once.is_finished, finished);
        assert!(once.output_bytes <= stream.len() as u64);
        assert!(once.context.is_none() || once.usage.is_some());
        let totals = |report: TurnReport| (report.usage, report.context, report.calls);
        assert_eq!(totals(once), totals(twice), "a repeated event counts twice");
    }
}

fn check_id_scanner(body: &[u8], root: Option<Span<'_>>) {
    let seen = |scanner: &IdScanner| {
        let ids = [scanner.replies().cloned().collect(), scanner.requests().cloned().collect()];
        (ids as [Vec<Id>; 2], scanner.has_nameless_reply())
    };
    let (mut whole, mut pieces) = (IdScanner::default(), IdScanner::default());
    whole.push(body);
    body.chunks(3).for_each(|piece| pieces.push(piece));
    assert_eq!(seen(&whole), seen(&pieces));

    // Whatever the parser takes for a reply or a request, with a sensible id, the scanner finds too.
    let ([replies, requests], _) = seen(&IdScanner::of(body));
    for message in root.into_iter().flat_map(mcp::messages).take(1024) {
        let sensible = |id: &Span<'_>| !id.is_array() && !id.is_object() && id.raw().len() < 256;
        let Some(id) = message.0.get("id").filter(sensible).map(Id::of) else { continue };
        assert!(!message.is_reply() || replies.contains(&id), "a reply is missed");
        assert!(message.method().is_none() || requests.contains(&id), "a request is missed");
    }
}

fn check_mcp_result(holder: Span<'_>, page: &str) {
    /// A resource's URI or a prompt's role stays beside the page.
    const LABEL: usize = 2048;
    let find = || McpResult::outcome(holder);
    let Some(result) = find() else { return };
    for keep_media in [true, false] {
        let rewrite = Rewrite { page, media_type: "text/plain", keep_media, as_error: !keep_media };
        let rewritten = result.rewritten(&rewrite);
        assert!(json(rewritten.as_bytes()).is_some(), "not JSON: {rewritten}");
        let Some(document) = Document::parse(rewritten.as_bytes()) else { continue };
        assert_eq!(document.root().get("id").map(Span::raw), holder.get("id").map(Span::raw));

        let mut cut = McpResult::find(document.root()).expect("it carries the page");
        assert!(cut.structured().is_none() && cut.readable_bytes() <= page.len() + LABEL);
        assert_eq!(cut.is_rpc_error(), result.is_rpc_error());
        assert_eq!(cut.media_bytes(), if keep_media { result.media_bytes() } else { 0 });
        assert_eq!(cut.take_document(true), page, "more than the page is readable");
    }
    let document = |as_text| find().expect("it was found before").take_document(as_text);
    check_arrangement(&document(true), &document(false));
}

/// A result's parts are stored as plain text, or else arranged as valid JSON.
fn check_arrangement(text: &str, arranged: &str) {
    assert!(arranged == text || json(arranged.as_bytes()).is_some(), "not JSON: {arranged}");
}
