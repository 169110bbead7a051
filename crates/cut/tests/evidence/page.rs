//! Makes logs, and cuts their first pages.

use std::fmt::Write;

use weir_cut::{Budget, Cutter, Outline, Reading, View, WayOn, Wording};

pub(crate) fn body(source: &str, cap: usize, view: View, as_text: bool) -> String {
    let reading = Reading { as_text, page_bytes: cap, ..Reading::default() };
    let outline = Outline::survey(source.as_bytes(), &reading);
    let way_on = WayOn::Http(String::new());
    let wording = Wording {
        token: Some("w1_t"),
        way_on: &way_on,
        remarks: &[],
        intact: true,
        detached: false,
    };
    let cutter = Cutter::new(source.as_bytes(), &outline, Budget::new(cap, 100));
    let body = cutter.first(view).finish(&wording).body;
    assert!(body.len() <= cap, "{} bytes is over {cap}", body.len());
    body
}

/// The first page of a text, without its notice.
pub(crate) fn content(source: &str, cap: usize, view: View) -> String {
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
