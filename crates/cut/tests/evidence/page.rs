//! Makes logs, and cuts their first pages.

use std::fmt::Write;

use weir_cut::{ContinueVia, Cutter, Layout, LayoutOptions, NoticeOptions};
use weir_policy::{Cap, ViewName};

pub(crate) fn body(source: &str, cap: usize, view: ViewName, as_text: bool) -> String {
    let options = LayoutOptions { as_text, page_bytes: cap, ..LayoutOptions::default() };
    let layout = Layout::survey(source.as_bytes(), &options);
    let continue_via = ContinueVia::Http(String::new());
    let notice_options = NoticeOptions {
        token: Some("w1_t"),
        continue_via: &continue_via,
        remarks: &[],
        intact: true,
        detached: false,
    };
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: cap as u64, items: 100 });
    let body = cutter.first(view).finish(&notice_options).body;
    assert!(body.len() <= cap, "{} bytes is over {cap}", body.len());
    body
}

/// The first page of a text, without its notice.
pub(crate) fn content(source: &str, cap: usize, view: ViewName) -> String {
    body(source, cap, view, true).rsplit_once('\n').unwrap().0.to_owned()
}

pub(crate) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        writeln!(text, "{}", line(n)).unwrap();
        text
    })
}

/// Lines with no sign of being a log.
pub(crate) fn filler(count: usize) -> String {
    lines(count, |n| format!("unit {n} went through stage {}", n % 7))
}

pub(crate) fn progress(count: usize) -> String {
    lines(count, |n| format!("   Compiling part-{n} v1.0.{n}"))
}

#[track_caller]
pub(crate) fn assert_shows(page: &str, wanted: &str) {
    for line in wanted.lines() {
        assert!(page.contains(line), "no {line:?} in:\n{page}");
    }
}
