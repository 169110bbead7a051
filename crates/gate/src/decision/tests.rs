use weir_cut::ContinueVia;
use weir_events::{Clamp, Seam};
use weir_policy::{Cap, Policy};

use super::*;
use crate::call::Call;

/// One row of a table: a call and its result, under a cap of 2000 bytes and 3 items, a ceiling of
/// 5000 bytes and 4000 bytes of media.
struct Case {
    call: Admission,
    text: String,
    media: bool,
    truncation: Option<Truncation>,
    issued_page_limit: Option<u64>,
    meta: ResultMeta,
    view: ViewName,
}

fn terms(policy: &Policy) -> Terms<'_> {
    let initial = Cap { bytes: 2000, items: 3 };
    Terms { initial, ceiling: 5000, media: 4000, ..policy.terms("route", "tool") }
}

fn json(text: &str) -> Case {
    let call = Call::new(Seam::Http, "route", "tool");
    Case {
        call: Admission { call, exempt: false, level: None, clamp: None },
        text: text.to_owned(),
        media: false,
        truncation: None,
        issued_page_limit: None,
        meta: ResultMeta::new(ContinueVia::Nowhere),
        view: ViewName::Auto,
    }
}

fn bytes(count: usize) -> Case {
    json(&"a\n".repeat(count)[..count])
}

impl Case {
    fn exempt(self) -> Self {
        Self { call: Admission { exempt: true, ..self.call }, ..self }
    }

    fn lowered(self) -> Self {
        Self { call: Admission { clamp: Some(Clamp::default()), ..self.call }, ..self }
    }

    fn parts(mut self, copy: &str, media: usize, is_protocol_error: bool) -> Self {
        let (readable, structured, small_copy) = (self.text.len(), copy.len(), Some(copy.into()));
        self.meta.packaging =
            Packaging::Parts { readable, structured, small_copy, media, is_protocol_error };
        self
    }

    fn overview(self) -> Self {
        Self { view: ViewName::Overview, ..self }
    }

    fn page(&self, history: Hints) -> String {
        let Action::Page(page) = self.decide_with(|| history).action else { panic!("no page") };
        page.preview(&self.meta).page.body
    }

    fn decide(&self) -> Plan {
        self.decide_with(Hints::default)
    }

    fn decide_with(&self, history: impl FnOnce() -> Hints) -> Plan {
        let result = DecodedResult {
            body: if self.media { Body::Media("image") } else { Body::Text(self.text.as_bytes()) },
            size: self.text.len() as u64,
            truncation: self.truncation,
            losses: &[],
            saved_in: None,
            issued_page_limit: self.issued_page_limit,
            meta: &self.meta,
        };
        let policy = Policy::embedded();
        decide(&Terms { view: self.view, ..terms(&policy) }, &self.call, &result, history)
    }
}

#[test]
fn each_result_gets_its_reason_and_its_action() {
    let media = |count| Case { media: true, ..bytes(count) };
    let truncated = |why, case| Case { truncation: Some(why), ..case };
    let issued = |limit, case| Case { issued_page_limit: Some(limit), ..case };
    let table = [
        (bytes(2000), Reason::WithinBudget, "pass"),
        (bytes(2001), Reason::OverBytes, "page"),
        (json("[1,2,3]"), Reason::WithinBudget, "pass"),
        (json("[1,2,3,4]"), Reason::OverItems, "page"),
        (truncated(Truncation::Limit, bytes(10)), Reason::OverResultLimit, "page"),
        (truncated(Truncation::Time, bytes(10)), Reason::OverBytes, "page"),
        (bytes(10).lowered(), Reason::Lowered, "page"),
        (bytes(2000).lowered(), Reason::OverBytes, "page"),
        (bytes(5000).exempt(), Reason::Exemption, "pass"),
        (bytes(5001).exempt(), Reason::OverCeiling, "withhold"),
        (truncated(Truncation::Disk, bytes(10).exempt()), Reason::OverCeiling, "withhold"),
        (bytes(10).exempt().parts("", 5001, false), Reason::OverCeiling, "withhold"),
        (media(4000), Reason::Media, "pass"),
        (media(4001), Reason::OverMedia, "withhold"),
        (bytes(10).parts("", 4001, false), Reason::OverMedia, "page without media"),
        (bytes(10).parts("[1,2,3,4]", 0, false), Reason::OverItems, "page"),
        (json("[1,2,3,4]").lowered().parts("", 0, true), Reason::WithinBudget, "pass"),
        (bytes(2001).parts("", 0, true), Reason::OverBytes, "page"),
        (issued(3000, bytes(10)), Reason::IssuedPage, "pass"),
        (issued(3000, bytes(3000)), Reason::IssuedPage, "pass"),
        (issued(3000, bytes(3001)), Reason::OverBytes, "page"),
        (issued(3000, bytes(10).parts("", 4001, false)), Reason::OverMedia, "page without media"),
    ];
    for (row, (case, reason, expected)) in table.into_iter().enumerate() {
        let plan = case.decide();
        let (action, sent) = match plan.action {
            Action::Pass => ("pass", 0),
            Action::Withhold(reply) => ("withhold", reply.page.body.len()),
            Action::Page(page) => {
                let action = if page.keep_media { "page" } else { "page without media" };
                (action, page.preview(&case.meta).page.body.len())
            }
        };
        assert_eq!((plan.reason, action), (reason, expected), "row {row}");
        assert!(sent <= 2000, "row {row}");
    }
}

#[test]
fn a_forecast_is_given_only_when_it_is_certain() {
    const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
    let table: [(Case, &[u8], _, _, _); 9] = [
        (bytes(0), b"", 0, Some(9000), None),
        (bytes(0), b"text", 4, Some(4), None),
        (bytes(0), b"text", 4, Some(2001), Some(Decision::Cut)),
        (bytes(0), b"text", 2001, None, Some(Decision::Cut)),
        (bytes(0), PNG, 2001, None, None),
        (bytes(0).lowered(), PNG, 16, Some(4000), Some(Decision::Clamp)),
        (bytes(0), PNG, 4001, None, Some(Decision::Deny)),
        (bytes(0).exempt(), b"", 0, Some(5000), Some(Decision::Exempt)),
        (bytes(0).exempt(), b"", 0, Some(5001), Some(Decision::Deny)),
    ];
    for (row, (case, start, seen, size, expected)) in table.into_iter().enumerate() {
        let policy = Policy::embedded();
        assert_eq!(forecast(&terms(&policy), &case.call, start, seen, size), expected, "row {row}");
    }
}

#[test]
fn the_history_is_read_only_for_an_overview_that_is_cut() {
    let table = [
        (bytes(2001).overview(), true),
        (json("[1,2,3,4]").overview(), true),
        (bytes(2000).overview(), false),
        (bytes(100).lowered().overview(), false),
        (bytes(2001).exempt().overview(), false),
        (bytes(2001), false),
    ];
    for (row, (case, expected)) in table.into_iter().enumerate() {
        let mut was_read = false;
        case.decide_with(|| {
            was_read = true;
            Hints::default()
        });
        assert_eq!(was_read, expected, "row {row}");
    }
}

#[test]
fn each_hint_aims_the_overview() {
    // Every line is as unusual as any other, so only a hint can single one out.
    let word =
        |n: u32| n.wrapping_mul(2_654_435_761).to_be_bytes().map(|it| char::from(b'a' + it % 26));
    let line = |n: u32| {
        (0..5).map(|at| String::from_iter(word((n * 5 + at).pow(2)))).collect::<Vec<_>>().join(" ")
    };
    let text = (0..1500).map(line).collect::<Vec<_>>().join("\n");
    let hinted = |hints| {
        let mut case = json(&text).overview();
        case.call.call.hints = hints;
        case
    };
    let none = Hints::default;
    let words = || line(700);
    assert!(!hinted(none()).page(none()).contains(&words()));
    for hints in [
        Hints { arguments: words(), ..none() },
        Hints { thought: words(), ..none() },
        Hints { task: words(), ..none() },
    ] {
        for page in [hinted(hints.clone()).page(none()), hinted(none()).page(hints)] {
            assert!(page.contains(&words()), "{page}");
        }
    }
}

#[test]
fn the_calls_hints_come_before_the_historys_and_all_are_bounded() {
    let mut case = bytes(0);
    case.call.call.hints = Hints::about("by hand");
    case.meta.failed = true;
    let hints = hints::gather(&case.call.call, &case.meta, &Hints::about(&"é".repeat(9000)));
    assert!(hints.task.starts_with("by hand\néé"));
    assert_eq!((&*hints.tool, hints.failed, hints.task.len()), ("tool", true, Hints::MAX_BYTES));
}
